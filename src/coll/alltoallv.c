/* The fast path of an alltoallv that is *dense*: the rank has a block for every other, expects one
 * from each, and all fit in pair buffers (see swap.h).
 *
 * It is the step of irregular.c with no plan and no directory, since each entry lies at the head of
 * its pair buffer. Other ranks' calls need not be dense. They can read such an entry, and a rank
 * that meets one of their directories leaves the reading to irregular.c. */
#include "coll/algorithms.h"
#include "coll/directory.h"
#include "coll/swap.h"

enum { ENTRY_BYTES = sizeof(struct directory_entry) };

NOINLINE static void find_longest_dense(const struct coll_run *run, struct irregular_plan *plan)
{
    irregular_plan_make(run, plan);
    plan->longest_dense = min64(plan->longest, run->slots->room_per_member - ENTRY_BYTES);
}

/* Blocks that with their entries average less than a line had better share a directory's lines.
 * Under memcheck, irregular.c marks what it receives. */
static bool is_dense(const struct coll_run *run)
{
    struct slots *slots = run->slots;
    struct irregular_plan *plan = &slots->irregular;
    const struct blocks *send = &run->call->send, *receive = &run->call->receive;
    if (!swap_suits(slots) || !swap_is_free(slots) || unlikely(slots->under_memcheck))
        return false;
    if (unlikely(!plan->longest_dense))
        find_longest_dense(run, plan);
    int64_t size = slots->size, directory = (int64_t)round_up(size * ENTRY_BYTES, CACHE_LINE);
    return max64(send->longest, receive->longest) <= plan->longest_dense &&
           blocks_are_dense(send, slots->rank) && blocks_are_dense(receive, slots->rank) &&
           directory + send->total - send->list[slots->rank].bytes >= size * CACHE_LINE;
}

/* Each rank starts with the one after it. */
static int next_rank(int rank, int size)
{
    return rank + 1 == size ? 0 : rank + 1;
}

static char *data_in(struct directory_entry *entry, int64_t bytes)
{
    return bytes > ENTRY_DATA_BYTES ? (char *)(entry + 1) : entry->data;
}

static bool publish(struct coll_run *run)
{
    struct slots *slots = run->slots;
    if (!slots_reserve_small(run))
        return false;
    const struct pair_buffers buffers = swap_buffers(slots);
    const struct payload *blocks = run->call->send.list;
    int own = slots->rank, size = slots->size;
    for (int to = next_rank(own, size); to != own; to = next_rank(to, size)) {
        struct directory_entry *entry = (struct directory_entry *)pair_buffer(buffers, own, to);
        struct payload block = blocks[to];
        entry->bytes = (int32_t)block.bytes;
        entry->offset = ENTRY_BYTES;
        payload_read(&block, 0, data_in(entry, block.bytes), block.bytes);
    }
    flag_publish(slots_write_note(slots, TOTAL_OF_DIRECTORY | IN_PAIR_BUFFERS), slots->step);
    if (unlikely(slots_have_sleepers(slots)))
        slots_wake_all(slots);
    if (!run->call->in_place && !payload_copy(&run->call->receive.list[own], &blocks[own]))
        run_fail(run, MPI_ERR_TRUNCATE, own);
    run->moved = true;
    return true;
}

/* Prefetches each block as its flag arrives, from the run's `position.member` on. Returns false at
 * a flag that is missing, or whose entries are elsewhere; `position.member` is then its rank. */
static bool fetch_blocks(struct coll_run *run)
{
    const struct slots *slots = run->slots;
    const struct pair_buffers buffers = swap_buffers(slots);
    const struct payload *blocks = run->call->receive.list;
    struct control_block *const *controls = slots->controls;
    uint64_t step = slots->step;
    int own = slots->rank, size = slots->size, first = run->position.member;
    /* Waiting for one flag must not take the others away from their writers. */
    if (!flag_is_of(&controls[first]->flags[step % SLOTS_DEPTH], step))
        return false;
    /* On a shared core, other ranks have fetched them. */
    for (int from = first; !slots->oversubscribed && from != own; from = next_rank(from, size))
        prefetch(&controls[from]->flags[step % SLOTS_DEPTH]);
    for (int from = first; from != own; from = next_rank(from, size)) {
        const struct flag_line *flag = &controls[from]->flags[step % SLOTS_DEPTH];
        if (unlikely(!flag_is_of(flag, step) || place_of(flag) != IN_PAIR_BUFFERS)) {
            run->moved |= from != first;
            run->position.member = from;
            return false;
        }
        prefetch_payload(pair_buffer(buffers, from, own), ENTRY_BYTES + blocks[from].bytes);
    }
    return true;
}

/* Returns false at a block of another size than was expected. */
static bool read_blocks(const struct coll_run *run)
{
    const struct pair_buffers buffers = swap_buffers(run->slots);
    const struct payload *blocks = run->call->receive.list;
    int own = run->slots->rank, size = run->slots->size;
    for (int from = next_rank(own, size); from != own; from = next_rank(from, size)) {
        struct directory_entry *entry = (struct directory_entry *)pair_buffer(buffers, from, own);
        struct payload block = blocks[from];
        if (unlikely(entry->bytes != block.bytes))
            return false;
        payload_write(&block, 0, data_in(entry, block.bytes), block.bytes);
    }
    return true;
}

HOT bool flat_alltoallv(struct coll_run *run)
{
    struct slots *slots = run->slots;
    if (run->position.phase == PUBLISHING) {
        if (!is_dense(run)) {
            run->advance = flat_irregular;
            return flat_irregular(run);
        }
        if (!publish(run))
            return false;
        run->position.phase = READING;
        run->position.member = next_rank(slots->rank, slots->size);
    }
    if (slots->size == 2)
        swap_spin_on_other(run, ENTRY_BYTES + run->call->receive.longest);
    while (!fetch_blocks(run)) {
        const struct flag_line *flag = slots_look_at(run, run->position.member);
        if (!flag)
            return false;
        if (place_of(flag) != IN_PAIR_BUFFERS)
            return irregular_take_over(run);
    }
    if (!read_blocks(run))
        return irregular_take_over(run);
    slots_note_all_reached(slots, slots->step);
    swap_finish_irregular(run, true);
    return true;
}

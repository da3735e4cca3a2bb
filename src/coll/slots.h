/* Shared slots: how the members of a communicator show each other data without messages.
 *
 * Every member has a *control block* in shared memory (see control.h). All members go through the
 * same numbered *steps*. In a step a member may *reserve* room in its shared memory, fill it and
 * *publish* it, and read the others' flags of that step. Then it *finishes* the step. Step s uses
 * flag s % 16.
 *
 * Steps have 64 bits and never repeat, so an old flag cannot be taken for a new one.
 *
 * Room is reserved again only once every member has finished the step that last held it, and nobody
 * publishes step s before all have finished s - 16. That is what bounds how far a root can run
 * ahead. Mostly it is known for free: a member that has published step s has finished all before
 * it. Otherwise a few members look at each other's control blocks, and many use *checkpoints*: at
 * every eighth step they count themselves up their ancestor chains without waiting, and the last
 * tells all on one line.
 */
#ifndef HEARTH_COLL_SLOTS_H
#define HEARTH_COLL_SLOTS_H

#include "coll/allocator.h"
#include "coll/irregular.h"
#include "coll/levels.h"
#include "coll/run.h"
#include "coll/slots_trim.h"
#include "p2p/progress.h"
#include "wait/spin.h"

/* The algorithm that was selected for calls of these sizes. */
struct choice {
    int64_t least_bytes, most_bytes, element;
    algorithm *on_slots;
};

/* One member's private view. */
struct slots {
    uint64_t step;         /* the current one */
    uint64_t all_finished; /* every member is known to have finished this step */
    struct control_block *own;
    struct control_block **controls;
    char **bulk_areas;
    const char **leaves; /* filled in by slots_collect */
    struct group *group;
    const _Atomic uint64_t *sleepers; /* nonzero if a member may be asleep */
    int rank, size;
    bool oversubscribed; /* agreed by all, unlike wait_is_oversubscribed */
    bool has_checkpoints, under_memcheck;
    bool is_trimmed; /* see slots_trim.h */
    uint32_t swaps;  /* these two: see swap.h */
    uint64_t unmet_swap;
    uint32_t pair_meetings; /* see pair.c */
    uint32_t hopped_steps;  /* see hops.h */
    uint32_t reserved_line; /* for this step's note */
    /* How much of one block to publish in a step. Small chunks fill a pipeline sooner; where all
     * ranks publish and read in lockstep, they only add waits. */
    int64_t chunk_bytes, lockstep_chunk_bytes;
    int64_t room_per_member; /* see slots_room_per_member */
    int laggard;             /* the member that was furthest behind at the last look */
    int common_writer;       /* the latest to publish in the common region */
    struct choice choices[COLL_KINDS];
    struct hierarchy hierarchy;
    struct irregular_plan irregular;
    struct slots_trim trim;
    /* Each is made when it is first needed. */
    struct doubling_plan *doubling_plan;
    struct slicing_plan *slicing_plan;
    int *everyone; /* the ranks in order */
    struct slots_allocator own_region, common_region;
};

/* Setting up: each member allocates a control block, and the caller runs the allgather of the
 * entries. */
struct slots_setup {
    struct collective allgather;
    struct slots_entry {
        struct slots_address address;
        struct place place;
        uint32_t chunk_bytes : 31, oversubscribed : 1;
    } entries[];
};

struct slots_setup *slots_begin_setup(struct comm *comm);
/* Frees the setup. Gives NULL, on every member, if any declined. */
struct slots *slots_finish_setup(struct slots_setup *setup, bool has_entries);
/* The last member to leave frees all control blocks. */
void slots_leave(struct slots *slots);

static inline struct flag_line *slots_flag_at(const struct slots *slots, int member, uint64_t step)
{
    return &slots->controls[member]->flags[step % SLOTS_DEPTH];
}

static inline struct flag_line *slots_flag_of(const struct slots *slots, int member)
{
    return slots_flag_at(slots, member, slots->step);
}

static inline struct meeting *slots_meeting_of(const struct slots *slots, const struct team *team)
{
    return &slots->controls[team->leader]->meetings[team->level];
}

static inline char *flag_payload(const struct flag_line *flag, const struct slots *slots, int owner)
{
    uint32_t offset = flag_offset(flag);
    return offset ? slots->bulk_areas[owner] + offset : (char *)flag->data;
}

static inline char *slots_own_line(const struct slots *slots, uint32_t line)
{
    return slots->bulk_areas[slots->rank] + (size_t)line * CACHE_LINE;
}

/* What slots_reserve_bulk gave in this step. */
static inline char *slots_reserved_room(const struct slots *slots)
{
    return slots_own_line(slots, slots->reserved_line);
}

static inline char *slots_payload_of(const struct slots *slots, int member)
{
    return flag_payload(slots_flag_of(slots, member), slots, member);
}

/* Spends the run's spins until the flag is ready. Returns false if they did not suffice. */
bool flag_spin_on(struct coll_run *run, const struct flag_line *flag);

/* Whether the flag is of the run's current step. */
static inline bool flag_is_ready(struct coll_run *run, const struct flag_line *flag)
{
    return flag_is_of(flag, run->slots->step) || (run->spins > 0 && flag_spin_on(run, flag));
}

/* Asks the other members. If the answer is no, sets the run's `awaited`. */
bool slots_have_all_finished(struct coll_run *run, uint64_t step);
char *slots_reserve_bulk(struct coll_run *run, int64_t bytes);

/* Whether this step's flag and counters are free. */
static inline bool slots_may_take_step(struct coll_run *run)
{
    const struct slots *slots = run->slots;
    return likely(slots->step <= slots->all_finished + SLOTS_DEPTH) ||
           slots_have_all_finished(run, slots->step - SLOTS_DEPTH);
}

static inline char *slots_reserve_small(struct coll_run *run)
{
    struct slots *slots = run->slots;
    if (!slots_may_take_step(run))
        return NULL;
    slots->reserved_line = 0;
    return slots->own->flags[slots->step % SLOTS_DEPTH].data;
}

/* Room for this step's payload, or NULL if there is none yet. */
static inline char *slots_reserve(struct coll_run *run, int64_t bytes)
{
    return bytes > FLAG_INLINE_BYTES ? slots_reserve_bulk(run, bytes) : slots_reserve_small(run);
}

char *slots_reserve_bulk_for(struct coll_run *run, int64_t bytes, int readers);

/* The same, given who will read it (see allocator.h). The room serves again once they have. */
ALWAYS_INLINE char *slots_reserve_for(struct coll_run *run, int64_t bytes, int readers)
{
    /* Below this, fresh lines cost less than asking the readers. */
    enum { LEAST_RECLAIMED_BYTES = KIB };
    return readers == FOR_ALL || bytes < LEAST_RECLAIMED_BYTES
               ? slots_reserve(run, bytes)
               : slots_reserve_bulk_for(run, bytes, readers);
}

/* The common region is for steps in which one member publishes and all others read. Whoever
 * publishes, the same few lines then stay in use. The writer reserves the room, and every reader
 * notes that. */
char *slots_reserve_common(struct coll_run *run, int64_t bytes);
const char *slots_read_common(struct slots *slots, int writer, int64_t bytes);

void slots_fill_large(const struct coll_run *run, char *room, const void *from, int64_t bytes);

/* Copies into reserved room. */
ALWAYS_INLINE void slots_fill(const struct coll_run *run, char *room, const void *from,
                              int64_t bytes)
{
    if (bytes < LEAST_PLANNED_BYTES)
        copy_any_near(room, from, bytes);
    else
        slots_fill_large(run, room, from, bytes);
}

/* Reserves the bulk room of the step before once more, with what is in it. False if it must wait.
 */
bool slots_reserve_again(struct coll_run *run);

/* For a member that knows that nobody will read this step's payload any more. The next reservation
 * can then use the same lines. */
static inline void slots_unreserve(struct slots *slots)
{
    allocator_free(&slots->own_region, slots->step);
}

/* Completes the reserved flag, but does not show it. */
static inline struct flag_line *slots_write_note(struct slots *slots, int64_t total)
{
    struct flag_line *flag = &slots->own->flags[slots->step % SLOTS_DEPTH];
    flag->note = (uint64_t)total << FLAG_LINE_BITS | slots->reserved_line;
    return flag;
}

/* Who waits for a flag. With AMONG_ALL, every member publishes and waits for all the others. */
enum audience { TO_ANYONE, TO_ROOT, AMONG_ALL };

void slots_wake(const struct coll_run *run, enum audience audience);
void slots_wake_all(const struct slots *slots);
void slots_note_sleeper(const struct slots *slots);
void slots_wake_waiting(const struct slots *slots);

static inline bool slots_may_have_sleepers(const struct slots *slots)
{
    atomic_signal_fence(memory_order_seq_cst); /* as in job_has_sleepers */
    return atomic_load_explicit(slots->sleepers, memory_order_relaxed) != 0;
}

/* Looks closer. On oversubscribed cores, only the job knows whether any of its ranks sleeps. */
static inline bool slots_have_sleepers(const struct slots *slots)
{
    return slots_may_have_sleepers(slots) &&
           (!slots->oversubscribed || group_may_have_sleepers(slots->group));
}

static inline void slots_publish(struct coll_run *run, int64_t total, enum audience audience)
{
    struct slots *slots = run->slots;
    flag_publish(slots_write_note(slots, total), slots->step);
    if (unlikely(slots_may_have_sleepers(slots)))
        slots_wake(run, audience);
    run->moved = true;
}

/* The member's flag of this step. If there is none yet, sets the run's `awaited` and gives NULL. */
ALWAYS_INLINE const struct flag_line *slots_look_at(struct coll_run *run, int member)
{
    const struct flag_line *flag = slots_flag_of(run->slots, member);
    if (flag_is_ready(run, flag))
        return flag;
    run->awaited = member;
    return NULL;
}

/* Whether all other members below `count` have published. If so, their `leaves` point to their
 * payloads. A total other than `total` fails the run. */
ALWAYS_INLINE bool slots_collect(struct coll_run *run, int count, int64_t total)
{
    struct slots *slots = run->slots;
    for (int member = run->position.member, rank = slots->rank; member < count; member++) {
        if (member == rank)
            continue;
        const struct flag_line *flag = slots_look_at(run, member);
        if (!flag) {
            run->position.member = member;
            return false;
        }
        if (unlikely(flag_total(flag) != total))
            run_fail(run, MPI_ERR_TRUNCATE, member);
        slots->leaves[member] = flag_payload(flag, slots, member);
    }
    return true;
}

/* For a member that has learnt that all have begun `step`. */
static inline void slots_note_all_reached(struct slots *slots, uint64_t step)
{
    slots->all_finished = step - 1;
}

void slots_reach_checkpoint(const struct slots *slots);

ALWAYS_INLINE void slots_next_step(struct coll_run *run, bool all_met)
{
    struct slots *slots = run->slots;
    if (all_met)
        slots_note_all_reached(slots, slots->step);
    else if (unlikely(slots->has_checkpoints) && slots->step % CHECKPOINT_STEPS == 0)
        slots_reach_checkpoint(slots);
    slots->step++;
    run->position.phase = run->position.member = 0;
    run->moved = true;
}

/* `all_met` says that in this step every member hears from all others. All say the same. */
ALWAYS_INLINE void slots_finish(struct coll_run *run, bool all_met)
{
    struct slots *slots = run->slots;
    /* Pairs with the acquire in poll_members. */
    atomic_store_explicit(&slots->own->finished.value, slots->step, memory_order_release);
    slots_next_step(run, all_met);
    if (unlikely(slots_may_have_sleepers(slots)))
        slots_wake_waiting(slots);
}

/* Returns true when it has finished a step, on `count` elements from `offset` bytes on. */
typedef bool reduction_step(struct coll_run *run, int64_t offset, int64_t count);

/* Chunks of about equal length find their lines where the ones before left them. */
static inline int64_t slots_even_chunk(int64_t count, int64_t most)
{
    int64_t steps = (count + most - 1) / most;
    return min64(most, (count / steps / CACHE_LINE + 1) * CACHE_LINE);
}

/* Takes a reduction through one step for each chunk of its elements. */
ALWAYS_INLINE bool slots_reduce_in_chunks_of(struct coll_run *run, int64_t most_bytes,
                                             reduction_step *step)
{
    const struct collective *call = run->call;
    int64_t element = run->reduction.element, *done = &run->position.done;
    int64_t count = call->bytes ? call->count : 0, chunk = count;
    if (unlikely(call->bytes > most_bytes))
        chunk = slots_even_chunk(count, max64(1, most_bytes / element));
    do {
        if (!step(run, *done * element, min64(chunk, count - *done)))
            return false;
        *done += chunk;
    } while (unlikely(*done < count) && !run->error);
    return true;
}

ALWAYS_INLINE bool slots_reduce_in_chunks(struct coll_run *run, reduction_step *step)
{
    return slots_reduce_in_chunks_of(run, run->slots->lockstep_chunk_bytes, step);
}

#endif

/* Broadcasts on slots. A step carries a chunk, and the steps form a pipeline. */
#include "coll/algorithms.h"
#include "coll/chunks.h"
#include "coll/vote.h"

/* For a member that has finished the first step, which has told it the size. */
static bool needs_vote(const struct coll_run *run)
{
    return unlikely(run->position.total > MOST_BYTES_WITHOUT_VOTE) && run->verdict == VERDICT_OPEN;
}

/* Flat: all read from the root. Chunks that do not fit in a flag go to the common region. */

ALWAYS_INLINE bool publish_for_all(struct coll_run *run, int64_t chunk)
{
    struct slots *slots = run->slots;
    const struct payload *block = &run->call->send.first;
    int64_t length = chunk_length(run, chunk, block->bytes);
    char *room =
        length > FLAG_INLINE_BYTES ? slots_reserve_common(run, length) : slots_reserve_small(run);
    if (!room)
        return false;
    /* Lines that this rank alone has read are in its cache, so streaming would not pay. */
    if (slots->size == 2 && slots->common_writer != slots->rank)
        payload_read(block, run->position.done, room, length);
    else
        chunk_fill(run, room, *block, length);
    slots_publish(run, block->bytes, TO_ANYONE);
    run->position.total = block->bytes;
    return true;
}

ALWAYS_INLINE bool read_from_root(struct coll_run *run, int64_t chunk)
{
    int root = run->call->root;
    const struct flag_line *flag = slots_look_at(run, root);
    if (!flag)
        return false;
    int64_t total = flag_total(flag), length = chunk_length(run, chunk, total);
    chunk_deliver(run, chunk, root,
                  length > FLAG_INLINE_BYTES ? slots_read_common(run->slots, root, length)
                                             : flag->data,
                  total);
    return true;
}

ALWAYS_INLINE bool flat_round(struct coll_run *run, int64_t chunk)
{
    bool is_root = run->slots->rank == run->call->root;
    if (!(is_root ? publish_for_all(run, chunk) : read_from_root(run, chunk)))
        return false;
    slots_finish(run, false);
    return true;
}

bool flat_bcast(struct coll_run *run)
{
    struct position *position = &run->position;
    int64_t chunk = run->slots->chunk_bytes;
    if (unlikely(run->verdict == VERDICT_SLOTS))
        position->done = max64(position->done, chunk);
    do {
        if (!flat_round(run, chunk))
            return false;
        position->done += chunk;
        if (needs_vote(run))
            return run_call_vote(run);
    } while (position->done < position->total);
    if (position->total > FLAG_INLINE_BYTES)
        run->slots->common_writer = run->call->root;
    return true;
}

/* Long messages among many domains go down a binary tree of domains, so that no cache has to serve
 * more than two others. In each domain up to eight *relays* fetch a slice of the chunk each, and
 * publish it for their own domain and its children. In the root's domain the root alone does. */

enum { MOST_RELAYS = 8 };

/* Subtrees are runs of domains, so few edges cross packages. Of 8:   0>1 0>4   1>2 1>3   4>5 4>6
 * ... Both are counted from the root's domain. */
static int parent_of(int place, int count)
{
    for (int first = 0, end = count;;) {
        int middle = first + (end - first + 1) / 2;
        int child = place >= middle ? middle : first + 1;
        if (child == place)
            return first;
        end = place >= middle ? end : middle;
        first = child;
    }
}

static struct domain relays_of(const struct coll_run *run, int place)
{
    const struct hierarchy *hierarchy = &run->slots->hierarchy;
    if (place == 0)
        return (struct domain){1, &run->call->root};
    struct domain domain = hierarchy->domains[(hierarchy->domain_numbers[run->call->root] + place) %
                                              hierarchy->domain_count];
    return (struct domain){(int)min64(domain.size, MOST_RELAYS), domain.members};
}

static int64_t slice_bytes(struct domain relays, int64_t length)
{
    return round_up((length + relays.size - 1) / relays.size, CACHE_LINE);
}

/* Copies this rank's slice from the relays above, whose slices may be cut otherwise. */
static bool relay_slice(struct coll_run *run, struct domain above, int64_t length, int64_t start,
                        int64_t end)
{
    int64_t slice = slice_bytes(above, length);
    for (int64_t i = start / slice; i * slice < end; i++)
        if (!slots_look_at(run, above.members[i]))
            return false;
    char *room = slots_reserve(run, end - start);
    if (!room)
        return false;
    for (int64_t at = start, part; at < end; at += part) {
        part = min64(slice - at % slice, end - at);
        copy_any(room + (at - start),
                 slots_payload_of(run->slots, above.members[at / slice]) + at % slice, part);
    }
    slots_publish(run, run->position.total, TO_ANYONE);
    return true;
}

/* Ranks start with different slices. */
static bool read_slices(struct coll_run *run, struct domain relays, int64_t length)
{
    const struct payload *block = &run->call->receive.first;
    int64_t slice = slice_bytes(relays, length), done = run->position.done;
    int64_t wanted = min64(length, block->bytes - done);
    int count = (int)((length + slice - 1) / slice);
    for (int *turn = &run->position.member; *turn < count; ++*turn) {
        int i = (run->slots->hierarchy.index_in_domain + *turn) % count;
        if (!slots_look_at(run, relays.members[i]))
            return false;
        int64_t part = min64(slice, wanted - i * slice);
        if (part > 0)
            payload_write(block, done + i * slice, slots_payload_of(run->slots, relays.members[i]),
                          part);
    }
    return true;
}

static bool receive_in_slices(struct coll_run *run, int64_t length)
{
    const struct hierarchy *hierarchy = &run->slots->hierarchy;
    int count = hierarchy->domain_count, index = hierarchy->index_in_domain;
    int place = (hierarchy->domain_numbers[run->slots->rank] -
                 hierarchy->domain_numbers[run->call->root] + count) %
                count;
    struct domain relays = relays_of(run, place);
    int64_t start = index * slice_bytes(relays, length),
            end = min64(start + slice_bytes(relays, length), length);
    if (run->position.phase == PUBLISHING && place > 0 && start < end &&
        !relay_slice(run, relays_of(run, parent_of(place, count)), length, start, end))
        return false;
    run->position.phase = READING;
    return read_slices(run, relays, length);
}

static bool sliced_bcast(struct coll_run *run)
{
    struct position *position = &run->position;
    int64_t chunk = run->slots->chunk_bytes;
    for (; position->done < position->total; position->done += chunk) {
        if (!(run->slots->rank == run->call->root
                  ? chunks_publish(run, chunk, TO_ANYONE)
                  : receive_in_slices(run, chunk_length(run, chunk, position->total))))
            return false;
        slots_finish(run, false);
    }
    return true;
}

/* Tree: the first step goes down through the teams' leaders, so that it enters every package, node
 * and L3 once. It carries a short message, and only the size of a long one. */

enum { LONGEST_IN_ONE_STEP = 2 * KIB };

bool tree_bcast(struct coll_run *run)
{
    struct slots *slots = run->slots;
    int root = run->call->root, upstream = slots->hierarchy.upstream;
    struct payload block = run->call->send.first, message = block;
    if (slots->rank != root) {
        upstream = upstream == UPSTREAM_ROOT ? root : upstream;
        const struct flag_line *flag = slots_look_at(run, upstream);
        if (!flag)
            return false;
        message = payload_of_bytes(flag_payload(flag, slots, upstream), flag_total(flag));
    }
    bool is_short = message.bytes <= LONGEST_IN_ONE_STEP;
    int64_t length = is_short ? message.bytes : 0;
    if (slots->rank == root || slots->hierarchy.has_downstream) {
        char *room = slots_reserve(run, length);
        if (!room)
            return false;
        payload_read(&message, 0, room, length);
        slots_publish(run, message.bytes, TO_ANYONE);
    }
    if (slots->rank != root)
        chunk_deliver(run, length, root, message.base, message.bytes);
    slots_finish(run, false);
    if (likely(is_short))
        return true;
    run->position.total = message.bytes;
    if (needs_vote(run))
        return run_call_vote(run);
    run->advance = sliced_bcast;
    return sliced_bcast(run);
}

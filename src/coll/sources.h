/* Reading many members' payloads of one step.
 *
 * A flag tells where its payload is, so each source costs two or three cache misses in a row. Here
 * the sources that are ready go in batches, and each miss is prefetched for the whole batch. */
#ifndef HEARTH_COLL_SOURCES_H
#define HEARTH_COLL_SOURCES_H

#include "coll/slots.h"

/* A batch's prefetched lines fit in the L1. Beyond them the processor's own prefetcher takes over.
 */
enum { SOURCES_PER_BATCH = 32, MOST_PREFETCHED_BYTES = 512 };

/* Takes no branch that depends on a short payload's length. */
static inline void prefetch_payload(const char *start, int64_t bytes)
{
    enum { SHORT_BYTES = 4 * CACHE_LINE };
    int64_t last = bytes - 1;
    prefetch(start);
#pragma GCC unroll 3
    for (int64_t at = CACHE_LINE; at < SHORT_BYTES; at += CACHE_LINE)
        prefetch(start + min64(at, last));
    if (last > SHORT_BYTES) {
        last = min64(last, MOST_PREFETCHED_BYTES - 1);
        for (int64_t at = SHORT_BYTES; at < last; at += CACHE_LINE)
            prefetch(start + at);
    }
    prefetch(start + last);
}

/* For payloads that all ranks read. Ranks start at different ones and fetch them for each other,
 * which long batches would defeat: all would ask the first holder of a line at once. */
static inline int sources_per_shared_batch(int64_t bytes)
{
    enum { MOST_LINES = 24 };
    int64_t lines = 1 + (bytes + CACHE_LINE - 1) / CACHE_LINE; /* with the flag */
    return lines < MOST_LINES ? MOST_LINES / (int)lines : 1;
}

static inline const int *sources_order(const struct coll_run *run)
{
    const struct hierarchy *hierarchy = &run->slots->hierarchy;
    return collective_is_all_to_one(run->call) ? hierarchy->gathering_order
                                               : hierarchy->reading_order;
}

/* Gives the address that reading starts from, and prefetches there. */
typedef const char *source_locator(struct coll_run *run, const void *context, int turn,
                                   const struct flag_line *flag);

/* What an algorithm does with the source of each turn. `context` is its own. */
struct source_reader {
    int (*rank_at)(const void *context, int turn);
    source_locator *locate;
    /* Prefetches what that points to. May be NULL. */
    void (*follow)(const char *found);
    void (*read)(struct coll_run *run, const void *context, int turn, const struct flag_line *flag,
                 const char *found);
};

/* Goes on from the run's `position.member`. Returns true once all `count` have been read. */
ALWAYS_INLINE bool sources_read(struct coll_run *run, int count, int per_batch, const void *context,
                                struct source_reader reader)
{
    struct control_block *const *controls = run->slots->controls;
    uint64_t step = run->slots->step, line = step % SLOTS_DEPTH;
    bool takes_turns = run->slots->oversubscribed;
    const struct flag_line *flags[SOURCES_PER_BATCH];
    const char *found[SOURCES_PER_BATCH];
    for (int first = run->position.member; first < count; run->position.member = first) {
        /* Waiting for one flag must not take the others away from their writers. */
        if (!(flags[0] = slots_look_at(run, reader.rank_at(context, first))))
            return false;
        int batch = (int)min64(count - first, per_batch), ready = 0;
        for (int i = 1; i < batch; i++) {
            int source = reader.rank_at(context, first + i);
            prefetch(flags[i] = &controls[source]->flags[line]);
            /* A batch that took two turns on the core would miss its pages in the TLB twice. */
            if (takes_turns && !flag_is_of(flags[i], step) && !slots_look_at(run, source))
                return false;
        }
        do
            found[ready] = reader.locate(run, context, first + ready, flags[ready]);
        while (++ready < batch && flag_is_of(flags[ready], step));
        for (int i = first + batch; ready == batch && i < min64(count, first + 2 * batch); i++)
            prefetch(&controls[reader.rank_at(context, i)]->flags[line]);
        for (int i = 0; reader.follow && i < ready; i++)
            reader.follow(found[i]);
        for (int i = 0; i < ready; i++)
            reader.read(run, context, first + i, flags[i], found[i]);
        first += ready;
        run->moved = true;
    }
    return true;
}

/* For a source of a gather, after it has published `own_bytes`. One core cannot fetch distant lines
 * as fast as it can copy near ones, so the ranks of the root's domain divide the other sources
 * among them, and prefetch their payloads. They pass over any that is later than its distance
 * explains. */
ALWAYS_INLINE void
sources_prefetch_for_root(struct coll_run *run, int64_t own_bytes,
                          struct payload (*payload_of_source)(const struct coll_run *, int rank,
                                                              const struct flag_line *))
{
    enum { LEAST_BYTES = FLAG_INLINE_BYTES + 1, FAR_BYTES_PER_NANOSECOND = 4 };
    const struct slots *slots = run->slots;
    const struct hierarchy *hierarchy = &slots->hierarchy;
    int root = run->call->root;
    if (likely(own_bytes < LEAST_BYTES) || hierarchy->domain_count == 1 ||
        hierarchy->domain_numbers[root] != hierarchy->domain_numbers[slots->rank])
        return;
    /* Once. A nonblocking call is to return soon, and waits only as long as for one chunk. */
    int64_t awaited = run_is_blocking(run) ? own_bytes : min64(own_bytes, slots->chunk_bytes);
    if (!run->is_task && run->position.done == 0)
        run->spins = (int)max64(run->spins, relaxes_in(awaited / FAR_BYTES_PER_NANOSECOND));
    int helpers = hierarchy->domain.size - 1,
        end = (int)(hierarchy->domain.members - hierarchy->ranks_by_domain) + helpers + 1;
    for (int turn = hierarchy->index_in_domain - (root < slots->rank);
         turn < slots->size - helpers - 1; turn += helpers) {
        int source = hierarchy->ranks_by_domain[(end + turn) % slots->size];
        const struct flag_line *flag = slots_flag_of(slots, source);
        if (!flag_is_ready(run, flag))
            continue;
        struct payload payload = payload_of_source(run, source, flag);
        for (int64_t at = 0; at < payload.bytes; at += CACHE_LINE)
            __builtin_prefetch((const char *)payload.base + at, 0, 2);
    }
}

#endif

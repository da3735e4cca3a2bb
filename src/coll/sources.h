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

static inline void prefetch_payload(const char *start, int64_t bytes)
{
    const char *end = start + min64(bytes, MOST_PREFETCHED_BYTES);
    for (start -= (uintptr_t)start % CACHE_LINE; start < end; start += CACHE_LINE)
        __builtin_prefetch(start);
}

/* What an algorithm does with the source of each turn. `context` is its own. */
struct source_reader {
    int (*rank_at)(const void *context, int turn);
    /* Gives the address that `read` starts from, and prefetches there. */
    const char *(*locate)(struct coll_run *run, const void *context, int turn,
                          const struct flag_line *flag);
    /* Prefetches what that points to. May be NULL. */
    void (*follow)(const char *found);
    void (*read)(struct coll_run *run, const void *context, int turn, const struct flag_line *flag,
                 const char *found);
};

/* Goes on from the run's `position.member`. Returns true once all `count` have been read. */
ALWAYS_INLINE bool sources_read(struct coll_run *run, int count, const void *context,
                                struct source_reader reader)
{
    const struct slots *slots = run->slots;
    const struct flag_line *flags[SOURCES_PER_BATCH];
    const char *found[SOURCES_PER_BATCH];
    for (int first = run->position.member; first < count; run->position.member = first) {
        /* Waiting for one flag must not take the others away from their writers. */
        if (!(flags[0] = slots_look_at(run, reader.rank_at(context, first))))
            return false;
        int batch = (int)min64(count - first, SOURCES_PER_BATCH), ready = 0;
        for (int i = 1; i < batch; i++)
            __builtin_prefetch(flags[i] = slots_flag_of(slots, reader.rank_at(context, first + i)));
        do
            found[ready] = reader.locate(run, context, first + ready, flags[ready]);
        while (++ready < batch && flag_is_of(flags[ready], slots->step));
        for (int i = 0; reader.follow && i < ready; i++)
            reader.follow(found[i]);
        for (int i = 0; i < ready; i++)
            reader.read(run, context, first + i, flags[i], found[i]);
        first += ready;
        run->moved = true;
    }
    return true;
}

#endif

/* A process's *contention* are the other threads that want its core: other jobs, or the program's
 * own. They show up only as slow yields.
 *
 * A yield to a *CPU-bound* thread loses a whole time slice, where a sleeper would
 * get the core back as soon as it is woken. Another job also keeps the core for a time slice, while
 * its ranks run together; but then this job's get a like turn, which sleeping would break up.
 *
 * The job's own ranks make yields slow too, while they compute on a shared core. That must not make
 * the others sleep once it is over. So a rank tells the job when a *long turn* of its own began,
 * and what was concluded since then is dropped. */
#ifndef HEARTH_WAIT_CONTENTION_H
#define HEARTH_WAIT_CONTENTION_H

#include "base/compiler.h"

#include <stdatomic.h>

enum { CONTENTION_MEMORY = 16 }; /* this many quick yields make up for a slow one */

/* All threads share one. It is only an estimate, so their updates may overwrite each other. */
struct contention {
    _Alignas(CACHE_LINE) int64_t longest_fair_yield;
    int cpu_bound_share;              /* of the core, as a multiple of this process's */
    _Atomic int64_t *long_turn_began; /* the job's, or NULL if each rank has a core */
    atomic_int presence, cpu_bound_evidence;
    atomic_uint yields;
    _Atomic int64_t turn_began;      /* the end of the last slow yield, or 0 if that is unknown */
    _Atomic int64_t resumed_at;      /* after the last timed yield or nap, or 0 */
    _Atomic int64_t cpu_bound_until; /* or 0 */
    _Atomic int64_t concluded_at, long_turn_then, cpu_time;
};

/* For a job of `ranks` on `cpus`. The rest starts as zeros. */
void contention_setup(struct contention *contention, int ranks, int cpus,
                      _Atomic int64_t *long_turn_began);

/* For any time without the core, such as a nap. contention_note_yield includes it. */
void contention_note_pause(struct contention *contention, int64_t before, int64_t after);

void contention_note_yield(struct contention *contention, int64_t before, int64_t after);

static inline void contention_note_untimed_yield(struct contention *contention)
{
    atomic_store_explicit(&contention->turn_began, 0, memory_order_relaxed);
}

static inline bool contention_is_present(const struct contention *contention)
{
    return atomic_load_explicit(&contention->presence, memory_order_relaxed) > 0;
}

/* One slow yield may have been no more than an interrupt, which any long wait meets. */
static inline bool contention_is_certain(const struct contention *contention)
{
    return atomic_load_explicit(&contention->presence, memory_order_relaxed) > CONTENTION_MEMORY;
}

/* While this holds, every yield should be timed. */
static inline bool contention_may_be_cpu_bound(const struct contention *contention)
{
    return atomic_load_explicit(&contention->cpu_bound_evidence, memory_order_relaxed) > 0;
}

/* True after a few yields to a CPU-bound thread, for many times as long as the last one took. */
bool contention_is_cpu_bound(struct contention *contention);

#endif

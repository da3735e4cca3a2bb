/* A process's *contention* are the other threads that want its core: other jobs, or the program's
 * own. They show up only as slow yields.
 *
 * A yield to a *CPU-bound* thread loses a whole time slice, where a sleeper would
 * get the core back as soon as it is woken. Another job also keeps the core for a time slice, while
 * its ranks run together; but then this job's get a like turn, which sleeping would break up. */
#ifndef HEARTH_WAIT_CONTENTION_H
#define HEARTH_WAIT_CONTENTION_H

#include "base/compiler.h"

#include <stdatomic.h>

enum { CONTENTION_MEMORY = 16 }; /* this many quick yields make up for a slow one */

/* All threads share one. It is only an estimate, so their updates may overwrite each other. */
struct contention {
    int64_t longest_fair_yield;
    atomic_int presence, cpu_bound_evidence;
    _Atomic int64_t turn_began;      /* the end of the last slow yield, or 0 if that is unknown */
    _Atomic int64_t cpu_bound_until; /* or 0 */
};

/* For a job of `ranks` on `cpus`. The rest starts as zeros. */
void contention_setup(struct contention *contention, int ranks, int cpus);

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

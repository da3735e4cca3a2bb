#include "wait/contention.h"

#include "base/clock.h"

enum {
    /* A yield that takes this long has let another thread run. */
    HANDOVER_TIME = 3 * MICROSECOND,
    SLOW_YIELD = 700 * MICROSECOND,
    SLOW_YIELD_PER_RANK = 30 * MICROSECOND, /* the ranks that share the core each take a turn */
    CPU_BOUND_SHARE = 4,                    /* of the core, as a multiple of this process's */
    EVIDENCE_STEP = 8,
    ENOUGH_EVIDENCE = 20,
    CPU_BOUND_MEMORY = 32,
};

void contention_setup(struct contention *contention, int ranks, int cpus)
{
    contention->longest_fair_yield = SLOW_YIELD + (int64_t)SLOW_YIELD_PER_RANK * ranks / cpus;
}

/* Moves a level up by `step`, to at most `most`, or down by one. Returns the new level. */
static int nudge(atomic_int *level, bool up, int step, int most)
{
    int now = atomic_load_explicit(level, memory_order_relaxed);
    now = up ? (int)min64(now + step, most) : now - (now > 0);
    atomic_store_explicit(level, now, memory_order_relaxed);
    return now;
}

static bool suggests_cpu_bound(struct contention *contention, int64_t before, int64_t after)
{
    if (after - before <= contention->longest_fair_yield)
        return false;
    int64_t turn_began =
        atomic_exchange_explicit(&contention->turn_began, after, memory_order_relaxed);
    return !turn_began || after - before > CPU_BOUND_SHARE * (before - turn_began);
}

void contention_note_yield(struct contention *contention, int64_t before, int64_t after)
{
    nudge(&contention->presence, after - before > HANDOVER_TIME, CONTENTION_MEMORY,
          2 * CONTENTION_MEMORY);
    bool is_cpu_bound = suggests_cpu_bound(contention, before, after);
    if (nudge(&contention->cpu_bound_evidence, is_cpu_bound, EVIDENCE_STEP, ENOUGH_EVIDENCE) ==
        ENOUGH_EVIDENCE)
        atomic_store_explicit(&contention->cpu_bound_until,
                              after + min64(CPU_BOUND_MEMORY * (after - before), SECOND),
                              memory_order_relaxed);
}

HOT bool contention_is_cpu_bound(struct contention *contention)
{
    int64_t until = atomic_load_explicit(&contention->cpu_bound_until, memory_order_relaxed);
    if (until && clock_now() > until)
        atomic_store_explicit(&contention->cpu_bound_until, 0, memory_order_relaxed);
    return until != 0;
}

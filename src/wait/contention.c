#include "wait/contention.h"

#include "base/clock.h"

enum {
    /* A yield that takes this long has let another thread run. */
    HANDOVER_TIME = 3 * MICROSECOND,
    SLOW_YIELD = 700 * MICROSECOND,
    SLOW_YIELD_PER_RANK = 30 * MICROSECOND, /* the ranks that share the core each take a turn */
    LEAST_CPU_BOUND_SHARE = 4,
    EVIDENCE_STEP = 8,
    ENOUGH_EVIDENCE = 20,
    CPU_BOUND_MEMORY = 32,
};

void contention_setup(struct contention *contention, int ranks, int cpus,
                      _Atomic int64_t *long_turn_began)
{
    contention->longest_fair_yield = SLOW_YIELD + (int64_t)SLOW_YIELD_PER_RANK * ranks / cpus;
    contention->cpu_bound_share = (int)max64(LEAST_CPU_BOUND_SHARE, 2 * ranks / cpus);
    contention->long_turn_began = ranks > cpus ? long_turn_began : NULL;
}

/* Since the last call. A turn may also seem long because other work took the core meanwhile. */
static bool has_computed(struct contention *contention)
{
    int64_t now = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    return now - atomic_exchange_explicit(&contention->cpu_time, now, memory_order_relaxed) >
           contention->longest_fair_yield;
}

HOT void contention_note_pause(struct contention *contention, int64_t before, int64_t after)
{
    int64_t resumed_at = atomic_load_explicit(&contention->resumed_at, memory_order_relaxed);
    atomic_store_explicit(&contention->resumed_at, after, memory_order_relaxed);
    if (contention->long_turn_began && resumed_at &&
        before - resumed_at > contention->longest_fair_yield && has_computed(contention))
        atomic_store_explicit(contention->long_turn_began, resumed_at, memory_order_relaxed);
}

static int64_t latest_long_turn(const struct contention *contention)
{
    return contention->long_turn_began
               ? atomic_load_explicit(contention->long_turn_began, memory_order_relaxed)
               : 0;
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
    return !turn_began || after - before > contention->cpu_bound_share * (before - turn_began);
}

HOT void contention_note_yield(struct contention *contention, int64_t before, int64_t after)
{
    nudge(&contention->presence, after - before > HANDOVER_TIME, CONTENTION_MEMORY,
          2 * CONTENTION_MEMORY);
    contention_note_pause(contention, before, after);
    bool is_cpu_bound = suggests_cpu_bound(contention, before, after);
    if (nudge(&contention->cpu_bound_evidence, is_cpu_bound, EVIDENCE_STEP, ENOUGH_EVIDENCE) <
        ENOUGH_EVIDENCE)
        return;
    atomic_store_explicit(&contention->concluded_at, after, memory_order_relaxed);
    atomic_store_explicit(&contention->long_turn_then, latest_long_turn(contention),
                          memory_order_relaxed);
    atomic_store_explicit(&contention->cpu_bound_until,
                          after + min64(CPU_BOUND_MEMORY * (after - before), SECOND),
                          memory_order_relaxed);
}

static bool was_own_job(const struct contention *contention)
{
    int64_t began = latest_long_turn(contention);
    return began != atomic_load_explicit(&contention->long_turn_then, memory_order_relaxed) &&
           began < atomic_load_explicit(&contention->concluded_at, memory_order_relaxed);
}

HOT bool contention_is_cpu_bound(struct contention *contention)
{
    int64_t until = atomic_load_explicit(&contention->cpu_bound_until, memory_order_relaxed);
    if (likely(!until))
        return false;
    bool was_wrong = was_own_job(contention);
    if (was_wrong)
        atomic_store_explicit(&contention->cpu_bound_evidence, 0, memory_order_relaxed);
    if (was_wrong || clock_now() > until)
        atomic_store_explicit(&contention->cpu_bound_until, 0, memory_order_relaxed);
    return !was_wrong;
}

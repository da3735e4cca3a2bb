#include "wait/balance.h"

#include "base/clock.h"
#include "shm/job.h"
#include "wait/migration.h"

enum {
    LEAST_TIME_BETWEEN_CENSUSES = MILLISECOND,
    TIME_BETWEEN_CENSUSES_PER_RANK = 20 * MICROSECOND,
    /* A rank that has not yielded for longer is computing or blocked, and counts say little. */
    OLDEST_YIELD = 4 * MILLISECOND,
};

/* A record's `latest_yield` is a time whose lowest bits give way to the CPU's number; or 0. It is
 * only a hint, so all accesses are relaxed. */
enum { CPU_MASK = CPU_SETSIZE - 1 };
static_assert((CPU_SETSIZE & CPU_MASK) == 0 && MAX_RANKS <= UINT16_MAX, "a census fits its types");

/* Returns false unless every rank has just yielded. */
static bool count_ranks(uint16_t ranks_on[CPU_SETSIZE], int64_t now)
{
    for (int rank = 0; rank < own_header->size; rank++) {
        int64_t yield =
            atomic_load_explicit(&own_header->ranks[rank].latest_yield, memory_order_relaxed);
        if (!yield || now - yield > OLDEST_YIELD)
            return false;
        ranks_on[yield & CPU_MASK]++;
    }
    return true;
}

/* A CPU with no rank at all is left to the kernel, which knows what else runs there. */
static NOINLINE bool take_census(int own_cpu, int64_t now)
{
    uint16_t ranks_on[CPU_SETSIZE] = {0};
    if (!count_ranks(ranks_on, now))
        return false;
    cpu_set_t emptier;
    CPU_ZERO(&emptier);
    for (int cpu = 0, left = own_header->size; left > 0; left -= ranks_on[cpu++])
        if (ranks_on[cpu] > 0 && ranks_on[cpu] + 2 <= ranks_on[own_cpu])
            CPU_SET(cpu, &emptier);
    if (CPU_COUNT(&emptier) == 0)
        return false;
    balance_forget_cpu(); /* which also holds up later censuses until this rank yields again */
    return migration_move_to(&emptier);
}

HOT bool balance_after_yield(int cpu, int64_t now)
{
    if (cpu < 0 || cpu > CPU_MASK)
        return false;
    atomic_store_explicit(&own_peer->record->latest_yield, (now & ~(int64_t)CPU_MASK) | cpu,
                          memory_order_relaxed);
    _Atomic int64_t *next_census = &own_header->next_census[cpu % YIELDER_PLACES];
    int64_t due = atomic_load_explicit(next_census, memory_order_relaxed);
    int64_t next = now + max64(LEAST_TIME_BETWEEN_CENSUSES,
                               (int64_t)own_header->size * TIME_BETWEEN_CENSUSES_PER_RANK);
    return now >= due &&
           atomic_compare_exchange_strong_explicit(next_census, &due, next, memory_order_relaxed,
                                                   memory_order_relaxed) &&
           take_census(cpu, now);
}

void balance_forget_cpu(void)
{
    atomic_store_explicit(&own_peer->record->latest_yield, 0, memory_order_relaxed);
}

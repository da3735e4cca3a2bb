#include "wait/migration.h"

#include "base/clock.h"
#include "shm/job.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

enum { TIME_BETWEEN_MOVES = 2 * MILLISECOND, YIELDER_RANK_BITS = 16 };

static _Atomic uint32_t *yielder_on(int cpu)
{
    return &own_job->header->yielders[(unsigned)cpu % YIELDER_PLACES];
}

static uint32_t own_mark(int cpu)
{
    return (uint32_t)cpu << YIELDER_RANK_BITS | (uint32_t)(own_peer - own_job->peers);
}

int migration_before_yield(void)
{
    int cpu = sched_getcpu();
    atomic_store_explicit(yielder_on(cpu), own_mark(cpu), memory_order_relaxed);
    return cpu;
}

/* The kernel refuses an empty mask, so a thread that may use none of them stays. */
static bool move_to(const cpu_set_t *wanted)
{
    cpu_set_t allowed, targets, now;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return false;
    CPU_AND(&targets, wanted, &allowed);
    if (sched_setaffinity(0, sizeof targets, &targets) != 0)
        return false;
    /* Somebody may have set another mask while the thread waited for its new CPU. */
    if (sched_getaffinity(0, sizeof now, &now) == 0 && CPU_EQUAL(&now, &targets))
        sched_setaffinity(0, sizeof allowed, &allowed);
    return true;
}

bool migration_move_to(const cpu_set_t *wanted)
{
    int saved = errno;
    bool has_moved = move_to(wanted);
    errno = saved;
    return has_moved;
}

bool migration_after_yield(int cpu, int64_t now)
{
    static _Atomic int64_t moved_at;
    uint32_t own = own_mark(cpu),
             seen = atomic_load_explicit(yielder_on(cpu), memory_order_relaxed);
    if (seen >= own || seen >> YIELDER_RANK_BITS != own >> YIELDER_RANK_BITS ||
        now - atomic_load_explicit(&moved_at, memory_order_relaxed) < TIME_BETWEEN_MOVES)
        return false;
    atomic_store_explicit(&moved_at, now, memory_order_relaxed);
    cpu_set_t others;
    memset(&others, UCHAR_MAX, sizeof others);
    CPU_CLR(cpu, &others);
    return migration_move_to(&others);
}

#include "wait/time_slice.h"

#include "base/clock.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TIME_SLICE = 10 * MILLISECOND };

/* The kernel's struct sched_attr, which glibc has only from 2.41 on. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
};

void time_slice_lengthen(void)
{
    struct scheduling own = {0};
    if (syscall(SYS_sched_getattr, 0, &own, sizeof own, 0) != 0 ||
        (own.policy != SCHED_OTHER && own.policy != SCHED_BATCH) || own.runtime >= TIME_SLICE)
        return;
    own.runtime = TIME_SLICE;
    syscall(SYS_sched_setattr, 0, &own, 0);
}

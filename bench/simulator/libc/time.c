/* Clocks and sleeping. Every clock shows the process's virtual time, from one fixed start. */
#include "guest/simulator.h"
#include "host/access.h"
#include "libc/kernel.h"

#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

enum { START_SECONDS = 1000, MOST_SECONDS = 1000000 };
#define SECOND MILLISECONDS(1000)

OVERRIDE(clock_gettime);
OVERRIDE(clock_getres);
OVERRIDE(time);
OVERRIDE(clock);
OVERRIDE(timespec_get);
OVERRIDE(times);
OVERRIDE(getrusage);
OVERRIDE(nanosleep);
OVERRIDE(clock_nanosleep);
OVERRIDE(usleep);
OVERRIDE(sleep);
/* The C library's type for the second parameter depends on its version. */
EXPORTED int simulated_gettimeofday(struct timeval *result, void *zone);

ticks time_span(const struct timespec *span)
{
    time_t seconds = span->tv_sec < MOST_SECONDS ? span->tv_sec : MOST_SECONDS;
    return seconds * SECOND + NANOSECONDS(span->tv_nsec);
}

ticks time_point(const struct timespec *point)
{
    return time_span(point) - START_SECONDS * SECOND;
}

/* Time begins when the launcher starts the ranks. */
static ticks read_clock(void)
{
    core_finish_loads(&current->core);
    spend(fabric.hardware.clock_read);
    schedule(RUN_AHEAD);
    return current->rank == LAUNCHER ? 0 : current->core.now;
}

int simulated_clock_gettime(clockid_t clock, struct timespec *result)
{
    (void)clock;
    ticks now = read_clock();
    *result = (struct timespec){START_SECONDS + now / SECOND, now % SECOND / NANOSECONDS(1)};
    return 0;
}

int simulated_clock_getres(clockid_t clock, struct timespec *result)
{
    (void)clock;
    if (result)
        *result = (struct timespec){0, 1};
    return 0;
}

int simulated_gettimeofday(struct timeval *result, void *zone)
{
    (void)zone;
    ticks now = read_clock();
    *result = (struct timeval){START_SECONDS + now / SECOND, now % SECOND / MICROSECONDS(1)};
    return 0;
}

time_t simulated_time(time_t *result)
{
    time_t seconds = START_SECONDS + read_clock() / SECOND;
    return result ? *result = seconds : seconds;
}

clock_t simulated_clock(void)
{
    return read_clock() / (SECOND / CLOCKS_PER_SEC);
}

int simulated_timespec_get(struct timespec *result, int base)
{
    simulated_clock_gettime(CLOCK_REALTIME, result);
    return base;
}

clock_t simulated_times(struct tms *result)
{
    clock_t now = read_clock() / (SECOND / sysconf(_SC_CLK_TCK));
    *result = (struct tms){.tms_utime = now};
    return now;
}

int simulated_getrusage(__rusage_who_t who, struct rusage *result)
{
    ticks now = who == RUSAGE_CHILDREN ? 0 : read_clock();
    *result = (struct rusage){.ru_utime = {now / SECOND, now % SECOND / MICROSECONDS(1)}};
    return 0;
}

static int sleep_for(ticks span)
{
    enter_kernel();
    scheduler_sleep_until(current->core.now + span + fabric.hardware.wake_delay);
    return 0;
}

int simulated_nanosleep(const struct timespec *span, struct timespec *left)
{
    (void)left;
    return sleep_for(time_span(span));
}

int simulated_clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                              struct timespec *left)
{
    (void)clock;
    (void)left;
    return sleep_for(flags & TIMER_ABSTIME ? time_point(time) - current->core.now
                                           : time_span(time));
}

int simulated_usleep(useconds_t microseconds)
{
    return sleep_for(MICROSECONDS(microseconds));
}

unsigned simulated_sleep(unsigned seconds)
{
    return sleep_for(time_span(&(struct timespec){seconds, 0}));
}

EXPORTED void simulator_compute(double seconds)
{
    core_catch_up(&current->core);
    spend((ticks)(seconds * (double)SECOND));
    schedule(0);
}

EXPORTED double simulator_align(void)
{
    static int arrived;
    static ticks latest, start;
    core_finish_loads(&current->core);
    latest = later(latest, current->core.now);
    if (++arrived < rank_count) {
        scheduler_sleep_until(FOR_EVER);
    } else {
        arrived = 0;
        start = latest;
        for (int rank = 0; rank < rank_count; rank++)
            scheduler_wake(ranks[rank], start);
        core_wait_until(&current->core, start);
    }
    return (double)start / (double)SECOND;
}

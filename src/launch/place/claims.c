#include "launch/place/claims.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>

enum { TURN_BYTE = MOST_LOAD * MAX_IDS, NAP_TIME = 100 * MICROSECOND, MOST_NAPS = 500 };

static bool set_lock(int fd, short type, int first, int count)
{
    struct flock lock = {.l_type = type, .l_start = first, .l_len = count};
    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

/* The kernel names one lock of a range at a time, and not always the first. */
static void read_claims(struct claims *claims, int first, int end) // NOLINT(misc-no-recursion)
{
    while (first < end) {
        struct flock lock = {.l_type = F_WRLCK, .l_start = first, .l_len = end - first};
        if (fcntl(claims->fd, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK || !lock.l_len)
            return;
        int from = (int)max64(first, lock.l_start), to = (int)min64(end, lock.l_start + lock.l_len);
        for (int byte = from; byte < to; byte++)
            claims->others.on_cpu[byte % MAX_IDS]++;
        read_claims(claims, first, from);
        first = to;
    }
}

void claims_begin(struct claims *claims)
{
    *claims = (struct claims){.fd = open("/dev/full", O_WRONLY | O_CLOEXEC)};
    for (int naps = 0;
         !set_lock(claims->fd, F_WRLCK, TURN_BYTE, 1) && errno == EAGAIN && naps < MOST_NAPS;
         naps++)
        nanosleep(&(struct timespec){.tv_nsec = NAP_TIME}, NULL);
    read_claims(claims, 0, TURN_BYTE);
}

/* Takes a free row for each thread. Jobs end in any order, so any row may be free. */
static void claim_run(int fd, int first, int count, int threads)
{
    for (int row = 0; row < MOST_LOAD && threads > 0; row++)
        threads -= set_lock(fd, F_WRLCK, row * MAX_IDS + first, count);
}

static int added_on(const struct claims *claims, const struct load *load, int cpu)
{
    return load->on_cpu[cpu] - claims->others.on_cpu[cpu];
}

void claims_end(struct claims *claims, const struct load *load)
{
    const uint8_t *before = claims->others.on_cpu;
    for (int first = 0, end; first < MAX_IDS; first = end) {
        for (end = first + 1; end < MAX_IDS && before[end] == before[first] &&
                              load->on_cpu[end] == load->on_cpu[first];)
            end++;
        claim_run(claims->fd, first, end - first, added_on(claims, load, first));
    }
    set_lock(claims->fd, F_UNLCK, TURN_BYTE, 1);
}

#include "tool/commands/measure_core.h"

#include "base/clock.h"
#include "base/error.h"
#include "copy/copy.h"
#include "copy/profile.h"
#include "topo/id_set.h"
#include "topo/limits.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum { TRIES = 5, STEPS = 20000, FAULTS = 256, AWKWARD_SHIFT = 16, LEAST_BYTES = 256 * MIB };

struct area {
    char *start;
    size_t bytes;
};

/* Does something many times, and returns how many. */
typedef int64_t trial(struct area area);

static double time_each(trial *run, struct area area)
{
    double least = (double)INT64_MAX;
    for (int try = 0; try < TRIES; try++) {
        int64_t began = clock_now(), count = run(area);
        double each = (double)(clock_now() - began) / (double)count;
        least = each < least ? each : least;
    }
    return least;
}

/* The compiler must work the value out, and then knows nothing about it. */
#define KEEP(value) __asm__ volatile("" : "+r"(value) : : "memory")

#define STEPS_TRIAL(name, step)                                                                    \
    static int64_t name(struct area area)                                                          \
    {                                                                                              \
        KEEP(area.start);                                                                          \
        for (int i = 0; i < STEPS; i++)                                                            \
            (void)(step);                                                                          \
        return STEPS;                                                                              \
    }

STEPS_TRIAL(add_atomically,
            atomic_fetch_add_explicit((atomic_int *)area.start, 1, memory_order_acq_rel))
STEPS_TRIAL(relax, cpu_relax())
STEPS_TRIAL(read_clock, clock_now())
STEPS_TRIAL(yield, sched_yield())

/* An addition takes one cycle, and each needs the one before. */
static int64_t add_in_turn(struct area area)
{
    enum { UNROLLED = 16 };
    size_t sum = area.bytes;
    for (int i = 0; i < STEPS; i++)
#pragma GCC unroll 16
        for (int k = 0; k < UNROLLED; k++) {
            sum += sum;
            KEEP(sum);
        }
    return STEPS * UNROLLED;
}

static int64_t touch_new_pages(struct area area)
{
    size_t page = getpagesize();
    char *pages =
        mmap(NULL, FAULTS * page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < FAULTS && pages != MAP_FAILED; i++)
        pages[i * page] = *area.start;
    munmap(pages, FAULTS * page);
    return FAULTS;
}

/* These three copy the first half of the area to the second, and count its lines. */
static int64_t copy_halves(struct area area)
{
    copy_near_bytes(area.start + area.bytes / 2, area.start, area.bytes / 2);
    return (int64_t)area.bytes / 2 / CACHE_LINE;
}

static int64_t copy_halves_by_kernel(struct area area)
{
    struct iovec to = {area.start + area.bytes / 2, area.bytes / 2},
                 from = {area.start, to.iov_len};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) / CACHE_LINE;
}

static int64_t copy_halves_awkwardly(struct area area)
{
    copy_with(COPY_REP_MOVSB, area.start + area.bytes / 2 + AWKWARD_SHIFT, area.start,
              area.bytes / 2);
    return (int64_t)area.bytes / 2 / CACHE_LINE;
}

static int64_t read_lines(struct area area)
{
    size_t sum = 0;
    for (size_t at = 0; at < area.bytes; at += CACHE_LINE)
        sum += *(size_t *)(area.start + at);
    KEEP(sum);
    return (int64_t)area.bytes / CACHE_LINE;
}

/* Makes the lines one circle in random order, by Sattolo's shuffle. */
static void link_lines(struct area area)
{
    for (size_t at = 0; at < area.bytes; at += CACHE_LINE)
        *(char **)(area.start + at) = area.start + at;
    for (size_t line = area.bytes / CACHE_LINE - 1; line > 0; line--) {
        char **one = (char **)(area.start + line * CACHE_LINE), *next = *one;
        char **other = (char **)(area.start + (size_t)random() % line * CACHE_LINE);
        *one = *other;
        *other = next;
    }
}

/* Each try goes on from the last, to lines that no try has brought into the caches. */
static int64_t follow_links(struct area area)
{
    static char *line;
    if (line < area.start || line >= area.start + area.bytes)
        line = area.start;
    for (int i = 0; i < STEPS; i++)
        line = *(char **)line;
    KEEP(line);
    return STEPS;
}

double measure_load_latency(void *start, size_t bytes)
{
    link_lines((struct area){start, bytes});
    return time_each(follow_links, (struct area){start, bytes});
}

static void measure_reading(struct area area, double *latency, double *rate)
{
    link_lines(area);
    *rate = CACHE_LINE / time_each(read_lines, area);
    *latency = time_each(follow_links, area);
}

static void measure_copying(struct area area, struct core_figures *figures)
{
    double line = time_each(copy_halves, area);
    figures->copy_rate = CACHE_LINE / line;
    figures->string_slowdown =
        copy_profile()->rep_movsb_has_cliff ? time_each(copy_halves_awkwardly, area) / line : 1;
    figures->cma_page = 0;
    if (copy_halves_by_kernel(area) > 0)
        figures->cma_page =
            (time_each(copy_halves_by_kernel, area) - line) * SMALL_PAGE / CACHE_LINE;
}

static void measure_in(struct area all, struct core_figures *figures)
{
    int64_t l2_bytes = copy_profile()->l2_bytes;
    figures->cycle = time_each(add_in_turn, all);
    figures->atomic = time_each(add_atomically, all);
    figures->pause = time_each(relax, all);
    figures->clock_read = time_each(read_clock, all);
    figures->system_call = time_each(yield, all);
    figures->page_fault = time_each(touch_new_pages, all);
    measure_reading(all, &figures->memory_latency, &figures->memory_rate);
    measure_reading((struct area){all.start, min64(8 * l2_bytes, copy_profile()->l3_bytes / 2)},
                    &figures->l3_latency, &figures->l3_rate);
    measure_copying((struct area){all.start, l2_bytes / 2}, figures);
}

int measure_core(int cpu, struct core_figures *figures)
{
    struct id_set one = {0};
    id_set_add(&one, cpu);
    if (sched_setaffinity(0, sizeof one, (cpu_set_t *)&one) != 0)
        return fail(MPI_ERR_OTHER, "cannot run on CPU %d: %s", cpu, strerror(errno));
    size_t bytes =
        round_up(min64(max64(LEAST_BYTES, 4 * copy_profile()->l3_bytes), limits_free_memory() / 4),
                 SMALL_PAGE);
    char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || (int64_t)bytes < copy_profile()->l3_bytes)
        return fail(MPI_ERR_NO_MEM, "cannot get enough memory to outgrow the caches; free some, or "
                                    "raise `ulimit -v`");
    madvise(start, bytes, MADV_HUGEPAGE);
    measure_in((struct area){start, bytes}, figures);
    munmap(start, bytes);
    return MPI_SUCCESS;
}

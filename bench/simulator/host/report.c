#include "host/report.h"

#include "guest/simulator.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum { SITE_FRAMES = 3 };

static const char *const count_names[COUNTS] = {
    [COUNT_OWN_L3] = "own_l3",
    [COUNT_SAME_L3] = "same_l3",
    [COUNT_SAME_PACKAGE] = "same_package",
    [COUNT_OTHER_PACKAGE] = "other_package",
    [COUNT_MEMORY] = "memory",
    [COUNT_ATOMICS] = "atomics",
    [COUNT_LOCKS] = "locks",
    [COUNT_DOORBELLS] = "doorbells",
    [COUNT_YIELDS] = "yields",
    [COUNT_SLEEPS] = "sleeps",
    [COUNT_TIMEOUTS] = "timeouts",
    [COUNT_CMA_CALLS] = "cma_calls",
    [COUNT_MAPPING_CALLS] = "mapping_calls",
    [COUNT_PAGE_FAULTS] = "page_faults",
};

struct site {
    uintptr_t frames[SITE_FRAMES];
    struct tally tally;
};

bool report_has_sites;

static FILE *report;
static struct table sites;

/* What each rank has left out of the report. */
static struct omission {
    bool is_going_on;
    ticks time;
    int64_t counts[COUNTS];
} omissions[MOST_RANKS + 1];

void report_open(const char *path)
{
    report = fopen(path, "we");
    if (!report)
        give_up(1, "cannot write %s: %s", path, strerror(errno));
}

/* The return address `level` calls up, or 0. */
static uintptr_t caller_of(const struct process *process, unsigned level)
{
    /* The outermost is in the simulator. */
    if (level + 1 >= process->depth || level >= KEPT_CALLS)
        return 0;
    return process->calls[(process->depth - 1 - level) % KEPT_CALLS] - process->image;
}

void report_add_to_site(uintptr_t site, struct tally added)
{
    if (omissions[current->rank].is_going_on || current->rank == LAUNCHER)
        return;
    struct site found = {{site - current->image, caller_of(current, 0), caller_of(current, 1)},
                         {0}};
    uint64_t key = found.frames[0] ^ found.frames[1] << 21 ^ found.frames[2] << 42;
    struct site *entry = table_find(&sites, key);
    if (!entry) {
        *(entry = zeroed(1, sizeof *entry)) = found;
        table_add(&sites, key, entry);
    }
    entry->tally.time += added.time;
    entry->tally.transfers += added.transfers;
    entry->tally.page_faults += added.page_faults;
}

static void set_omitting(const struct process *process, bool omits)
{
    struct omission *omission = &omissions[process->rank];
    int sign = omission->is_going_on - omits;
    omission->is_going_on = omits;
    omission->time += sign * process->core.now;
    for (int count = 0; count < COUNTS; count++)
        omission->counts[count] += sign * process->core.counts[count];
}

EXPORTED void simulator_report(bool is_wanted)
{
    core_catch_up(&current->core);
    set_omitting(current, !is_wanted);
}

void report_write(void)
{
    ticks time = 0;
    int64_t counts[COUNTS] = {0};
    for (int rank = 0; rank < rank_count; rank++) {
        set_omitting(ranks[rank], false);
        time = later(time, ranks[rank]->core.now - omissions[rank].time);
        for (int count = 0; count < COUNTS; count++)
            counts[count] += ranks[rank]->core.counts[count] - omissions[rank].counts[count];
    }
    fprintf(report, "time %" PRId64 "\n", time);
    for (int count = 0; count < COUNTS; count++)
        fprintf(report, "count %s %" PRId64 "\n", count_names[count], counts[count]);
    for (size_t i = 0; i < sites.room; i++) {
        const struct site *site = sites.entries[i].value;
        if (site)
            fprintf(report, "site %" PRId64 " %" PRId64 " %" PRId64 " %lu %lu %lu\n",
                    site->tally.time, site->tally.transfers, site->tally.page_faults,
                    site->frames[0], site->frames[1], site->frames[2]);
    }
    fflush(report);
}

void report_write_stacks(const struct process *process)
{
    for (int rank = 0; rank < rank_count; rank++) {
        if (process ? ranks[rank] != process : ranks[rank]->has_ended)
            continue;
        fprintf(report, "stack %d", rank);
        for (unsigned level = 0; caller_of(ranks[rank], level); level++)
            fprintf(report, " %lu", caller_of(ranks[rank], level));
        fputc('\n', report);
    }
    fflush(report);
}

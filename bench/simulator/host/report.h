/* The figures of a run, in a file that ../report.py reads. Addresses are within the program's
 * image.
 *
 *     time PICOSECONDS
 *     count NAME NUMBER
 *     site PICOSECONDS TRANSFERS PAGE_FAULTS ADDRESS CALLER CALLER
 *     stack RANK ADDRESS...                                         after a crash or a deadlock */
#pragma once

#include "host/process.h"

extern bool report_has_sites;

void report_open(const char *path);
void report_write(void);
/* For one rank, or with NULL for all that have not ended. */
void report_write_stacks(const struct process *process);

struct tally {
    ticks time;
    int64_t transfers, page_faults;
};

static inline struct tally report_tally(void)
{
    const int64_t *counts = current->core.counts;
    return (struct tally){current->core.now,
                          counts[COUNT_SAME_L3] + counts[COUNT_SAME_PACKAGE] +
                              counts[COUNT_OTHER_PACKAGE] + counts[COUNT_MEMORY],
                          counts[COUNT_PAGE_FAULTS]};
}

void report_add_to_site(uintptr_t site, struct tally added);

/* Puts a cost, and what has been counted since `before`, down to the code at `site`. */
static inline void report_charge(uintptr_t site, struct tally before, ticks cost)
{
    if (report_has_sites && cost) {
        struct tally after = report_tally();
        report_add_to_site(site, (struct tally){cost, after.transfers - before.transfers,
                                                after.page_faults - before.page_faults});
    }
}

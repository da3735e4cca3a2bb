/* Gives idle shared memory back, also while the program computes.
 *
 * A rank that holds more than its share of idle memory starts the thread `hearth-trim`. At each
 * *tick* it has every module free what went unused since the tick before, empties the heap's cache
 * likewise, and purges the arenas. It ends once the rank holds little and nothing more comes free.
 *
 * Ticks fall at the same moments in all ranks, so ranks that work in step lose that time only once.
 * While the job is *busy*, taking buffers or turns on the cores, most ticks are skipped: what looks
 * idle then often belongs to a rank that only waits for a core, and giving it back would slow the
 * job further. */
#ifndef HEARTH_SHM_TRIM_H
#define HEARTH_SHM_TRIM_H

#include "base/compiler.h"

#include <stdatomic.h>

/* Each trimmer adds to it. */
struct trim_report {
    int64_t held_bytes; /* that a later tick could free */
    bool has_freed, wants_ticks;
    /* Called once no other rank is removing pages, and true if it did. The kernel would queue it
     * anyway, but by then it might have locked the program out. */
    bool (*remove_pages)(void);
};

/* Runs in the thread. With `all`, it frees even what has just been used. */
typedef void trimmer(struct trim_report *report, bool all);

/* Adding one that is there already does nothing. */
void trim_add(trimmer *trim);

/* The thread may run only between these two, which the library's start and end call. The memory of
 * a job that others are connected to outlives it, so there the end frees all that it can. */
void trim_allow(void);
void trim_finish(void);

/* Makes sure of a few more ticks. */
void trim_request(void);

/* The rank has come to hold this much more that may become idle. */
void trim_note_growth(int64_t bytes);

/* What a rank may keep without a thread. */
extern int64_t trim_share HIDDEN;

static inline void trim_note_held(int64_t bytes)
{
    if (unlikely(bytes > trim_share))
        trim_request();
}

#endif

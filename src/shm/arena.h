/* The part of the heap that all processes share: who has which bytes of the job's file.
 *
 * There is an *arena* for each use, NUMA node and *unit* (a pair of lines, a page or a huge page).
 * It has a lock and a list of segments. A segment ends with a bit for each unit, set while that is
 * taken, so freed neighbours merge by themselves. The lowest room that fits is taken, which keeps
 * the used pages, and their page tables, few.
 *
 *     segment:   | unit | unit | unit | ... | a bit for each unit | an age for each page |
 *
 * Freed pages stay in memory for their next user, until a *purge* returns them to the kernel. Each
 * removal visits every process that maps the segment, so a purge waits until the segment is *calm*,
 * and a burst's pages can go in one piece. Where the frees never end, pages go by their age. */
#ifndef HEARTH_SHM_ARENA_H
#define HEARTH_SHM_ARENA_H

#include "base/clock.h"
#include "shm/job.h"

enum { ARENA_CALM_TIME = 80 * MILLISECOND, ARENA_AGEING_TIME = 400 * MILLISECOND };

struct extent {
    shared_address start; /* 0 if there is none */
    uint64_t bytes;
    bool is_zero;
};

/* Room for 1 to `most_blocks` blocks side by side. `block_bytes` is a multiple of LINE_PAIR, and
 * the blocks are aligned to the largest unit that divides it. Notes the cause of a failure as
 * MPI_ERR_NO_MEM. */
struct extent arena_take(struct job *job, enum heap_use use, int node, uint64_t block_bytes,
                         uint64_t most_blocks);

/* Frees blocks of one arena. */
void arena_give(struct job *job, const shared_address *blocks, size_t count, uint64_t block_bytes);

/* Makes a taken block all zeros, with no pages in memory if the kernel allows. */
void arena_clear(struct job *job, shared_address block, uint64_t bytes);

/* Purges what is due in the segments that this process has mapped. False if they had no free pages.
 */
bool arenas_purge(struct job *job, int64_t now);

/* Returns all their free pages at once. */
void arenas_purge_all(struct job *job);

#endif

/* Aggregation, or two-phase I/O, turns the small, interleaved fragments of several ranks into large
 * system calls.
 *
 * The range of the file is cut into *chunks*, which pass in order through the *collective buffer*,
 * a ring of slots in shared memory. Each chunk is *visited* by every participant, who copies its
 * own fragments, and *served* by one, its aggregator, who makes the system call. Writes visit and
 * then serve; reads the reverse.
 *
 *     rank 0   a a . . a a . .                 rank 0   visit 0, visit 1, visit 2, serve 1, ...
 *     rank 1   . . b b . . b .                 rank 1   visit 0, visit 1, serve 0, visit 2, ...
 *     chunk    a a b b a a b .
 *
 * There are no fixed aggregators and no barriers: a rank serves whenever it cannot visit, so that
 * copying overlaps with the kernel's work. Writers mark what they fill and only that is written, so
 * gaps are never touched. */
#ifndef HEARTH_IO_AGGREGATE_H
#define HEARTH_IO_AGGREGATE_H

#include "io/transfer.h"

enum { FILE_CHUNK_BYTES = 256 * KIB };

/* Whoever makes one sets the first group of fields, the same on all participants, and zeroes the
 * rest. */
struct aggregation {
    int64_t first, end; /* the range of the file */
    uint64_t edge_bits; /* the OR of the offsets where anybody's fragments begin and end */
    int participants;
    bool is_dense;          /* the fragments have as many bytes as the range */
    uint64_t chunks_before; /* those of the file's earlier aggregations */

    int64_t visited;
};

/* Chunks begin at multiples of their size, which suits the page cache. */
static inline int64_t aggregation_chunks(const struct aggregation *aggregation)
{
    return (aggregation->end - 1) / FILE_CHUNK_BYTES - aggregation->first / FILE_CHUNK_BYTES + 1;
}

/* Makes sure that the file has a collective buffer. False if there is no room for one. May wait. */
bool aggregation_prepare(struct file *file);
/* For one rank, once no rank uses the file. */
void aggregation_release(struct file *file);

/* Needs an ascending view. After TASK_FINISHED other ranks may still be serving: all must meet
 * before the data is sure to be written, and before the next aggregation. */
enum task_result aggregation_advance(struct aggregation *aggregation,
                                     struct file_transfer *transfer);

#endif

/* Splitting a weighted graph in two parts of given sizes, so that little weight is cut.
 *
 * Each try grows the first part from a seed, always adding the vertex that cuts least, and then
 * improves it by the passes of Fiduccia and Mattheyses. The best try wins. It is a heuristic, and
 * gives the same answer every time. A pass costs the square of the number of vertices. */
#ifndef HEARTH_TOOL_PROFILE_PARTITION_H
#define HEARTH_TOOL_PROFILE_PARTITION_H

#include <stdint.h>

struct graph {
    int size;
    int64_t *weights; /* size by size, symmetric, 0 on the diagonal, with a sum below 2^61 */
};

/* Reorders some of the graph's vertices so that the first `first_count` are one part. */
void partition_in_two(const struct graph *graph, int *vertices, int count, int first_count);

#endif

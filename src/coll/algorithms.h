/* The algorithms. select.c says which serves what. */
#ifndef HEARTH_COLL_ALGORITHMS_H
#define HEARTH_COLL_ALGORITHMS_H

#include "coll/run.h"

/* On messages: each fills in the run's schedule. */
void direct_plan(struct coll_run *run);
/* Of an alltoall in place, for the blocks that are longer than this. */
void direct_plan_swaps(struct coll_run *run, int64_t longest_left_out);
void logarithmic_plan(struct coll_run *run);

/* On slots. */
algorithm flat_barrier, flat_small_allreduce, flat_reduce, flat_bcast, flat_scatter, flat_gather,
    flat_gather_by_size, flat_allgather, flat_alltoall, flat_alltoallv, flat_irregular;
algorithm tree_barrier, tree_allreduce, tree_reduce, tree_bcast;
algorithm pair_meet, rabenseifner_reduce, hierarchical_reduce, hierarchical_allgather;
algorithm doubling_reduce, doubling_reduce_to_root, hierarchical_scan;

enum { DOUBLING_MOST_BYTES = 2 * KIB, PACKED_MOST_BYTES = KIB };

#endif

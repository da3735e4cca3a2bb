/* What irregular.c keeps with a sequence's slots. */
#ifndef HEARTH_COLL_IRREGULAR_H
#define HEARTH_COLL_IRREGULAR_H

#include "shm/segment.h"

#include <stdlib.h>

struct irregular_source {
    int rank;
    int block;        /* of this rank's, that the data is for */
    int entry;        /* in the source's directory */
    int posted;       /* the schedule's length with its receive, until its entry is read; or 0 */
    bool is_repeated; /* as a neighbour */
};

struct irregular_sources {
    struct irregular_source *list; /* in the order of reading */
    int count;
};

/* Zero at the start. */
struct irregular_plan {
    struct irregular_sources ranks; /* of the latest call that is not among neighbours */
    const int *full_order;          /* that those are in, if they are all other ranks */
    int *other_ranks;               /* by rank, with MPI_PROC_NULL for this one */
    const int *destinations;        /* of this call's blocks; MPI_PROC_NULL where nothing goes */
    int destination_count;

    /* Made once, as a topology never changes. */
    struct irregular_sources neighbours, own; /* the latter where the rank is its own neighbour */
    int *other_neighbours; /* the destinations, with MPI_PROC_NULL for this rank */
    int partners;          /* the destinations that are other ranks */
    bool is_mutual;        /* each of those is also a source */

    uint64_t neighbours_step; /* of the latest call among them */
    int64_t longest;          /* block that does not go by message */
    int64_t longest_dense;    /* see alltoallv.c; 0 until the first alltoallv */
    int64_t payload_bytes;
    int place;              /* of this step's payload */
    bool is_kept;           /* for a persistent call's next start */
    shared_address staging; /* the block from the heap, while the step lasts */
};

static inline void irregular_plan_destroy(struct irregular_plan *plan)
{
    free(plan->ranks.list);
    free(plan->other_ranks);
    free(plan->other_neighbours);
    free(plan->neighbours.list);
    free(plan->own.list);
}

#endif

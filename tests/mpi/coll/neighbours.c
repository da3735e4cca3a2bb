/* Neighbourhood collectives, in every form, on grids whose neighbours coincide or are missing, and
 * on a graph with repeated edges. */
/* ranks: 1 2 3 5 8 17 */
/* settings: HEARTH_COLL_ALGORITHM=direct */
/* settings: HEARTH_COLL_SLOTS_AFTER=0 */
#include "forms.h"

enum kind { ALLGATHER, ALLGATHERV, ALLTOALL, ALLTOALLV, ALLTOALLW, KINDS };

/* Block i comes from rank sources[i], where it was block source_slots[i]. */
struct wiring {
    MPI_Comm comm;
    int in_count, out_count;
    int sources[MOST_RANKS], source_slots[MOST_RANKS];
};

static int count_of(enum kind kind, int rank, int slot)
{
    if (kind == ALLGATHER || kind == ALLTOALL)
        return 5;
    return (rank + 3 + (kind == ALLGATHERV ? 0 : slot)) % 3 * 2500;
}

static int seed_of(enum kind kind, int rank, int slot)
{
    return 100003 * rank + (kind < ALLTOALL ? 0 : 1009 * slot);
}

#define SENT out->memory, out->small.counts[0], out->type
#define RECEIVED in->memory, 5, in->type
#define RECEIVED_V(w) in->memory, in->w.counts, in->w.starts, in->type
#define ALLGATHERV_ARGUMENTS(w) SENT, RECEIVED_V(w), comm
#define ALLTOALLV_ARGUMENTS(w)                                                                     \
    out->memory, out->w.counts, out->w.starts, out->type, RECEIVED_V(w), comm
#define ALLTOALLW_ARGUMENTS(w)                                                                     \
    out->memory, out->w.counts, out->large.offsets, out->types, in->memory, in->w.counts,          \
        in->large.offsets, in->types, comm

static void call(enum kind kind, const struct layout *out, const struct layout *in, MPI_Comm comm)
{
    if (kind == ALLGATHER)
        CALL(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, SENT, RECEIVED, comm);
    else if (kind == ALLGATHERV)
        CALL_LISTED(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, ALLGATHERV_ARGUMENTS);
    else if (kind == ALLTOALL)
        CALL(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, SENT, RECEIVED, comm);
    else if (kind == ALLTOALLV)
        CALL_LISTED(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, ALLTOALLV_ARGUMENTS);
    else
        CALL_LISTED(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, ALLTOALLW_ARGUMENTS);
}

static void run_trial(const struct wiring *wiring, enum kind kind)
{
    int out_counts[MOST_RANKS], in_counts[MOST_RANKS];
    int out_blocks = kind < ALLTOALL ? 1 : wiring->out_count;
    for (int i = 0; i < out_blocks; i++)
        out_counts[i] = count_of(kind, world_rank, i);
    for (int i = 0; i < wiring->in_count; i++)
        in_counts[i] = count_of(kind, wiring->sources[i], wiring->source_slots[i]);
    bool listed = kind != ALLGATHER && kind != ALLTOALL;
    struct layout out = layout_create(out_blocks, out_counts, 1 + wide, kind >= ALLTOALLV);
    struct layout in = layout_create(wiring->in_count, in_counts, 1 + world_rank % 2, listed);
    struct layout wanted = layout_create(wiring->in_count, in_counts, in.spacing, listed);
    for (int i = 0; i < out_blocks; i++)
        layout_fill(&out, i, seed_of(kind, world_rank, i));
    for (int i = 0; i < wiring->in_count; i++)
        if (wiring->sources[i] != MPI_PROC_NULL)
            layout_fill(&wanted, i, seed_of(kind, wiring->sources[i], wiring->source_slots[i]));

    call(kind, &out, &in, wiring->comm);
    CHECK(layouts_equal(&in, &wanted));
    layout_destroy(&out);
    layout_destroy(&in);
    layout_destroy(&wanted);
}

static void run_trials(struct wiring wiring)
{
    for (enum kind kind = 0; kind < KINDS; kind++)
        for (int i = 0; i < 2 * FORMS; i++) {
            form = i % FORMS;
            wide = i % 2;
            run_trial(&wiring, kind);
        }
    MPI_Comm_free(&wiring.comm);
}

static struct wiring grid(int periodic)
{
    struct wiring wiring = {.in_count = 4, .out_count = 4, .source_slots = {1, 0, 3, 2}};
    int sizes[2] = {0, 0}, periods[2] = {periodic, 1};
    MPI_Dims_create(world_size, 2, sizes);
    MPI_Cart_create(MPI_COMM_WORLD, 2, sizes, periods, 0, &wiring.comm);
    for (int d = 0; d < 2; d++)
        MPI_Cart_shift(wiring.comm, d, 1, &wiring.sources[2 * d], &wiring.sources[2 * d + 1]);
    return wiring;
}

/* Each rank has two edges to the next, and the last has none. */
static struct wiring chain(void)
{
    struct wiring wiring = {.in_count = world_rank > 0 ? 2 : 0,
                            .out_count = world_rank < world_size - 1 ? 2 : 0,
                            .sources = {world_rank - 1, world_rank - 1},
                            .source_slots = {0, 1}};
    int next[] = {world_rank + 1, world_rank + 1}, weights[] = {1, 1};
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, wiring.in_count, wiring.sources, weights,
                                   wiring.out_count, next, weights, MPI_INFO_NULL, 0, &wiring.comm);
    return wiring;
}

int main(void)
{
    test_start();
    run_trials(grid(0));
    run_trials(grid(1));
    run_trials(chain());
    return test_finish();
}

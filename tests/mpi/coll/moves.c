/* Every collective that moves data, in every form, against a table of who sends what to whom. */
/* ranks: 1 2 3 5 8 17 */
/* clang-format off */
/* settings: HEARTH_COLL_ALGORITHM=direct */
/* settings: HEARTH_COLL_ALGORITHM=relayed */
/* settings: HEARTH_COLL_ALGORITHM=flat HEARTH_COLL_PIECE=4100 HEARTH_STREAMING=yes HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0 */
/* clang-format on */
#include "forms.h"

enum kind {
    BCAST,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    KINDS
};

struct trial {
    const struct view *view;
    enum kind kind;
    int count, root, number;
    bool in_place;
};

static bool is_listed(enum kind kind)
{
    return kind == GATHERV || kind == SCATTERV || kind == ALLGATHERV || kind >= ALLTOALLV;
}

static bool sends_one_block(enum kind kind)
{
    return kind != SCATTER && kind != SCATTERV && kind < ALLTOALL;
}

static bool receives_one_block(enum kind kind)
{
    return kind == BCAST || kind == SCATTER || kind == SCATTERV;
}

/* Symmetric in an alltoall, as MPI_IN_PLACE needs. */
static int count_between(const struct trial *trial, int from, int to)
{
    if (!is_listed(trial->kind))
        return trial->count;
    int key =
        (receives_one_block(trial->kind) ? 0 : from) + (sends_one_block(trial->kind) ? 0 : to);
    return trial->count * ((key + trial->number) % 3) / 2;
}

static int seed_between(const struct trial *trial, int from, int to)
{
    return trial->number + 100003 * (receives_one_block(trial->kind) ? 0 : from) +
           1009 * (sends_one_block(trial->kind) ? 0 : to);
}

static struct layout make_side(const struct trial *trial, bool sending, bool filled)
{
    int rank = trial->view->rank, counts[MOST_RANKS];
    bool single = sending ? sends_one_block(trial->kind) : receives_one_block(trial->kind);
    int blocks = single ? 1 : trial->view->partners;
    for (int i = 0; i < blocks; i++)
        counts[i] = sending ? count_between(trial, rank, i) : count_between(trial, i, rank);
    /* Ranks and sides mix a contiguous type with a strided one of the same signature. */
    int spacing = 1 + (trial->number % 4 >= 2 && (world_rank + sending * !trial->in_place) % 2);
    struct layout layout =
        layout_create(blocks, counts, spacing, !single && is_listed(trial->kind));
    for (int i = 0; filled && i < blocks; i++)
        layout_fill(&layout, i,
                    sending ? seed_between(trial, rank, i) : seed_between(trial, i, rank));
    return layout;
}

#define SENT from, out->small.counts[0], out->type
#define RECEIVED to, in->small.counts[0], in->type
#define SENT_V(w) from, out->w.counts, out->w.starts, out->type
#define RECEIVED_V(w) to, in->w.counts, in->w.starts, in->type
#define GATHERV_ARGUMENTS(w) SENT, RECEIVED_V(w), root, comm
#define SCATTERV_ARGUMENTS(w) SENT_V(w), RECEIVED, root, comm
#define ALLGATHERV_ARGUMENTS(w) SENT, RECEIVED_V(w), comm
#define ALLTOALLV_ARGUMENTS(w) SENT_V(w), RECEIVED_V(w), comm
#define ALLTOALLW_ARGUMENTS(w)                                                                     \
    from, out->w.counts, out->w.offsets, out->types, to, in->w.counts, in->w.offsets, in->types,   \
        comm

static void call(const struct trial *trial, const void *from, const struct layout *out, void *to,
                 const struct layout *in)
{
    MPI_Comm comm = trial->view->comm;
    int root = trial->root;
    switch (trial->kind) {
    case BCAST:
        CALL(MPI_Bcast, MPI_Ibcast, RECEIVED, root, comm);
        break;
    case GATHER:
        CALL(MPI_Gather, MPI_Igather, SENT, RECEIVED, root, comm);
        break;
    case GATHERV:
        CALL_LISTED(MPI_Gatherv, MPI_Igatherv, GATHERV_ARGUMENTS);
        break;
    case SCATTER:
        CALL(MPI_Scatter, MPI_Iscatter, SENT, RECEIVED, root, comm);
        break;
    case SCATTERV:
        CALL_LISTED(MPI_Scatterv, MPI_Iscatterv, SCATTERV_ARGUMENTS);
        break;
    case ALLGATHER:
        CALL(MPI_Allgather, MPI_Iallgather, SENT, RECEIVED, comm);
        break;
    case ALLGATHERV:
        CALL_LISTED(MPI_Allgatherv, MPI_Iallgatherv, ALLGATHERV_ARGUMENTS);
        break;
    case ALLTOALL:
        CALL(MPI_Alltoall, MPI_Ialltoall, SENT, RECEIVED, comm);
        break;
    case ALLTOALLV:
        CALL_LISTED(MPI_Alltoallv, MPI_Ialltoallv, ALLTOALLV_ARGUMENTS);
        break;
    default:
        CALL_LISTED(MPI_Alltoallw, MPI_Ialltoallw, ALLTOALLW_ARGUMENTS);
    }
}

static void run_trial(const struct trial *trial)
{
    enum kind kind = trial->kind;
    int rank = trial->view->rank;
    bool is_root = is_the_root(trial->view, trial->root);
    bool in_place = trial->in_place && (kind >= ALLGATHER || is_root);
    bool keeps_own_share = in_place && (kind == SCATTER || kind == SCATTERV);
    bool receives = kind >= ALLGATHER || (receives_one_block(kind) ? trial->root >= 0 : is_root);

    struct layout out = make_side(trial, true, true),
                  in = make_side(trial, false, kind == BCAST && is_root);
    struct layout wanted =
        make_side(trial, false, (receives && !keeps_own_share) || (kind == BCAST && is_root));
    for (int i = 0; in_place && !receives_one_block(kind) && i < trial->view->size; i++)
        if (kind >= ALLTOALL || i == rank)
            layout_fill(&in, i, seed_between(trial, rank, i));

    call(trial, in_place && !keeps_own_share ? MPI_IN_PLACE : out.memory, &out,
         keeps_own_share ? MPI_IN_PLACE : in.memory, &in);
    if (!layouts_equal(&in, &wanted))
        fprintf(stderr, "trial %d: kind %d, count %d, form %d\n", trial->number, kind, trial->count,
                form);
    CHECK(layouts_equal(&in, &wanted));
    layout_destroy(&out);
    layout_destroy(&in);
    layout_destroy(&wanted);
}

/* Counts lie around a flag's 48 bytes, the eager limit and a step's 128 KiB. */
static void run_trials(struct view view)
{
    const int counts[] = {0, 1, 12, 13, 700, world_size <= 5 ? 70001 : 4500};
    uint64_t seed = world_size;
    int number = 0;
    for (int c = 0; c < LENGTH_OF(counts); c++)
        for (enum kind kind = 0; kind < KINDS; kind++)
            for (form = 0; form < FORMS; form++) {
                if (counts[c] > 1000 && form != (kind + world_size) % FORMS)
                    continue;
                uint64_t dice = test_random(&seed);
                wide = c % 2;
                run_trial(&(struct trial){&view, kind, counts[c],
                                          root_argument(&view, (int)(dice >> 8 & 0xff)), number++,
                                          !view.is_inter && dice % 2});
            }
    MPI_Comm_free(&view.comm);
}

int main(void)
{
    test_start();
    run_trials(view_reversed());
    if (world_size > 1 && !getenv("HEARTH_COLL_ALGORITHM"))
        run_trials(view_inter());
    return test_finish();
}

/* Every reduction, in every form, bit for bit against the rank tree evaluated here. Since all
 * algorithms and placements meet one reference, they also give each other's bits. */
/* ranks: 1 2 3 5 8 17 */
/* clang-format off */
/* settings: HEARTH_COLL_ALGORITHM=direct */
/* settings: HEARTH_COLL_ALGORITHM=relayed */
/* settings: HEARTH_COLL_ALGORITHM=flat HEARTH_COLL_PIECE=1100 HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0 */
/* settings: HEARTH_COLL_ALGORITHM=tree HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0 */
/* settings: HEARTH_COLL_ALGORITHM=sliced */
/* settings: HEARTH_COLL_ALGORITHM=tree HEARTH_CROWDED=yes */
/* clang-format on */
#include "forms.h"

#include <stddef.h>

enum kind { REDUCE, ALLREDUCE, SCAN, EXSCAN, SCATTER_BLOCK, SCATTER, KINDS };
enum { BIG_MAPS = 300, FILLER = 0x5a };

/* `make` and `combine` touch only the bytes that belong to the datatype. */
struct algebra {
    MPI_Datatype type;
    MPI_Op op;
    size_t extent;
    void (*make)(void *element, uint64_t seed);
    void (*combine)(const void *left, void *inout);
};

/* Sums of widely different magnitudes, so that any other order rounds differently. */
static void make_real(void *element, uint64_t seed)
{
    uint64_t bits = test_random(&seed);
    *(double *)element = (double)(int32_t)bits / (double)(1 + (bits >> 32 >> bits % 29));
}

static void add_reals(const void *left, void *inout)
{
    *(double *)inout += *(const double *)left;
}

struct located {
    double value;
    int index;
};

static void make_located(void *element, uint64_t seed)
{
    struct located *located = element;
    located->value = (double)(test_random(&seed) % 4);
    located->index = (int)(test_random(&seed) % 1000);
}

static void keep_greater(const void *left, void *inout)
{
    const struct located *a = left;
    struct located *b = inout;
    if (a->value > b->value || (a->value == b->value && a->index < b->index)) {
        b->value = a->value;
        b->index = a->index;
    }
}

/* Maps x -> scale * x + shift, whose composition does not commute. */
struct map {
    uint32_t scale, shift;
};

static void make_map(void *element, uint64_t seed)
{
    uint64_t bits = test_random(&seed);
    *(struct map *)element = (struct map){(uint32_t)bits | 1, (uint32_t)(bits >> 32)};
}

static void compose(const void *left, void *inout)
{
    const struct map *first = left;
    struct map *then = inout;
    *then = (struct map){first->scale * then->scale, first->shift * then->scale + then->shift};
}

struct padded_map {
    char before[12];
    struct map map;
    char after[4];
};

static void make_padded(void *element, uint64_t seed)
{
    make_map(&((struct padded_map *)element)->map, seed);
}

static void compose_padded(const void *left, void *inout)
{
    compose(&((const struct padded_map *)left)->map, &((struct padded_map *)inout)->map);
}

static void make_big(void *element, uint64_t seed)
{
    for (int i = 0; i < BIG_MAPS; i++)
        make_map((struct map *)element + i, seed * BIG_MAPS + i);
}

static void compose_big(const void *left, void *inout)
{
    for (int i = 0; i < BIG_MAPS; i++)
        compose((const struct map *)left + i, (struct map *)inout + i);
}

static const struct algebra *algebra;

static void user_function(void *left, void *inout, int *count, MPI_Datatype *type)
{
    CHECK(*type == algebra->type);
    for (int i = 0; i < *count; i++)
        algebra->combine((char *)left + i * algebra->extent, (char *)inout + i * algebra->extent);
}

static uint64_t trial_number;

static uint64_t seed_of(int rank, int index)
{
    return trial_number << 32 | (uint64_t)index * MOST_RANKS | rank;
}

static void evaluate(void *element, int index, int first, int ranks)
{
    if (ranks == 1) {
        algebra->make(element, seed_of(first, index));
        return;
    }
    int half = 1;
    while (2 * half < ranks)
        half *= 2;
    max_align_t left[BIG_MAPS * sizeof(struct map) / sizeof(max_align_t) + 1];
    evaluate(left, index, first, half);
    evaluate(element, index, first + half, ranks - half);
    algebra->combine(left, element);
}

static char *elements(int count)
{
    size_t bytes = (count + 1) * algebra->extent;
    return memset(test_allocate(bytes), FILLER, bytes);
}

#define SCATTER_ARGUMENTS(w) from, to, shares->w.counts, type, op, comm

static void call(enum kind kind, const void *from, void *to, int count, const struct layout *shares,
                 int root, MPI_Comm comm)
{
    MPI_Datatype type = algebra->type;
    MPI_Op op = algebra->op;
    switch (kind) {
    case REDUCE:
        CALL(MPI_Reduce, MPI_Ireduce, from, to, count, type, op, root, comm);
        break;
    case ALLREDUCE:
        CALL(MPI_Allreduce, MPI_Iallreduce, from, to, count, type, op, comm);
        break;
    case SCAN:
        CALL(MPI_Scan, MPI_Iscan, from, to, count, type, op, comm);
        break;
    case EXSCAN:
        CALL(MPI_Exscan, MPI_Iexscan, from, to, count, type, op, comm);
        break;
    case SCATTER_BLOCK:
        CALL(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, from, to, shares->small.counts[0],
             type, op, comm);
        break;
    default:
        CALL_LISTED(MPI_Reduce_scatter, MPI_Ireduce_scatter, SCATTER_ARGUMENTS);
    }
}

/* Uneven shares shrink quadratically, so that some are empty. */
static int share_start(enum kind kind, int count, int rank, int size)
{
    int after = size - rank;
    return kind == SCATTER ? count - count * after * after / (size * size) : count / size * rank;
}

static void run_trial(const struct view *view, enum kind kind, int count, uint64_t dice)
{
    int rank = view->rank, root = root_argument(view, (int)(dice >> 8 & 0xff));
    int unit = view->is_inter ? view->size * view->partners : view->size;
    if (kind == SCATTER_BLOCK)
        count = (count + unit - 1) / unit * unit;
    struct layout shares;
    for (int i = 0; i < view->size; i++)
        shares.large.counts[i] = shares.small.counts[i] =
            share_start(kind, count, i + 1, view->size) - share_start(kind, count, i, view->size);

    int first = kind >= SCATTER_BLOCK ? share_start(kind, count, rank, view->size) : 0;
    int results = kind >= SCATTER_BLOCK ? shares.small.counts[rank] : count;
    int ranks = kind == SCAN ? rank + 1 : kind == EXSCAN ? rank : view->partners;
    if (kind == REDUCE && !is_the_root(view, root))
        ranks = 0;
    bool in_place = dice % 2 && !view->is_inter && (kind != REDUCE || ranks);

    char *from = elements(count), *to = elements(count), *wanted = elements(count);
    for (int i = 0; i < count; i++)
        algebra->make((in_place ? to : from) + i * algebra->extent, seed_of(rank, i));
    memcpy(wanted, to, count * algebra->extent);
    for (int i = 0; ranks && i < results; i++)
        evaluate(wanted + i * algebra->extent, first + i, 0, ranks);

    call(kind, in_place ? MPI_IN_PLACE : from, to, count, &shares, root, view->comm);
    bool is_right = memcmp(to, wanted, (count + 1) * algebra->extent) == 0;
    if (!is_right)
        fprintf(stderr, "kind %d, count %d, extent %zu, form %d, in place %d\n", kind, count,
                algebra->extent, form, in_place);
    CHECK(is_right);
    free(from);
    free(to);
    free(wanted);
}

static void run_trials(const struct view *view, const struct algebra *chosen, int count, int forms)
{
    algebra = chosen;
    for (enum kind kind = 0; kind < KINDS; kind++)
        for (int i = 0; i < forms && !(view->is_inter && (kind == SCAN || kind == EXSCAN)); i++) {
            uint64_t seed = ++trial_number * world_size;
            form = (forms == 1 ? trial_number / KINDS + kind : (uint64_t)i) % FORMS;
            wide = count % 2;
            run_trial(view, kind, count, test_random(&seed));
        }
}

/* No rank may leave before the last has arrived, on the clock that all share. */
static void check_barriers(const struct view *view)
{
    for (int i = 0; i < 4 * FORMS; i++) {
        form = i % FORMS;
        for (double until = MPI_Wtime() + 3e-4;
             world_rank == i % world_size && MPI_Wtime() < until;)
            continue;
        double arrived = MPI_Wtime(), last_arrived;
        CALL_FORM(MPI_Barrier, MPI_Ibarrier, , view->comm);
        double left = MPI_Wtime();
        MPI_Allreduce(&arrived, &last_arrived, 1, MPI_DOUBLE, MPI_MAX, view->comm);
        CHECK(left >= last_arrived);
    }
}

static MPI_Datatype maps_type(int maps, MPI_Aint offset, MPI_Aint extent)
{
    MPI_Datatype placed, type;
    MPI_Type_create_hindexed_block(1, 2 * maps, &offset, MPI_UINT32_T, &placed);
    MPI_Type_create_resized(placed, 0, extent, &type);
    MPI_Type_free(&placed);
    MPI_Type_commit(&type);
    return type;
}

static void check_communicator(struct view view)
{
    MPI_Op op;
    MPI_Op_create(user_function, 0, &op);
    const size_t map = sizeof(struct map), padding = sizeof(struct padded_map);
    struct algebra reals = {MPI_DOUBLE, MPI_SUM, sizeof(double), make_real, add_reals};
    struct algebra located = {MPI_DOUBLE_INT, MPI_MAXLOC, sizeof(struct located), make_located,
                              keep_greater};
    struct algebra maps = {maps_type(1, 0, map), op, map, make_map, compose};
    struct algebra padded = {maps_type(1, offsetof(struct padded_map, map), padding), op, padding,
                             make_padded, compose_padded};
    struct algebra big = {maps_type(BIG_MAPS, 0, BIG_MAPS * map), op, BIG_MAPS * map, make_big,
                          compose_big};

    run_trials(&view, &reals, 0, 1);
    run_trials(&view, &reals, 1, FORMS);
    run_trials(&view, &reals, 6, FORMS);
    run_trials(&view, &reals, 7, 1);
    run_trials(&view, &reals, world_size <= 5 ? 50001 : 2100, 1);
    run_trials(&view, &located, 3, 1);
    run_trials(&view, &located, 600, 1);
    run_trials(&view, &maps, 2, 1);
    run_trials(&view, &maps, 301, 1);
    run_trials(&view, &padded, 1, 1);
    run_trials(&view, &padded, 400, 1);
    run_trials(&view, &big, 2, 1);
    check_barriers(&view);

    MPI_Type_free(&maps.type);
    MPI_Type_free(&padded.type);
    MPI_Type_free(&big.type);
    MPI_Op_free(&op);
    MPI_Comm_free(&view.comm);
    algebra = NULL;
}

int main(void)
{
    test_start();
    check_communicator(view_reversed());
    if (world_size > 1 && !getenv("HEARTH_COLL_ALGORITHM"))
        check_communicator(view_inter());
    return test_finish();
}

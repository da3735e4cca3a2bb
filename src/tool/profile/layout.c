#include "tool/profile/layout.h"

#include "base/memory.h"

#include <stdlib.h>

/* A rank and its place in the layout that was profiled. */
struct sitter {
    int rank;
    int class;               /* ranks change places only within one */
    const struct core *core; /* the first of the seat */
    struct id_set seat;
};

static const struct core *first_core(const struct profile_survey *survey, const struct id_set *seat)
{
    return &survey->cores[id_set_next(seat, -1)];
}

/* How much it costs to cross between two cores. */
static int gap_between(const struct core *a, const struct core *b)
{
    return 4 * (a->package != b->package) + 2 * (a->spot.node != b->spot.node) +
           (a->spot.l3 != b->spot.l3);
}

static bool spans_caches(const struct profile_survey *survey, const struct id_set *cores)
{
    FOR_EACH_ID (core, cores)
        if (gap_between(first_core(survey, cores), &survey->cores[core]))
            return true;
    return false;
}

/* One of `pieces` equal parts, and never nothing. */
static struct id_set piece_of(const struct id_set *cores, int piece, int pieces)
{
    struct id_set part = {0};
    int count = id_set_count(cores), first = piece * count / pieces, position = 0;
    int end = (int)max64(first + 1, (piece + 1) * count / pieces);
    FOR_EACH_ID (core, cores) {
        if (position >= first && position < end)
            id_set_add(&part, core);
        position++;
    }
    return part;
}

static bool ran_before(const struct profile_survey *survey, int a, int b)
{
    const struct spot *at = survey->spots;
    if (at[a].node != at[b].node)
        return at[a].node < at[b].node;
    return at[a].l3 != at[b].l3 ? at[a].l3 < at[b].l3 : a < b;
}

static struct sitter find_seat(const struct profile_survey *survey, int rank)
{
    const struct id_set *allowed = &survey->allowed[rank];
    int sharers = 0, before = 0;
    for (int other = 0; other < survey->traffic.size; other++)
        if (id_set_equals(&survey->allowed[other], allowed)) {
            sharers++;
            before += other != rank && ran_before(survey, other, rank);
        }
    bool is_divided = sharers > 1 && spans_caches(survey, allowed);
    struct sitter sitter = {.rank = rank,
                            .class = is_divided ? 0 : id_set_count(allowed),
                            .seat = is_divided ? piece_of(allowed, before, sharers) : *allowed};
    sitter.core = first_core(survey, &sitter.seat);
    return sitter;
}

static int by_class_and_core(const void *first, const void *second)
{
    const struct sitter *a = first, *b = second;
    if (a->class != b->class)
        return a->class - b->class;
    return a->core != b->core ? (int)(a->core - b->core) : a->rank - b->rank;
}

static int gap_before(const struct sitter *sitter)
{
    return gap_between(sitter[-1].core, sitter->core);
}

/* The widest gap, and of those the one nearest the middle. */
static int seats_in_first_half(const struct sitter *sitters, int count)
{
    int best = 1;
    for (int i = 2; i < count; i++) {
        int wider = gap_before(&sitters[i]) - gap_before(&sitters[best]);
        if (wider > 0 || (wider == 0 && abs(2 * i - count) < abs(2 * best - count)))
            best = i;
    }
    return best;
}

/* Reorders `ranks`, of which each then takes the seat of the sitter at its position. */
static void reorder(const struct graph *graph, const struct sitter *sitters, int *ranks, int count)
{
    if (count < 2)
        return;
    int half = seats_in_first_half(sitters, count);
    partition_in_two(graph, ranks, count, half);
    reorder(graph, sitters, ranks, half);
    reorder(graph, sitters + half, ranks + half, count - half);
}

static struct id_set *seat_all(const struct sitter *sitters, const int *ranks, int size)
{
    struct id_set *seats = memory_zeroed(size, sizeof *seats);
    for (int i = 0; i < size; i++)
        seats[ranks[i]] = sitters[i].seat;
    return seats;
}

static bool is_closer(struct distances a, struct distances b)
{
    if (a.bytes[ACROSS_NODES] != b.bytes[ACROSS_NODES])
        return a.bytes[ACROSS_NODES] < b.bytes[ACROSS_NODES];
    return a.bytes[SAME_NODE] < b.bytes[SAME_NODE];
}

/* The search is a heuristic, so the layout that was profiled competes with it. */
struct id_set *layout_choose(const struct profile_survey *survey)
{
    int size = survey->traffic.size, *ranks = memory_zeroed(size, sizeof *ranks);
    struct sitter *sitters = memory_zeroed(size, sizeof *sitters);
    for (int rank = 0; rank < size; rank++)
        sitters[rank] = find_seat(survey, rank);
    qsort(sitters, size, sizeof *sitters, by_class_and_core);
    for (int i = 0; i < size; i++)
        ranks[i] = sitters[i].rank;
    struct id_set *present = seat_all(sitters, ranks, size);
    for (int first = 0, end = 0; first < size; first = end) {
        while (end < size && sitters[end].class == sitters[first].class)
            end++;
        reorder(&survey->traffic, sitters + first, ranks + first, end - first);
    }
    struct id_set *found = seat_all(sitters, ranks, size);
    bool is_better = is_closer(layout_distances(survey, found), layout_distances(survey, present));
    free(is_better ? present : found);
    free(sitters);
    free(ranks);
    return is_better ? found : present;
}

static struct spot spot_of(const struct profile_survey *survey, const struct id_set *seats,
                           int rank)
{
    return seats ? first_core(survey, &seats[rank])->spot : survey->spots[rank];
}

struct distances layout_distances(const struct profile_survey *survey, const struct id_set *seats)
{
    struct distances distances = {0};
    int size = survey->traffic.size;
    for (int a = 0; a < size; a++)
        for (int b = 0; b < a; b++)
            distances
                .bytes[locality_between(spot_of(survey, seats, a), spot_of(survey, seats, b))] +=
                survey->traffic.weights[a * size + b];
    return distances;
}

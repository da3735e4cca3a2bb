#include "tool/profile/layout.h"

#include "base/memory.h"

#include <stdbool.h>
#include <stdlib.h>

/* How much it costs to cross from the core before this one. */
static int gap_before(const struct core *core)
{
    return 4 * (core[-1].package != core->package) + 2 * (core[-1].spot.node != core->spot.node) +
           (core[-1].spot.l3 != core->spot.l3);
}

/* The widest gap, and of those the one nearest the middle. */
static int cores_in_first_half(const struct core *cores, int count)
{
    int best = 1;
    for (int i = 2; i < count; i++) {
        int wider = gap_before(&cores[i]) - gap_before(&cores[best]);
        if (wider > 0 || (wider == 0 && abs(2 * i - count) < abs(2 * best - count)))
            best = i;
    }
    return best;
}

/* With no graph, the ranks are seated in the order given. */
static void seat_ranks(const struct profile_survey *survey, const struct graph *graph, int *ranks,
                       int count, struct layout_seat range, struct layout_seat *seats)
{
    if (count == 0)
        return;
    int half = range.count > 1 ? cores_in_first_half(survey->cores + range.first, range.count) : 0;
    if (!half || (count == 1 && !gap_before(&survey->cores[range.first + half]))) {
        for (int i = 0; i < count; i++)
            seats[ranks[i]] = range;
        return;
    }
    int first_count = (count * half + range.count / 2) / range.count;
    if (graph)
        partition_in_two(graph, ranks, count, first_count);
    seat_ranks(survey, graph, ranks, first_count, (struct layout_seat){range.first, half}, seats);
    seat_ranks(survey, graph, ranks + first_count, count - first_count,
               (struct layout_seat){range.first + half, range.count - half}, seats);
}

static int compare_by_spot(const void *first, const void *second, void *spots)
{
    int a = *(const int *)first, b = *(const int *)second;
    const struct spot *at = spots;
    if (at[a].node != at[b].node)
        return at[a].node - at[b].node;
    return at[a].l3 != at[b].l3 ? at[a].l3 - at[b].l3 : a - b;
}

static struct layout_seat *seat_all(const struct profile_survey *survey, const struct graph *graph)
{
    int size = survey->traffic.size;
    int *ranks = memory_zeroed(size, sizeof *ranks);
    for (int rank = 0; rank < size; rank++)
        ranks[rank] = rank;
    qsort_r(ranks, size, sizeof *ranks, compare_by_spot, survey->spots);
    struct layout_seat *seats = memory_zeroed(size, sizeof *seats);
    seat_ranks(survey, graph, ranks, size, (struct layout_seat){0, survey->core_count}, seats);
    free(ranks);
    return seats;
}

static bool is_closer(struct distances a, struct distances b)
{
    if (a.bytes[ACROSS_NODES] != b.bytes[ACROSS_NODES])
        return a.bytes[ACROSS_NODES] < b.bytes[ACROSS_NODES];
    return a.bytes[SAME_NODE] < b.bytes[SAME_NODE];
}

/* The search is a heuristic, so the layout that was profiled competes with it. */
struct layout_seat *layout_choose(const struct profile_survey *survey)
{
    struct layout_seat *present = seat_all(survey, NULL),
                       *found = seat_all(survey, &survey->traffic);
    bool is_better = is_closer(layout_distances(survey, found), layout_distances(survey, present));
    free(is_better ? present : found);
    return is_better ? found : present;
}

static struct spot spot_of(const struct profile_survey *survey, const struct layout_seat *seats,
                           int rank)
{
    return seats ? survey->cores[seats[rank].first].spot : survey->spots[rank];
}

struct distances layout_distances(const struct profile_survey *survey,
                                  const struct layout_seat *seats)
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

/* Counts the cache-line transfers on the critical path of the small collectives, on machines that
 * we do not have. The teams and merges are the library's own; docs/collectives.md has the table.
 *
 * All ranks start together. Touching a line that another core wrote or read last takes one unit,
 * however far away that core is. A line serves one core at a time, a core waits for one line at a
 * time, and ties go the worst way. Hardware overlaps more than that, so counts are upper bounds. */
#include "base/memory.h"
#include "coll/hierarchy.h"

#include <stdio.h>
#include <stdlib.h>

enum { L3_CORES = 8, NODE_CORES = 32, PACKAGE_CORES = 128 };
enum { FLAT_MOST_RANKS = 16 }; /* as in coll/select.c */

enum placement { COMPACT, SCATTERED, PLACEMENTS };

struct machine {
    int size;
    struct hierarchy *ranks;
};

/* Scattered ranks are dealt out to the L3s in turn. */
static struct machine build_machine(int size, enum placement placement)
{
    struct place *places = memory_zeroed(size, sizeof *places);
    for (int rank = 0, l3s = size / L3_CORES; rank < size; rank++) {
        int core = placement == COMPACT ? rank : rank % l3s * L3_CORES + rank / l3s;
        places[rank] = (struct place){.l3 = (int16_t)(core / L3_CORES),
                                      .node = (int16_t)(core / NODE_CORES),
                                      .package = (int16_t)(core / PACKAGE_CORES)};
    }
    struct machine machine = {size, memory_zeroed(size, sizeof *machine.ranks)};
    for (int rank = 0; rank < size; rank++)
        hierarchy_build(&machine.ranks[rank], places, size, rank);
    free(places);
    return machine;
}

static void destroy_machine(struct machine machine)
{
    for (int rank = 0; rank < machine.size; rank++)
        hierarchy_destroy(&machine.ranks[rank]);
    free(machine.ranks);
}

/* A flag is written, then read by all the others. */
static int flat_step(int size)
{
    return 1 + (size - 1);
}

/* A flag that several merges use comes only once. */
static int posts_merged(const struct team *team, int size)
{
    bool *touched = memory_zeroed(size, sizeof *touched);
    int count = 0;
    for (int i = 0; i < team->merge_count; i++) {
        count += !touched[team->merges[i].left] + !touched[team->merges[i].right];
        touched[team->merges[i].left] = touched[team->merges[i].right] = true;
    }
    free(touched);
    return count;
}

/* The longest way up a ancestor chain, then the longest way down. On the way up a team's parts each
 * add to its counter. On the way down the carrier writes its result line, and the other parts read
 * it. */
static int tree_meeting(struct machine machine, bool reduces)
{
    int longest_up = 0, longest_down = 0;
    for (int rank = 0; rank < machine.size; rank++) {
        const struct hierarchy *hierarchy = &machine.ranks[rank];
        const struct ancestors *ancestors =
            reduces ? &hierarchy->reduction_ancestors : &hierarchy->ancestors;
        int up = reduces, down = 0;
        for (const struct team *team = ancestors->teams;
             team < ancestors->teams + ancestors->height; team++) {
            up += team->parts + (reduces ? posts_merged(team, machine.size) : 0);
            down += 1 + (team->parts - 1);
        }
        longest_up = (int)max64(longest_up, up);
        longest_down = (int)max64(longest_down, down);
    }
    return longest_up + longest_down;
}

/* Each publish on the way is written, then read by all who are downstream of it. */
static int tree_bcast(struct machine machine)
{
    int *readers = memory_zeroed(machine.size, sizeof *readers), of_root = 0, longest = 0;
    for (int rank = 0; rank < machine.size; rank++) {
        int upstream = machine.ranks[rank].upstream;
        ++*(upstream == UPSTREAM_ROOT ? &of_root : &readers[upstream]);
    }
    for (int rank = 0; rank < machine.size; rank++) {
        int path = 1 + of_root;
        for (int at = machine.ranks[rank].upstream; at != UPSTREAM_ROOT;
             at = machine.ranks[at].upstream)
            path += 1 + readers[at];
        longest = (int)max64(longest, path);
    }
    free(readers);
    return longest;
}

int main(void)
{
    printf(
        "| Ranks | Flat | Barrier | Allreduce | Bcast | Barrier, scattered | Allreduce, scattered "
        "| Bcast, scattered |\n|---|---|---|---|---|---|---|---|\n");
    for (int size = 8; size <= 1024; size *= 2) {
        int flat = flat_step(size);
        printf("| %d | %d |", size, flat);
        for (enum placement placement = 0; placement < PLACEMENTS; placement++) {
            struct machine machine = build_machine(size, placement);
            if (size <= FLAT_MOST_RANKS)
                printf(" %d | %d | %d |", flat, flat, flat);
            else
                printf(" %d | %d | %d |", tree_meeting(machine, false), tree_meeting(machine, true),
                       tree_bcast(machine));
            destroy_machine(machine);
        }
        printf("\n");
    }
    return 0;
}

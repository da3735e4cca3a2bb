#include "coll/hierarchy.h"

#include "base/memory.h"

#include <stdlib.h>

enum level { LEVEL_CORES, LEVEL_L3, LEVEL_NODE, LEVEL_PACKAGE, LEVEL_EVERYONE };

/* Each level also demands those above it, so teams nest even where a cache spans several nodes. */
static bool share(const struct place *a, const struct place *b, enum level level)
{
    return (level > LEVEL_PACKAGE || a->package == b->package) &&
           (level > LEVEL_NODE || a->node == b->node) && (level > LEVEL_L3 || a->l3 == b->l3);
}

/* leaders[r] becomes the lowest rank in r's team. */
static void find_leaders(const struct place *places, int size, enum level level, int *leaders)
{
    struct {
        int leader, members;
    } *domains = memory_zeroed(size, sizeof *domains);
    int domain_count = 0;
    for (int rank = 0; rank < size; rank++) {
        int i = 0;
        while (places && i < domain_count &&
               !share(&places[domains[i].leader], &places[rank], level))
            i++;
        bool is_full = places && level == LEVEL_CORES && domains[i].members == HIERARCHY_FAN_IN;
        if (i == domain_count || is_full) {
            domains[i].leader = rank;
            domains[i].members = 0;
            domain_count += !is_full;
        }
        domains[i].members++;
        leaders[rank] = domains[i].leader;
    }
    free(domains);
}

static bool in_one_team(const int *leaders, int first, int last)
{
    for (int rank = first; rank < last; rank++)
        if (leaders[rank] != leaders[last])
            return false;
    return true;
}

/* Narrow nodes come before the wide ones that use them. */
static int list_merges(const int *leaders, const int *leaders_below, int size, int leader,
                       struct merge *merges)
{
    int count = 0;
    for (int half = 1; half < size; half *= 2)
        for (int first = 0; first + half < size; first += 2 * half) {
            int last = (int)min64(first + 2 * half, size) - 1;
            if (leaders[first] == leader && in_one_team(leaders, first, last) &&
                !in_one_team(leaders_below, first, last))
                merges[count++] = (struct merge){first + half - 1, last};
        }
    return count;
}

void hierarchy_build(struct hierarchy *hierarchy, const struct place *places, int size, int rank)
{
    *hierarchy = (struct hierarchy){.merges = memory_zeroed(size, sizeof(struct merge))};
    struct merge *unused = hierarchy->merges;
    int *leaders = memory_zeroed(size, sizeof(int)), *below = memory_zeroed(size, sizeof(int));
    for (int i = 0; i < size; i++)
        below[i] = i;
    for (enum level level = 0; level <= LEVEL_EVERYONE; level++) {
        find_leaders(places, size, level, leaders);
        struct team team = {.level = level, .leader = leaders[rank], .merges = unused};
        for (int i = 0; i < size; i++)
            team.parts += leaders[i] == team.leader && below[i] == i;
        if (team.parts > 1) {
            team.merge_count = list_merges(leaders, below, size, team.leader, unused);
            unused += team.merge_count;
            hierarchy->teams[hierarchy->team_count++] = team;
        }
        int *spare = below;
        below = leaders;
        leaders = spare;
    }
    free(leaders);
    free(below);
}

void hierarchy_destroy(struct hierarchy *hierarchy)
{
    free(hierarchy->merges);
}

#include "coll/hierarchy.h"

#include "base/memory.h"

#include <stdlib.h>

enum level { LEVEL_CORES, LEVEL_L3, LEVEL_NODE, LEVEL_PACKAGE, LEVEL_EVERYONE };

/* For each level, the leader of every rank's team. Level -1 has each rank on its own. */
struct chart {
    int size;
    int *leaders;
};

static int *leaders_at(const struct chart *chart, int level)
{
    return chart->leaders + (ptrdiff_t)(level + 1) * chart->size;
}

/* Each level also demands those above it, so teams nest even where a cache spans several nodes. */
static bool share(const struct place *a, const struct place *b, enum level level)
{
    return (level > LEVEL_PACKAGE || a->package == b->package) &&
           (level > LEVEL_NODE || a->node == b->node) && (level > LEVEL_L3 || a->l3 == b->l3);
}

/* The search starts at the previous rank's team, so it ends at once for placements that are
 * compact or go round in turn. */
static void find_leaders(const struct place *places, int size, enum level level, int *leaders)
{
    struct {
        int leader, members;
    } *teams = memory_zeroed(size, sizeof *teams);
    for (int rank = 0, count = 0, i = 0; rank < size; rank++) {
        int tried = 0;
        for (; tried < count && !share(&places[teams[i].leader], &places[rank], level); tried++)
            i = i + 1 < count ? i + 1 : 0;
        if (tried == count)
            i = count++;
        if (teams[i].members == 0 ||
            (level == LEVEL_CORES && teams[i].members % HIERARCHY_FAN_IN == 0))
            teams[i].leader = rank;
        teams[i].members++;
        leaders[rank] = teams[i].leader;
    }
    free(teams);
}

/* Rank 0 leads everyone, until the chart is drawn. */
static struct chart create_chart(int size)
{
    struct chart chart = {size, memory_zeroed((size_t)(HIERARCHY_LEVELS + 1) * size, sizeof(int))};
    for (int rank = 0; rank < size; rank++)
        leaders_at(&chart, -1)[rank] = rank;
    return chart;
}

static void draw_by_place(struct chart *chart, const struct place *places)
{
    for (enum level level = 0; level < LEVEL_EVERYONE; level++)
        find_leaders(places, chart->size, level, leaders_at(chart, level));
}

static void draw_by_rank(struct chart *chart, int fan_in)
{
    int width = fan_in;
    for (enum level level = 0; level < LEVEL_EVERYONE; level++, width *= fan_in)
        for (int rank = 0; rank < chart->size; rank++)
            leaders_at(chart, level)[rank] = rank - rank % width;
}

/* The smallest power of two for which there are enough levels. It leaves the fewest merges to the
 * last rank to arrive, for which all cores are waiting. */
static int least_fan_in(int size)
{
    return 1 << max64(1, (ceil_log2(size) + HIERARCHY_LEVELS - 1) / HIERARCHY_LEVELS);
}

/* Whether teams are, on average, broken into more than two runs of consecutive ranks. */
static bool is_scattered(const struct chart *chart)
{
    for (enum level level = 0; level < LEVEL_EVERYONE; level++) {
        const int *leaders = leaders_at(chart, level);
        int teams = 1, runs = 1;
        for (int rank = 1; rank < chart->size; rank++) {
            teams += leaders[rank] == rank;
            runs += leaders[rank] != leaders[rank - 1];
        }
        if (runs > 2 * teams)
            return true;
    }
    return false;
}

static bool in_one_team(const int *leaders, int first, int last)
{
    for (int rank = first; rank < last; rank++)
        if (leaders[rank] != leaders[last])
            return false;
    return true;
}

/* Narrow nodes come before the wide ones that use them. */
static void list_merges(struct team *team, const struct chart *chart)
{
    const int *leaders = leaders_at(chart, team->level),
              *below = leaders_at(chart, team->level - 1);
    struct merge *merges = memory_zeroed(team->size, sizeof *merges);
    for (int half = 1; half < team->size; half *= 2)
        for (int first = 0; first + half < chart->size; first += 2 * half) {
            int last = (int)min64(first + 2 * half, chart->size) - 1;
            if (leaders[first] == team->leader && !in_one_team(below, first, last) &&
                in_one_team(leaders, first, last))
                merges[team->merge_count++] = (struct merge){first + half - 1, last};
        }
    if (team->merge_count > 0)
        team->merges = memory_copy(merges, team->merge_count * sizeof *merges);
    free(merges);
}

static struct ancestors ancestors_of(const struct chart *chart, int rank)
{
    struct ancestors ancestors = {0};
    for (int level = 0; level < HIERARCHY_LEVELS; level++) {
        const int *leaders = leaders_at(chart, level), *below = leaders_at(chart, level - 1);
        struct team team = {.level = level, .leader = leaders[rank]};
        for (int i = 0; i < chart->size; i++) {
            if (leaders[i] != team.leader)
                continue;
            team.size++;
            team.index += i < rank;
            team.parts += below[i] == i;
        }
        if (team.parts > 1)
            ancestors.teams[ancestors.height++] = team;
    }
    return ancestors;
}

static void find_domains(struct hierarchy *hierarchy, const struct chart *chart, int rank)
{
    const int *leaders = leaders_at(chart, LEVEL_L3);
    int *numbers = hierarchy->domain_numbers = memory_zeroed(chart->size, sizeof *numbers);
    for (int i = 0; i < chart->size; i++)
        numbers[i] = leaders[i] == i ? hierarchy->domain_count++ : numbers[leaders[i]];
    struct domain *domains = hierarchy->domains =
        memory_zeroed(hierarchy->domain_count, sizeof *domains);
    for (int i = 0; i < chart->size; i++)
        domains[numbers[i]].size++;
    int *members = hierarchy->ranks_by_domain = memory_zeroed(chart->size, sizeof *members);
    for (int i = 0, start = 0; i < hierarchy->domain_count; i++) {
        hierarchy->largest_domain = (int)max64(hierarchy->largest_domain, domains[i].size);
        domains[i].members = members + start;
        start += domains[i].size;
        domains[i].size = 0;
    }
    for (int i = 0; i < chart->size; i++) {
        struct domain *domain = &domains[numbers[i]];
        if (i == rank)
            hierarchy->index_in_domain = domain->size;
        members[domain->members - members + domain->size++] = i;
    }
    hierarchy->domain = domains[numbers[rank]];
    hierarchy->is_spread =
        hierarchy->domain_count > 1 && chart->size >= 2 * hierarchy->domain_count;
}

static struct domain domain_in_turn(const struct hierarchy *hierarchy, int rank, int turn)
{
    return hierarchy->domains[(hierarchy->domain_numbers[rank] + turn) % hierarchy->domain_count];
}

static void find_orders(struct hierarchy *hierarchy, int size, int rank)
{
    int *read = hierarchy->reading_order = memory_zeroed(size, sizeof *read);
    int *gathered = hierarchy->gathering_order = memory_zeroed(size, sizeof *gathered);
    int index = hierarchy->index_in_domain;
    for (int turn = 0; turn < hierarchy->domain_count; turn++) {
        struct domain domain = domain_in_turn(hierarchy, rank, turn);
        struct domain ahead = domain_in_turn(hierarchy, rank, turn + 1);
        for (int i = 0; i < domain.size; i++) {
            if (domain.members[i] != rank)
                *gathered++ = domain.members[i];
            if (i > 0)
                *read++ = domain.members[(index + i) % domain.size];
            if (i == index % domain.size && turn + 1 < hierarchy->domain_count)
                *read++ = ahead.members[index % ahead.size];
        }
    }
}

static void find_upstream(struct hierarchy *hierarchy, int rank)
{
    const struct ancestors *ancestors = &hierarchy->ancestors;
    int led = 0;
    while (led < ancestors->height - 1 && ancestors->teams[led].leader == rank)
        led++;
    hierarchy->has_downstream = led > 0;
    hierarchy->upstream =
        led < ancestors->height - 1 ? ancestors->teams[led].leader : UPSTREAM_ROOT;
}

void hierarchy_build(struct hierarchy *hierarchy, const struct place *places, int size, int rank)
{
    *hierarchy = (struct hierarchy){0};
    struct chart chart = create_chart(size);
    if (places)
        draw_by_place(&chart, places);
    find_domains(hierarchy, &chart, rank);
    find_orders(hierarchy, size, rank);
    /* One large L3, or ranks that are not bound, would make the largest team too wide. */
    if (places && hierarchy->domain_count == 1)
        draw_by_rank(&chart, HIERARCHY_FAN_IN);
    hierarchy->ancestors = hierarchy->reduction_ancestors = ancestors_of(&chart, rank);
    find_upstream(hierarchy, rank);

    if (!places || is_scattered(&chart)) {
        draw_by_rank(&chart, places ? HIERARCHY_FAN_IN : least_fan_in(size));
        hierarchy->reduction_ancestors = ancestors_of(&chart, rank);
    }
    for (int i = 0; i < hierarchy->reduction_ancestors.height; i++)
        list_merges(&hierarchy->reduction_ancestors.teams[i], &chart);
    free(chart.leaders);
}

void hierarchy_destroy(struct hierarchy *hierarchy)
{
    for (int i = 0; i < hierarchy->reduction_ancestors.height; i++)
        free(hierarchy->reduction_ancestors.teams[i].merges);
    free(hierarchy->reading_order);
    free(hierarchy->gathering_order);
    free(hierarchy->ranks_by_domain);
    free(hierarchy->domain_numbers);
    free(hierarchy->domains);
}

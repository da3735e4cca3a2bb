#include "team.h"

#include "pending.h"

#include <stdlib.h>

enum { MOST_TEAMS = 7, BUSY_RANKS = 3 };

/* The lasting teams come first. Their communicators belong to program.c. */
static _Thread_local struct team *teams[MOST_TEAMS + 1];
static _Thread_local size_t team_count, lasting_count;

static struct team *team_new(void)
{
    struct team *team = allocate(1, sizeof *team);
    *team = (struct team){MPI_COMM_NULL, 0, -1, .members = allocate(world_size, sizeof(int))};
    return team;
}

static void enrol(struct team *team, int member)
{
    if (member == world_rank)
        team->rank = team->size;
    team->members[team->size++] = member;
}

static void add_lasting(MPI_Comm comm, bool is_shared)
{
    struct team *team = teams[team_count++] = team_new();
    for (int member = 0; member < world_size; member++)
        enrol(team, member);
    team->comm = comm;
    team->is_shared = is_shared;
    lasting_count = team_count;
}

void teams_start(void)
{
    add_lasting(strand.base, false);
    if (strand.shared != MPI_COMM_NULL)
        add_lasting(strand.shared, true);
}

/* Its operations may still be pending, which MPI allows. */
static void remove_team(size_t index)
{
    struct team *team = teams[index];
    team_settle(team);
    if (index >= lasting_count && team->rank >= 0)
        MPI_Comm_free(&team->comm);
    free(team->members);
    free(team);
    teams[index] = teams[--team_count];
}

void teams_finish(void)
{
    while (team_count)
        remove_team(team_count - 1);
}

struct team *team_draw(void)
{
    return teams[below(PLAN, team_count)];
}

struct team *team_draw_unshared(void)
{
    struct team *team = team_draw();
    return team->is_shared ? teams[0] : team;
}

int team_draw_rank(const struct team *team)
{
    return (int)below(PLAN, one_in(PLAN, 2) ? smaller(team->size, BUSY_RANKS) : (size_t)team->size);
}

int pass_note(int from, int to, int word)
{
    enum { TAG_NOTE = 0 };
    if (from != to && world_rank == from)
        MPI_Send(&word, 1, MPI_INT, to, TAG_NOTE, strand.aside);
    if (from != to && world_rank == to)
        MPI_Recv(&word, 1, MPI_INT, from, TAG_NOTE, strand.aside, MPI_STATUS_IGNORE);
    return word;
}

static MPI_Group group_of(const struct team *team)
{
    MPI_Group world, group;
    MPI_Comm_group(strand.aside, &world);
    MPI_Group_incl(world, team->size, team->members, &group);
    MPI_Group_free(&world);
    return group;
}

static void check_members(const struct team *team)
{
    expect_equal(strand.label, "whether the communicator is null", team->comm == MPI_COMM_NULL,
                 team->rank < 0);
    if (team->rank < 0)
        return;
    MPI_Group wanted = group_of(team), seen;
    int rank, comparison;
    MPI_Comm_group(team->comm, &seen);
    MPI_Comm_rank(team->comm, &rank);
    MPI_Group_compare(seen, wanted, &comparison);
    expect_equal(strand.label, "the new rank", rank, team->rank);
    expect_equal(strand.label, "the comparison of groups", comparison, MPI_IDENT);
    MPI_Group_free(&seen);
    MPI_Group_free(&wanted);
    strand.tally.operations++;
}

static void duplicate(const struct team *parent, struct team *team)
{
    size_t way = below(PLAN, 4);
    for (int i = 0; i < parent->size; i++)
        enrol(team, parent->members[i]);
    if (parent->rank < 0)
        return;
    MPI_Request request = MPI_REQUEST_NULL;
    if (way == 0)
        MPI_Comm_dup(parent->comm, &team->comm);
    else if (way == 1)
        MPI_Comm_idup(parent->comm, &team->comm, &request);
    else if (way == 2)
        MPI_Comm_split_type(parent->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &team->comm);
    else
        MPI_Cart_create(parent->comm, 1, &parent->size, (int[]){true}, false, &team->comm);
    request_complete(&request, MPI_STATUS_IGNORE);
}

/* At least one of the parent's members, shuffled. */
static void enrol_some(const struct team *parent, struct team *team)
{
    int *left = allocate(parent->size, sizeof *left), left_count = parent->size;
    for (int i = 0; i < parent->size; i++)
        left[i] = parent->members[i];
    for (size_t size = one_in(PLAN, 3) ? (size_t)parent->size : between(PLAN, 1, parent->size);
         size; size--) {
        size_t chosen = below(PLAN, left_count);
        enrol(team, left[chosen]);
        left[chosen] = left[--left_count];
    }
    free(left);
}

static void split(const struct team *parent, struct team *team)
{
    enrol_some(parent, team);
    if (parent->rank < 0)
        return;
    int colour = team->rank >= 0 ? 7 : one_in(OWN, 2) ? 3 : MPI_UNDEFINED;
    MPI_Comm_split(parent->comm, colour, team->rank, &team->comm);
    if (colour == 3)
        MPI_Comm_free(&team->comm);
}

static void create(const struct team *parent, struct team *team)
{
    enrol_some(parent, team);
    bool by_members_alone = one_in(PLAN, 2);
    MPI_Group group = group_of(team);
    if (by_members_alone && team->rank >= 0)
        MPI_Comm_create_group(parent->comm, group, 1, &team->comm);
    else if (!by_members_alone && parent->rank >= 0)
        MPI_Comm_create(parent->comm, group, &team->comm);
    MPI_Group_free(&group);
}

/* Cuts the parent in two, and merges the parts with the upper one first. */
static void cut_and_merge(const struct team *parent, struct team *team)
{
    int cut = (int)below(PLAN, parent->size);
    if (cut == 0) {
        duplicate(parent, team);
        return;
    }
    for (int i = 0; i < parent->size; i++)
        enrol(team, parent->members[(cut + i) % parent->size]);
    if (parent->rank < 0)
        return;
    bool is_lower = parent->rank < cut;
    MPI_Comm part, both;
    MPI_Comm_split(parent->comm, is_lower, 0, &part);
    MPI_Intercomm_create(part, 0, strand.aside, parent->members[is_lower ? cut : 0], 2, &both);
    MPI_Intercomm_merge(both, is_lower, &team->comm);
    MPI_Comm_free(&both);
    MPI_Comm_free(&part);
}

void step_new_team(void)
{
    static void (*const ways[])(const struct team *, struct team *) = {
        duplicate, duplicate, split, split, create, cut_and_merge};
    struct team *parent = team_draw_unshared(), *team = team_new();
    PICK(PLAN, ways)(parent, team);
    check_members(team);
    teams[team_count++] = team;
    if (team_count > MOST_TEAMS || one_in(PLAN, 3))
        remove_team(between(PLAN, lasting_count, team_count - 1));
}

#include "collective.h"

struct collective collective_draw(void)
{
    struct collective collective = {.team = team_draw_unshared()};
    collective.form = below(PLAN, FORMS);
    /* A long series lets a root run ahead until its slots are full. */
    collective.rounds = one_in(PLAN, 2) ? 1 : between(PLAN, 2, one_in(PLAN, 6) ? 24 : 4);
    collective.root = (int)below(PLAN, collective.team->size);
    collective.in_place = one_in(PLAN, 4);
    collective.key = roll(PLAN);
    return collective;
}

static void start_round(struct collective *collective, size_t round)
{
    if (collective->load)
        collective->load(collective, mix(collective->key, round));
    if (collective->form != PERSISTENT || round == 1)
        collective->call(collective);
    if (collective->form == PERSISTENT)
        MPI_Start(&collective->pending->request);
}

void collective_run(struct collective *collective)
{
    struct pending *pending = collective->pending;
    pending->is_persistent = collective->form == PERSISTENT;
    for (size_t round = 1; round < collective->rounds; round++) {
        start_round(collective, round);
        if (collective->form != BLOCKING)
            request_complete(&pending->request, MPI_STATUS_IGNORE);
        pending_check(pending, MPI_STATUS_IGNORE);
    }
    start_round(collective, collective->rounds);
    if (collective->form == BLOCKING)
        pending_retire(pending, MPI_STATUS_IGNORE);
    else
        pending_keep(pending, READY);
}

static void call_barrier(struct collective *collective)
{
    MPI_Comm comm = collective->team->comm;
    if (collective->form == BLOCKING)
        MPI_Barrier(comm);
    else if (collective->form == NONBLOCKING)
        MPI_Ibarrier(comm, &collective->pending->request);
    else
        MPI_Barrier_init(comm, MPI_INFO_NULL, &collective->pending->request);
}

/* The root enters only after a witness has seen that its own barrier is not complete. */
static void check_barrier_holds(struct collective *collective, int witness)
{
    const struct team *team = collective->team;
    struct pending *pending = collective->pending;
    pending->is_persistent = false;
    collective->form = NONBLOCKING;
    if (team->rank != collective->root)
        call_barrier(collective);
    pass_note(team->members[collective->root], team->members[witness], 0);
    if (team->rank == witness) {
        int done;
        MPI_Test(&pending->request, &done, MPI_STATUS_IGNORE);
        expect_equal(strand.label, "whether it completed before all had entered", done, false);
    }
    pass_note(team->members[witness], team->members[collective->root], 0);
    if (team->rank == collective->root)
        call_barrier(collective);
    pending_keep(pending, READY);
}

void step_barrier(void)
{
    struct collective collective = collective_draw();
    int witness = team_draw_rank(collective.team);
    bool is_watched = one_in(PLAN, 3) && witness != collective.root;
    if (collective.team->rank < 0)
        return;
    collective.pending = pending_new(NULL, NULL);
    collective.call = call_barrier;
    if (is_watched)
        check_barrier_holds(&collective, witness);
    else
        collective_run(&collective);
}

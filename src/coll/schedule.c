#include "coll/schedule.h"

#include "base/memory.h"
#include "coll/run.h"

#include <stdlib.h>

enum action_kind {
    ACTION_SEND,
    ACTION_RELAY,
    ACTION_RECEIVE,
    ACTION_WAIT,
    ACTION_COPY,
    ACTION_COMBINE,
    ACTION_FOLD,
};

struct action {
    enum action_kind kind;
    int rank;
    struct comm *comm;
    struct payload data, from;
    struct request *request;
};

struct scratch {
    struct scratch *next;
    max_align_t memory[];
};

enum { FIRST_ROOM = 8 };

static void add(struct coll_run *run, struct action action)
{
    struct schedule *schedule = &run->schedule;
    if (schedule->count == schedule->room) {
        schedule->room = schedule->room ? 2 * schedule->room : FIRST_ROOM;
        schedule->actions = memory_resize(schedule->actions, schedule->room, sizeof action);
    }
    schedule->actions[schedule->count++] = action;
}

void schedule_send(struct coll_run *run, struct comm *comm, int rank, struct payload data)
{
    add(run, (struct action){.kind = ACTION_SEND, .rank = rank, .comm = comm, .data = data});
}

void schedule_receive(struct coll_run *run, struct comm *comm, int rank, struct payload data)
{
    add(run, (struct action){.kind = ACTION_RECEIVE, .rank = rank, .comm = comm, .data = data});
}

void schedule_relay(struct coll_run *run, struct comm *comm, int rank, struct payload data)
{
    add(run, (struct action){.kind = ACTION_RELAY, .rank = rank, .comm = comm, .data = data});
}

void schedule_wait(struct coll_run *run)
{
    add(run, (struct action){.kind = ACTION_WAIT});
}

void schedule_copy(struct coll_run *run, struct payload to, struct payload from)
{
    add(run, (struct action){.kind = ACTION_COPY, .data = to, .from = from});
}

void schedule_combine(struct coll_run *run, const void *left, void *inout)
{
    add(run,
        (struct action){.kind = ACTION_COMBINE, .data.base = inout, .from.base = (void *)left});
}

void schedule_fold(struct coll_run *run, struct payload result, const char **leaves)
{
    add(run, (struct action){.kind = ACTION_FOLD, .data = result, .from.base = leaves});
}

char *schedule_scratch(struct coll_run *run, int64_t bytes)
{
    struct scratch *scratch = malloc(sizeof *scratch + bytes);
    if (!scratch) {
        run->schedule.lacks_memory = true;
        return NULL;
    }
    scratch->next = run->schedule.scratch;
    run->schedule.scratch = scratch;
    return (char *)scratch->memory;
}

/* On slots, the call has chosen which blocks go by message. */
static enum send_mode send_mode_of(const struct coll_run *run, const struct action *action)
{
    if (!collective_has_busy_root(run->call) || action->data.type ||
        action->data.bytes <= (run->slots ? BUSY_ROOT_LEAST_BYTES : settings.eager_limit))
        return SEND_STANDARD;
    return collective_is_all_to_one(run->call) ? SEND_TO_BUSY_RECEIVER : SEND_FROM_BUSY_SENDER;
}

static void begin_action(struct coll_run *run, struct action *action)
{
    int tag = action->comm == run->comm ? run->tag : run->tag | TAG_OWN_SIDE;
    struct route route = {action->comm, action->rank, tag, TRAFFIC_COLLECTIVE};
    if (action->kind == ACTION_RELAY)
        action->data.bytes = min64(action->data.bytes, run->schedule.received);
    switch (action->kind) {
    case ACTION_SEND:
    case ACTION_RELAY:
        action->request = p2p_start_send(&action->data, &route, send_mode_of(run, action));
        break;
    case ACTION_RECEIVE:
        action->request = p2p_start_receive(&action->data, &route);
        break;
    case ACTION_COPY:
        if (!payload_copy(&action->data, &action->from))
            run_fail(run, MPI_ERR_TRUNCATE, run->comm->rank);
        break;
    case ACTION_COMBINE:
        if (!run->error) /* or else the operands may be undefined */
            reduction_combine(&run->reduction, action->data.base, action->from.base,
                              action->data.base, run->call->count);
        break;
    case ACTION_FOLD:
        if (!run->error)
            reduction_fold(&run->reduction, action->data.base, action->from.base, run->comm->size,
                           action->data.bytes / run->reduction.element);
        break;
    case ACTION_WAIT:
        break;
    }
}

/* After an error the schedule still runs to its end, so that no partner is left waiting. */
static void end_transfer(struct coll_run *run, struct action *action)
{
    struct outcome outcome;
    int error = request_finish(&action->request, &outcome);
    if (action->kind == ACTION_RECEIVE)
        run->schedule.received = outcome.bytes;
    if (!error && action->kind == ACTION_RECEIVE && collective_reduces(run->call) &&
        outcome.bytes != action->data.bytes)
        error = MPI_ERR_TRUNCATE;
    if (unlikely(error))
        run_fail(run, error, action->rank);
}

static bool end_begun_actions(struct coll_run *run)
{
    struct schedule *schedule = &run->schedule;
    for (; schedule->ended < schedule->begun; schedule->ended++) {
        struct action *action = &schedule->actions[schedule->ended];
        if (!action->request)
            continue;
        if (!request_is_complete(action->request)) {
            run->awaited = action->comm == run->comm ? action->rank : MPI_ANY_SOURCE;
            return false;
        }
        end_transfer(run, action);
        run->moved = true;
    }
    return true;
}

/* Returns false at a wait that is not over. */
static bool begin_actions(struct coll_run *run)
{
    struct schedule *schedule = &run->schedule;
    for (; schedule->begun < schedule->count; schedule->begun++) {
        struct action *action = &schedule->actions[schedule->begun];
        if (action->kind == ACTION_WAIT && !end_begun_actions(run))
            return false;
        begin_action(run, action);
        run->moved = true;
    }
    return true;
}

void schedule_begin(struct coll_run *run)
{
    begin_actions(run);
}

void schedule_cancel(struct coll_run *run, int action)
{
    request_cancel(run->schedule.actions[action].request);
}

bool schedule_advance(struct coll_run *run)
{
    struct schedule *schedule = &run->schedule;
    if (unlikely(schedule->lacks_memory))
        run_fail(run, MPI_ERR_NO_MEM, MPI_ANY_SOURCE);
    else if (!begin_actions(run) || !end_begun_actions(run))
        return false;
    if (schedule->may_be_kept && !schedule->scratch && !schedule->lacks_memory)
        run->sequence->kept_schedule = (struct schedule){
            .actions = schedule->actions, .count = schedule->count, .may_be_kept = true};
    else
        free(schedule->actions);
    for (struct scratch *next; schedule->scratch; schedule->scratch = next) {
        next = schedule->scratch->next;
        free(schedule->scratch);
    }
    *schedule = (struct schedule){0};
    return true;
}

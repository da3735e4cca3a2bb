#include "api/traffic.h"

#include "api/call.h"
#include "base/cleanup.h"
#include "base/fork.h"
#include "base/memory.h"
#include "coll/collective.h"
#include "observe/profile.h"
#include "rma/win.h"

#include <stdlib.h>

enum { IN_ANOTHER_JOB = -1 };

struct movement {
    int rank; /* in the job */
    bool fetches;
    int64_t bytes;
};

struct traffic_plan {
    const struct request_class *class; /* a request of another class has only inherited the index */
    int count;
    struct movement *movements;
};

/* By the index of the request. */
FORK_SAFE_MUTEX(plans_lock);
static struct traffic_plan *plans;
static size_t plan_count;

static void add_to_flow(struct flow *flow, int64_t bytes)
{
    tally_add(&flow->messages, 1);
    tally_add(&flow->bytes, bytes);
}

static void count_movement(struct movement movement)
{
    struct rank_profile *profile = profile_own();
    if (!profile)
        return;
    add_to_flow(&profile->by_size[profile_size_class(movement.bytes)], movement.bytes);
    if (movement.rank == IN_ANOTHER_JOB || !profile_has_pairs(own_job))
        return;
    struct pair_tally *pair = &profile->pairs[movement.rank];
    add_to_flow(movement.fetches ? &pair->fetched : &pair->sent, movement.bytes);
}

static void note(const struct comm *comm, int rank, int64_t bytes, bool fetches)
{
    if (!comm || rank < 0 || rank >= comm->peer_count || bytes < 0)
        return;
    const struct peer *peer = comm->peers[rank];
    struct movement movement = {peer->job == own_job ? peer_rank_in_job(peer) : IN_ANOTHER_JOB,
                                fetches, bytes};
    struct traffic_plan *plan = thread_self()->traffic_plan;
    if (!plan) {
        count_movement(movement);
        return;
    }
    plan->movements = memory_resize(plan->movements, plan->count + 1, sizeof movement);
    plan->movements[plan->count++] = movement;
}

/* Negative if they are not valid. */
static int64_t bytes_of(int64_t count, MPI_Datatype handle)
{
    const struct datatype *type = handle_object(handle, OBJECT_DATATYPE);
    int64_t bytes;
    return !type || __builtin_mul_overflow(count, type->size, &bytes) ? -1 : bytes;
}

void traffic_note_send(MPI_Comm comm, int rank, int64_t count, MPI_Datatype type)
{
    note(handle_object(comm, OBJECT_COMM), rank, bytes_of(count, type), false);
}

void traffic_note_partitions(MPI_Comm comm, int rank, int partitions, int64_t count,
                             MPI_Datatype type)
{
    if (!__builtin_mul_overflow(count, partitions, &count))
        traffic_note_send(comm, rank, count, type);
}

void traffic_note_access(MPI_Win win, int rank, int64_t count, MPI_Datatype type, bool fetches)
{
    const struct win *window = handle_object(win, OBJECT_WIN);
    if (window)
        note(window->comm, rank, bytes_of(count, type), fetches);
}

static void note_block(const struct collective *call, int rank, int block)
{
    int64_t bytes = block_at(&call->send, block).bytes;
    if (bytes > 0 && (rank != call->comm->rank || comm_is_inter(call->comm)))
        note(call->comm, rank, bytes, false);
}

void traffic_note_collective(const struct collective *call)
{
    if (call->kind == COLL_NEIGHBOURS) {
        for (int i = 0; i < call->destination_count; i++)
            note_block(call, call->destinations[i], i);
    } else if (call->kind != COLL_BARRIER && !collective_reduces(call)) {
        struct rank_range to = collective_destinations(call);
        for (int rank = to.first; rank < to.first + to.count; rank++)
            note_block(call, rank, rank);
    }
}

static void free_plans(void)
{
    for (size_t i = 0; i < plan_count; i++)
        free(plans[i].movements);
    free(plans);
    plans = NULL;
    plan_count = 0;
}

static void keep_plan(struct traffic_plan plan, size_t index)
{
    cleanup_add(free_plans);
    pthread_mutex_lock(&plans_lock);
    if (index >= plan_count) {
        plans = memory_resize(plans, 2 * index + 1, sizeof *plans);
        while (plan_count <= 2 * index)
            plans[plan_count++] = (struct traffic_plan){0};
    }
    free(plans[index].movements);
    plans[index] = plan;
    pthread_mutex_unlock(&plans_lock);
}

void traffic_begin_plan(void)
{
    struct thread *self = thread_self();
    if (!self->traffic_plan)
        self->traffic_plan = memory_zeroed(1, sizeof *self->traffic_plan);
}

void traffic_end_plan(const MPI_Request *request)
{
    struct thread *self = thread_self();
    struct traffic_plan *plan = self->traffic_plan;
    const struct request *made = request ? handle_object(*request, OBJECT_REQUEST) : NULL;
    if (plan && made) {
        plan->class = made->class;
        keep_plan(*plan, made->object.index);
    } else if (plan) {
        free(plan->movements);
    }
    free(plan);
    self->traffic_plan = NULL;
}

void traffic_note_starts(int count, const MPI_Request *requests)
{
    pthread_mutex_lock(&plans_lock);
    for (int i = 0; requests && i < count; i++) {
        const struct request *request = handle_object(requests[i], OBJECT_REQUEST);
        if (!request || request->object.index >= plan_count)
            continue;
        const struct traffic_plan *plan = &plans[request->object.index];
        for (int j = 0; plan->class == request->class && j < plan->count; j++)
            count_movement(plan->movements[j]);
    }
    pthread_mutex_unlock(&plans_lock);
}

/* Duplicating a communicator: its groups are shared, and one member broadcasts new contexts. */
#include "base/memory.h"
#include "coll/coll.h"
#include "comm/create.h"
#include "comm/setup.h"
#include "comm/topology.h"
#include "object/attribute.h"
#include "p2p/progress.h"

#include <stdlib.h>

struct contexts {
    uint64_t main, local; /* only an intercommunicator uses the second */
};

/* An agreement on contexts that is under way. In an intercommunicator, rank 0 of the first group
 * tells the other group and its own, so there are two broadcasts. */
struct agreement {
    struct task task;
    struct contexts contexts;
    struct request *broadcasts[2]; /* NULL once finished */
    struct comm *duplicate;
    struct request *request; /* the program's */
};

static void agreement_start(struct agreement *agreement, struct comm *comm)
{
    bool is_inter = comm_is_inter(comm);
    bool is_first = !is_inter || group_goes_first(comm->group, comm->remote);
    struct contexts *contexts = &agreement->contexts;
    if (is_first && comm->rank == 0)
        *contexts = (struct contexts){context_new(), is_inter ? context_new() : 0};
    int root = !is_inter || !is_first ? 0 : comm->rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
    agreement->broadcasts[0] = coll_start_bcast(comm, contexts, sizeof *contexts, root);
    if (is_inter && is_first)
        agreement->broadcasts[1] =
            coll_start_bcast(comm->local_comm, contexts, sizeof *contexts, 0);
}

static struct comm *create_like(const struct comm *comm, struct contexts contexts)
{
    if (comm_is_inter(comm))
        return comm_create_inter(comm->group, comm->remote, contexts.main, contexts.local);
    return comm_create(comm->group, contexts.main);
}

static int agree(struct comm *comm, struct contexts *contexts)
{
    if (likely(!comm_is_inter(comm))) {
        if (comm->rank == 0)
            contexts->main = context_new();
        return coll_bcast(comm, &contexts->main, sizeof contexts->main, 0);
    }
    struct agreement agreement = {0};
    agreement_start(&agreement, comm);
    int error = request_await(agreement.broadcasts[0], NULL);
    if (agreement.broadcasts[1])
        TRY(request_await(agreement.broadcasts[1], NULL));
    *contexts = agreement.contexts;
    return error;
}

int comm_duplicate_bare(struct comm *comm, struct comm **duplicate)
{
    struct contexts contexts = {0};
    TRY(agree(comm, &contexts));
    *duplicate = create_like(comm, contexts);
    return MPI_SUCCESS;
}

/* Frees the duplicate if a copy callback fails. */
static int copy_extras(struct comm *comm, struct comm **duplicate)
{
    struct comm *copy = comm_adopt(*duplicate, comm);
    topology_share(copy, comm);
    int error = comm->attributes
                    ? attributes_copy(&comm->object, &comm->attributes, &copy->attributes)
                    : MPI_SUCCESS;
    if (error) {
        attributes_delete_all(&copy->object, &copy->attributes);
        comm_release(copy);
        *duplicate = NULL;
    }
    return error;
}

int comm_duplicate(struct comm *comm, struct comm **duplicate)
{
    TRY(comm_duplicate_bare(comm, duplicate));
    return copy_extras(comm, duplicate);
}

static enum task_result agreement_advance(struct task *task)
{
    struct agreement *agreement = CONTAINER_OF(task, struct agreement, task);
    for (size_t i = 0; i < LENGTH_OF(agreement->broadcasts); i++) {
        if (!agreement->broadcasts[i])
            continue;
        if (!request_is_complete(agreement->broadcasts[i]))
            return TASK_IDLE;
        int error = request_finish(&agreement->broadcasts[i], NULL);
        if (error)
            agreement->request->outcome.error = error;
    }
    struct comm *duplicate = agreement->duplicate;
    duplicate->context = agreement->contexts.main;
    if (comm_is_inter(duplicate))
        duplicate->local_comm->context = agreement->contexts.local;
    request_complete(agreement->request);
    return TASK_FINISHED;
}

static int agreement_destroy(struct request *request)
{
    struct agreement *agreement = request->state;
    comm_release(agreement->duplicate);
    free(agreement);
    return MPI_SUCCESS;
}

static const struct request_class duplication = {.destroy = agreement_destroy};

/* The duplicate exists at once, and gets its context when the request completes. */
int comm_start_duplicate(struct comm *comm, struct comm **duplicate, struct request **request)
{
    struct agreement *agreement = memory_zeroed(1, sizeof *agreement);
    *duplicate = create_like(comm, agreement->contexts);
    *request = request_create(&duplication, &comm->object);
    (*request)->state = agreement;
    agreement->task.advance = agreement_advance;
    agreement->duplicate = comm_retain(*duplicate);
    agreement->request = *request;
    agreement_start(agreement, comm);
    progress_add_task(&agreement->task);

    int error = copy_extras(comm, duplicate);
    if (error) {
        request_free(*request);
        *request = NULL;
    }
    return error;
}

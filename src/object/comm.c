#include "object/comm.h"

#include "base/fork.h"
#include "base/memory.h"
#include "object/attribute.h"
#include "object/errhandler.h"
#include "object/info.h"

#include <stdlib.h>
#include <string.h>

READ_MOSTLY struct comm comm_world;
struct comm comm_self;

static atomic_bool uses_all_lanes;

uint64_t context_new(void)
{
    /* One counter serves the whole job, so its numbers go round the lanes whoever draws them. */
    uint64_t number = job_unique_number(own_job);
    uint64_t lane =
        atomic_load_explicit(&uses_all_lanes, memory_order_relaxed) ? number % LANES : 0;
    return number << CONTEXT_NUMBER_SHIFT | lane << CONTEXT_LANE_SHIFT;
}

void context_use_all_lanes(void)
{
    atomic_store_explicit(&uses_all_lanes, true, memory_order_relaxed);
}

static void set_up(struct comm *comm, struct group *local, struct group *remote, uint64_t context)
{
    *comm = (struct comm){.context = context,
                          .rank = local->rank,
                          .size = local->size,
                          .peer_count = remote->size,
                          .peers = remote->members,
                          .group = group_attach(local),
                          .remote = remote,
                          .session = local->session};
}

struct comm *comm_create(struct group *group, uint64_t context)
{
    struct comm *comm = memory_new(sizeof *comm);
    set_up(comm, group, group, context);
    object_register(&comm->object, OBJECT_COMM);
    return comm;
}

struct comm *comm_create_inter(struct group *local, struct group *remote, uint64_t context,
                               uint64_t local_context)
{
    struct comm *comm = memory_new(sizeof *comm);
    set_up(comm, local, group_attach(remote), context);
    comm->local_comm = comm_create(local, local_context);
    object_register(&comm->object, OBJECT_COMM);
    return comm;
}

static void close_handle(struct comm *comm)
{
    object_unregister(&comm->object);
    errhandler_assign(&comm->object, NULL);
    attributes_discard(&comm->attributes);
    info_free(comm->hints);
}

static void tear_down(struct comm *comm)
{
    /* Extensions hold shared memory and unfinished sends, which in a forked child are the rank's.
     */
    for (int kind = 0; kind < COMM_EXTENSIONS; kind++)
        if (comm->extensions[kind] && !fork_depth())
            comm->extensions[kind]->destroy(comm->extensions[kind]);
    close_handle(comm);
    if (comm_is_inter(comm)) {
        comm_release(comm->local_comm);
        group_detach(comm->remote);
    }
    group_detach(comm->group);
}

void comm_release(struct comm *comm)
{
    if (!object_release(&comm->object))
        return;
    tear_down(comm);
    free(comm);
}

static void open_predefined(struct comm *comm, MPI_Comm handle, const char *name,
                            struct group *group, uint64_t context)
{
    set_up(comm, group, group, context);
    group_release(group);
    memcpy(comm->name, name, strlen(name) + 1);
    errhandler_assign(&comm->object, errhandler_initial());
    object_register_predefined(&comm->object, OBJECT_COMM, handle);
}

void comm_open_predefined(void)
{
    open_predefined(&comm_world, MPI_COMM_WORLD, "MPI_COMM_WORLD", group_of_job(own_job),
                    CONTEXT_WORLD);
    open_predefined(&comm_self, MPI_COMM_SELF, "MPI_COMM_SELF", group_of_one(own_peer),
                    CONTEXT_SELF);
}

int comm_delete_predefined_attributes(void)
{
    TRY(attributes_delete_all(&comm_self.object, &comm_self.attributes));
    return attributes_delete_all(&comm_world.object, &comm_world.attributes);
}

/* Nothing counts their users, and a request may outlive MPI_Finalize. So the rest of them stays. */
void comm_close_predefined(void)
{
    close_handle(&comm_self);
    close_handle(&comm_world);
}

#include "runtime/dynamic.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/settings.h"
#include "copy/cma.h"
#include "p2p/progress.h"
#include "runtime/port.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXPLAINING_TIME = 2 * SECOND };

/* Holds a reference of its own, so that it can be asked whether the program has freed it. */
static struct comm *parent;

static int wait_for_children(const char *port, int stand_in, int *fd)
{
    struct wait wait = wait_for(WAIT_EXTERNAL, NULL, MPI_ANY_SOURCE, MPI_ANY_TAG);
    for (int status;; progress_wait(&wait)) {
        int error = port_try_answer(port, fd);
        if (error) {
            child_stop(stand_in);
            return error;
        }
        if (*fd >= 0)
            return MPI_SUCCESS;
        if (child_has_ended(stand_in, &status))
            return fail(
                MPI_ERR_SPAWN,
                "the spawned job ended with status %d before all its processes had called MPI_Init",
                status);
    }
}

static int start_children(int count, const struct child_program *programs, int *stand_in, int *fd)
{
    char port[SOCKET_NAME_BYTES];
    TRY(port_open(port));
    int error = child_start(count, programs, port, stand_in);
    if (!error)
        error = wait_for_children(port, *stand_in, fd);
    port_close(port);
    return error;
}

/* A job that failed to connect is usually ending, and its launcher is about to say why. */
static void let_children_explain(int stand_in)
{
    struct wait wait = wait_for(WAIT_EXTERNAL, NULL, MPI_ANY_SOURCE, MPI_ANY_TAG);
    int status;
    for (int64_t end = clock_now() + EXPLAINING_TIME; clock_now() < end; progress_wait(&wait))
        if (child_has_ended(stand_in, &status))
            return;
    child_stop(stand_in);
}

int runtime_spawn(int count, const struct child_program *programs, int root_error, int root,
                  struct comm *comm, struct comm **inter)
{
    int fd = -1, stand_in = 0;
    if (comm->rank == root && !root_error)
        root_error = start_children(count, programs, &stand_in, &fd);
    int error = socket_join_groups(comm, root, fd, root_error, MPI_ERR_SPAWN, inter);
    if (fd < 0)
        return error;
    close(fd);
    if (error)
        let_children_explain(stand_in);
    else
        child_keep(stand_in, (*inter)->remote->members[0]->job->header->launcher_pid);
    return error;
}

/* The parent's launcher has adopted this job's, so it is the ancestor of both. A parent with none
 * can be admitted only in place of this job's own ranks. */
static void admit_parent(const struct peer *root)
{
    int launcher = root->job->header->launcher_pid;
    if (launcher || own_job->header->size == 1)
        cma_admit(launcher ? launcher
                           : atomic_load_explicit(&root->record->pid, memory_order_relaxed));
}

int runtime_connect_to_parent(void)
{
    /* A spawned job has a launcher. A process without one has only inherited the variable. */
    if (!settings.parent_port || !own_job->header->launcher_pid)
        return MPI_SUCCESS;
    int error = port_connect(settings.parent_port, NULL, 0, &comm_world, &parent);
    unsetenv("HEARTH_PARENT_PORT"); /* a job that this process starts is no child of that parent */
    if (error)
        return error;
    admit_parent(parent->peers[0]);
    snprintf(comm_retain(parent)->name, sizeof parent->name, "MPI_COMM_PARENT");
    return MPI_SUCCESS;
}

struct comm *runtime_parent(void)
{
    return parent && !parent->is_freed ? parent : NULL;
}

void runtime_release_parent(void)
{
    if (runtime_parent())
        comm_release(parent);
    if (parent)
        comm_release(parent);
    parent = NULL;
}

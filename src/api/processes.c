/* Spawning jobs and connecting to them. */
#include "api/comm_arguments.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "comm/connection.h"
#include "object/errhandler.h"
#include "runtime/dynamic.h"
#include "runtime/names.h"
#include "runtime/port.h"

#include <stdlib.h>
#include <sys/socket.h>

static int check_comm_and_root(const struct comm *comm, int root)
{
    TRY(check_intra("comm", comm));
    return check_below(MPI_ERR_ROOT, "root", root, comm->size);
}

static int check_programs(int count, const struct child_program *programs, int *processes)
{
    int total = 0;
    for (int i = 0; i < count; i++) {
        if (!programs[i].command)
            return call_null_pointer("command");
        if (programs[i].processes < 1)
            return fail(MPI_ERR_ARG, "maxprocs is %d; it must be at least 1",
                        programs[i].processes);
        if (programs[i].processes > MAX_RANKS - total)
            return fail(MPI_ERR_SPAWN, "a job has at most %d processes; spawn fewer", MAX_RANKS);
        total += programs[i].processes;
    }
    *processes = total;
    return MPI_SUCCESS;
}

/* A foreign ABI replaces this, as only here does every rank know the array's length. */
int spawn_code_for_program(int error);
__attribute__((weak)) int spawn_code_for_program(int error)
{
    return error;
}

static int spawn(int count, const struct child_program *programs, int root_error, int root,
                 struct comm *comm, struct comm **intercomm, int *errcodes)
{
    int processes = 0;
    if (comm->rank == root && !root_error)
        root_error = check_programs(count, programs, &processes);
    TRY(coll_bcast(comm, &processes, sizeof processes, root));
    int error = runtime_spawn(count, programs, root_error, root, comm, intercomm);
    for (int i = 0; errcodes != MPI_ERRCODES_IGNORE && i < processes; i++)
        errcodes[i] = spawn_code_for_program(error);
    return error;
}

static int api_comm_spawn(const char *command, char *argv[], int maxprocs, struct info *info,
                          int root, struct comm *comm, struct comm **intercomm,
                          int array_of_errcodes[])
{
    TRY(check_comm_and_root(comm, root));
    struct child_program program = {command, argv, maxprocs, info};
    return spawn(1, &program, MPI_SUCCESS, root, comm, intercomm, array_of_errcodes);
}

static int list_programs(int count, char *commands[], char **argvs[], const int *maxprocs,
                         const MPI_Info *infos, struct child_program **programs)
{
    if (count < 1 || count > MAX_RANKS)
        return fail(MPI_ERR_ARG, "count is %d; it must be from 1 to %d", count, MAX_RANKS);
    TRY(check_array("array_of_commands", commands, count));
    TRY(check_array("array_of_maxprocs", maxprocs, count));
    TRY(check_array("array_of_info", infos, count));
    *programs = memory_new(count * sizeof **programs);
    for (int i = 0; i < count; i++) {
        const struct info *info = handle_object(infos[i], OBJECT_INFO);
        if (!info && infos[i] != MPI_INFO_NULL)
            return call_bad_handle("an element of array_of_info", infos[i], OBJECT_INFO);
        (*programs)[i] =
            (struct child_program){commands[i], argvs ? argvs[i] : NULL, maxprocs[i], info};
    }
    return MPI_SUCCESS;
}

static int api_comm_spawn_multiple(int count, char *array_of_commands[], char **array_of_argv[],
                                   const int array_of_maxprocs[], const MPI_Info array_of_info[],
                                   int root, struct comm *comm, struct comm **intercomm,
                                   int array_of_errcodes[])
{
    TRY(check_comm_and_root(comm, root));
    struct child_program *programs = NULL;
    int root_error = comm->rank != root
                         ? MPI_SUCCESS
                         : list_programs(count, array_of_commands, array_of_argv, array_of_maxprocs,
                                         array_of_info, &programs);
    int error = spawn(count, programs, root_error, root, comm, intercomm, array_of_errcodes);
    free(programs);
    return error;
}

static int api_comm_get_parent(struct comm **parent)
{
    *parent = runtime_parent();
    return MPI_SUCCESS;
}

static int api_open_port(struct info *info, char *port_name)
{
    (void)info;
    return port_open(port_name);
}

static int api_close_port(const char *port_name)
{
    return port_close(port_name);
}

static int api_comm_accept(const char *port_name, struct info *info, int root, struct comm *comm,
                           struct comm **newcomm)
{
    (void)info;
    TRY(check_comm_and_root(comm, root));
    return port_accept(port_name, root, comm, newcomm);
}

static int api_comm_connect(const char *port_name, struct info *info, int root, struct comm *comm,
                            struct comm **newcomm)
{
    TRY(check_comm_and_root(comm, root));
    return port_connect(port_name, info, root, comm, newcomm);
}

static int api_comm_join(int fd, struct comm **intercomm)
{
    int type = 0;
    if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) != 0 ||
        type != SOCK_STREAM)
        return fail(MPI_ERR_ARG, "fd is %d, which is not a stream socket; pass a connected one",
                    fd);
    struct group *group = group_of_one(own_peer);
    struct comm *alone = comm_create(group, context_new());
    group_release(group);
    if (handle_object(MPI_COMM_SELF, OBJECT_COMM))
        errhandler_inherit(&alone->object, &comm_self.object);
    else
        errhandler_assign(&alone->object, errhandler_initial());
    int error = socket_join_groups(alone, 0, fd, MPI_SUCCESS, MPI_ERR_OTHER, intercomm);
    comm_release(alone);
    return error;
}

static int api_comm_disconnect(struct comm **comm)
{
    TRY(check_can_be_freed(*comm));
    TRY(connections_disconnect(*comm));
    *comm = NULL;
    return MPI_SUCCESS;
}

static int api_publish_name(const char *service_name, struct info *info, const char *port_name)
{
    (void)info;
    return names_publish(service_name, port_name);
}

static int api_unpublish_name(const char *service_name, struct info *info, const char *port_name)
{
    (void)info;
    return names_unpublish(service_name, port_name);
}

static int api_lookup_name(const char *service_name, struct info *info, char *port_name)
{
    (void)info;
    return names_look_up(service_name, port_name);
}

#include "entries/processes.inc"

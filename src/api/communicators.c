/* Asking about communicators, naming them and giving them hints. */
#include "api/comm_arguments.h"
#include "comm/hints.h"
#include "comm/split_type.h"

#include <string.h>

static int api_comm_rank(struct comm *comm, int *rank)
{
    *rank = comm->rank;
    return MPI_SUCCESS;
}

static int api_comm_size(struct comm *comm, int *size)
{
    *size = comm->size;
    return MPI_SUCCESS;
}

static int api_comm_group(struct comm *comm, struct group **group)
{
    *group = group_retain(comm->group);
    return MPI_SUCCESS;
}

static int api_comm_test_inter(struct comm *comm, int *flag)
{
    *flag = comm_is_inter(comm);
    return MPI_SUCCESS;
}

static int api_comm_remote_size(struct comm *comm, int *size)
{
    TRY(check_inter("comm", comm));
    *size = comm->remote->size;
    return MPI_SUCCESS;
}

static int api_comm_remote_group(struct comm *comm, struct group **group)
{
    TRY(check_inter("comm", comm));
    *group = group_retain(comm->remote);
    return MPI_SUCCESS;
}

static int api_comm_compare(struct comm *comm1, struct comm *comm2, int *result)
{
    int local = group_compare(comm1->group, comm2->group);
    int remote = group_compare(comm1->remote, comm2->remote);
    if (comm1 == comm2)
        *result = MPI_IDENT;
    else if (local == MPI_UNEQUAL || remote == MPI_UNEQUAL)
        *result = MPI_UNEQUAL;
    else
        *result = local == MPI_IDENT && remote == MPI_IDENT ? MPI_CONGRUENT : MPI_SIMILAR;
    return MPI_SUCCESS;
}

static int api_comm_set_name(struct comm *comm, const char *comm_name)
{
    size_t length = strnlen(comm_name, sizeof comm->name - 1);
    while (length && comm_name[length - 1] == ' ')
        length--;
    memcpy(comm->name, comm_name, length);
    comm->name[length] = '\0';
    return MPI_SUCCESS;
}

static int api_comm_get_name(struct comm *comm, char *comm_name, int *resultlen)
{
    const char *name = comm ? comm->name : "MPI_COMM_NULL";
    *resultlen = (int)strlen(name);
    memcpy(comm_name, name, *resultlen + 1);
    return MPI_SUCCESS;
}

static int api_comm_set_info(struct comm *comm, struct info *info)
{
    hints_apply(comm, info);
    return MPI_SUCCESS;
}

static int api_comm_get_info(struct comm *comm, struct info **info_used)
{
    *info_used = hints_describe(comm);
    return MPI_SUCCESS;
}

static int api_get_hw_resource_info(struct info **hw_info)
{
    *hw_info = split_type_describe_hardware();
    return MPI_SUCCESS;
}

#include "entries/communicators.inc"

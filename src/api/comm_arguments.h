/* Argument checks for the chapters that make communicators. Each returns an error class. */
#ifndef HEARTH_API_COMM_ARGUMENTS_H
#define HEARTH_API_COMM_ARGUMENTS_H

#include "api/call.h"
#include "object/comm.h"

static inline int check_intra(const char *argument, const struct comm *comm)
{
    if (comm_is_inter(comm))
        return fail(MPI_ERR_COMM, "%s is an intercommunicator; merge it, or pass another",
                    argument);
    return MPI_SUCCESS;
}

static inline int check_inter(const char *argument, const struct comm *comm)
{
    if (!comm_is_inter(comm))
        return fail(MPI_ERR_COMM, "%s is not an intercommunicator; pass one that is", argument);
    return MPI_SUCCESS;
}

/* For freeing or disconnecting. */
static inline int check_can_be_freed(const struct comm *comm)
{
    if (object_is_predefined(&comm->object))
        return fail(MPI_ERR_COMM, "comm is predefined; leave it to MPI_Finalize");
    if (comm->is_freed)
        return fail(MPI_ERR_COMM, "comm was freed before; free each communicator once");
    return MPI_SUCCESS;
}

static inline int check_below(int error_class, const char *argument, int value, int limit)
{
    if (value < 0 || value >= limit)
        return fail(error_class, "%s is %d; it must be at least 0 and below %d", argument, value,
                    limit);
    return MPI_SUCCESS;
}

static inline int check_not_negative(int error_class, const char *argument, int value)
{
    if (value < 0)
        return fail(error_class, "%s is %d; it must not be negative", argument, value);
    return MPI_SUCCESS;
}

/* An array that `count` elements are read from or written to. */
static inline int check_array(const char *argument, const void *array, int64_t count)
{
    return !array && count > 0 ? call_null_pointer(argument) : MPI_SUCCESS;
}

/* An array of ranks in a group of this size. */
static inline int check_ranks(const char *argument, const int *ranks, int count, int size)
{
    TRY(check_array(argument, ranks, count));
    for (int i = 0; i < count; i++)
        if (ranks[i] < 0 || ranks[i] >= size)
            return fail(MPI_ERR_RANK, "%s[%d] is %d; it must be at least 0 and below %d", argument,
                        i, ranks[i], size);
    return MPI_SUCCESS;
}

static inline int check_ranks_or_null(const char *argument, const int *ranks, int count, int size)
{
    TRY(check_array(argument, ranks, count));
    for (int i = 0; i < count; i++)
        if (ranks[i] != MPI_PROC_NULL && (ranks[i] < 0 || ranks[i] >= size))
            return fail(MPI_ERR_RANK,
                        "%s[%d] is %d; it must be MPI_PROC_NULL, or at least 0 and below %d",
                        argument, i, ranks[i], size);
    return MPI_SUCCESS;
}

#endif

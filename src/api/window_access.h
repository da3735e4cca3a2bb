/* What the slow path of one-sided operations share. */
#ifndef HEARTH_API_WINDOW_ACCESS_H
#define HEARTH_API_WINDOW_ACCESS_H

#include "api/arguments.h"
#include "rma/access.h"
#include "rma/batch.h"

#include <inttypes.h>

/* A buffer of the origin's, as the program names it. */
struct origin_buffer {
    const void *address;
    int64_t count;
    struct datatype *type;
};

static const struct data_names origin_names = {"origin_addr", "origin_count", "origin_datatype"};

static inline int check_buffer(const struct data_names *names, struct origin_buffer buffer,
                               struct payload *payload)
{
    TRY(check_data(names, buffer.address, buffer.count, buffer.type));
    *payload = payload_of(buffer.address, buffer.count, buffer.type);
    return MPI_SUCCESS;
}

static inline int check_target(const struct location *target, int64_t *bytes)
{
    static const struct data_names target_names = {"target_disp", "target_count",
                                                   "target_datatype"};
    if (likely(target->type->committed &&
               !__builtin_mul_overflow(target->count, target->type->size, bytes)))
        return MPI_SUCCESS;
    *bytes = 0;
    return check_explain_data(&target_names, NULL, target->count, target->type);
}

/* As with a message, the receiving end may have room to spare. */
static inline int check_fits(const char *source, int64_t bytes, const char *destination,
                             int64_t room)
{
    if (likely(bytes <= room))
        return MPI_SUCCESS;
    return fail(MPI_ERR_TRUNCATE,
                "the %s's count and datatype make %" PRId64 " bytes, but the %s's only %" PRId64
                "; make the two match",
                source, bytes, destination, room);
}

/* Delivers what an operation has queued. */
static inline int window_deliver(struct win *win, int rank)
{
    return rank != MPI_PROC_NULL && win->targets[rank].mailbox ? batch_flush(win, rank)
                                                               : MPI_SUCCESS;
}

/* A request-based operation is done before it returns. */
static inline int complete_at_once(struct win *win, int rank, struct request **request)
{
    TRY(window_deliver(win, rank));
    *request = &request_already_complete;
    return MPI_SUCCESS;
}

#endif

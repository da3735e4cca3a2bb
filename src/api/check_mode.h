/* From a call's raw arguments to the checks of check/. The generated instrumented entries call
 * these before the arguments are validated, so they pass over what is not valid.
 * tools/generator/checks.py chooses each call's steps. */
#ifndef HEARTH_API_CHECK_MODE_H
#define HEARTH_API_CHECK_MODE_H

#include "check/check.h"

#include <mpi.h>

struct collective;

/* When a call is done with its buffers. */
enum checked_form {
    CHECKED_BLOCKING,
    CHECKED_NONBLOCKING, /* at a later call */
    CHECKED_PERSISTENT,  /* it only makes the request */
};

/* The datatypes of one side of a collective: `one` for all blocks, unless there is a list. */
struct checked_types {
    MPI_Datatype one;
    const MPI_Datatype *list;
};

/* One call while it is checked. The pointers start as NULL. */
struct checked_call {
    const char *name;
    enum checked_form form;
    const struct site *site;
    struct buffers *buffers;
    struct list *scope; /* in which they are to be held */
    struct label *label;
    struct datatype *stand_in;
    int partitions;
    struct checked_types send_types, receive_types;
    MPI_Status *status, own_status;
};

/* Under --check, AddressSanitizer or Memcheck. The rest is called only then. */
static inline bool check_mode_is_on(void)
{
    return check_follows_calls;
}

/* `frame` is the instrumented entry's, on the stack. */
void check_mode_begin(struct checked_call *call, const char *name, enum checked_form form,
                      const void *frame);
/* `request` is where the call has put a new one, or NULL. */
void check_mode_end(struct checked_call *call, int error, MPI_Request *request);
/* Before an error handler, which may never return. */
void check_mode_may_not_end(void);

/* The call's site, or NULL without --check. */
const struct site *check_mode_site(struct checked_call *call);

/* Arguments that point to other things than data: statuses, handles, counts and so on. */
void check_mode_array(const void *array, int64_t count, size_t size, bool is_write);
/* For those that a program may pass again and again, to complete one entry each time. */
void check_mode_array_ends(const void *array, int64_t count, size_t size, bool is_write);

/* Data. */

struct checked_data {
    const void *buffer;
    int64_t count;
    MPI_Datatype type;
};

/* These name the buffers of a call that communicates, and check_mode_buffers_named follows. */
void check_mode_reads(struct checked_call *call, struct checked_data data);
void check_mode_writes(struct checked_call *call, struct checked_data data);
void check_mode_receives(struct checked_call *call, struct checked_data data);
void check_mode_buffers_named(struct checked_call *call);
/* For a call that ends a receive or a read. Returns the status to pass on. */
MPI_Status *check_mode_status(struct checked_call *call, MPI_Status *status);

/* For a call that is local. */
void check_mode_touches(struct checked_data data, bool is_write);
void check_mode_packed(const void *buffer, int64_t size, const void *position, size_t width,
                       struct checked_data data, bool is_external, bool is_write);

void check_mode_after_alloc_mem(const void *baseptr, MPI_Aint size);
void check_mode_free_mem(const void *base);

/* Messages. */

void check_mode_send(struct checked_call *call, struct checked_data data, int dest, bool is_ready);
/* These return the datatype to receive with. */
MPI_Datatype check_mode_receive(struct checked_call *call, struct checked_data data, int source);
MPI_Datatype check_mode_replace(struct checked_call *call, struct checked_data data, int dest,
                                int source);

void check_mode_partitioned_send(struct checked_call *call, int partitions,
                                 struct checked_data each, int dest);
MPI_Datatype check_mode_partitioned_receive(struct checked_call *call, int partitions,
                                            struct checked_data each, int source);
void check_mode_ready(MPI_Request request, int low, int high);
void check_mode_ready_list(MPI_Request request, int length, const int *partitions);

/* Before a request is freed, and after one of its partitions has arrived. */
void check_mode_abandon(MPI_Request request);

/* Collectives. */

/* A collective's types wait here until its arguments have been validated and it is submitted. */
void check_mode_note_types(struct checked_call *call, struct checked_types send,
                           struct checked_types receive);
void check_mode_collective(const struct collective *collective, bool blocks);

enum checked_list {
    LIST_BY_PEER,
    LIST_BY_MEMBER,
    LIST_AT_ROOT,
    LIST_BY_SOURCE,
    LIST_BY_DESTINATION
};

/* The entries that a collective uses in an array of counts, displacements or datatypes. */
int check_mode_list_length(MPI_Comm comm, enum checked_list list, int root);

/* A call that makes something from a whole communicator. `root` is NULL if it has none. */
void check_mode_creation(struct checked_call *call, MPI_Comm comm, const int *root);

/* Windows. Those named "after" follow only a call that has succeeded. */

/* A get has only a result, and a put only an origin. */
struct checked_access {
    MPI_Win win;
    int rank;
    MPI_Aint displacement;
    struct checked_data origin, compared, result, target; /* the target has no buffer */
    bool is_atomic;
    MPI_Op op;
};

void check_mode_access(struct checked_call *call, const struct checked_access *access);
/* Returns the call's error. */
int check_mode_after_access(struct checked_call *call, const struct checked_access *access,
                            bool has_request);

void check_mode_window_memory(struct checked_call *call, const void *base, MPI_Aint size);
void check_mode_detach(MPI_Win win, const void *base);
void check_mode_after_window(struct checked_call *call, MPI_Win win);
void check_mode_fence(struct checked_call *call, MPI_Win win, int assertions);
void check_mode_post(struct checked_call *call, MPI_Win win, int assertions);
void check_mode_after_exposure(MPI_Win win);
/* `rank` is NULL for all. */
void check_mode_flush(MPI_Win win, const int *rank, bool is_local);
void check_mode_window_free(struct checked_call *call, const MPI_Win *win);

/* Files. */

void check_mode_after_open(struct checked_call *call, MPI_File file);
void check_mode_file_collective(struct checked_call *call, MPI_File file);
void check_mode_set_view(struct checked_call *call, MPI_File file, MPI_Datatype etype,
                         const char *datarep);
void check_mode_file_idle(struct checked_call *call, MPI_File file);
void check_mode_file_access(struct checked_call *call, MPI_File file, struct checked_data data,
                            bool writes_file, bool is_split);
void check_mode_after_split(const struct checked_call *call, MPI_File file, int error);

#endif

/* From a call's raw arguments to the checks of check/. The generated instrumented entries call
 * these before the arguments are validated, so they pass over what is not valid. */
#ifndef HEARTH_API_CHECK_MODE_H
#define HEARTH_API_CHECK_MODE_H

#include "runtime/profile.h"

#include <mpi.h>

struct collective;

/* One call while it is checked. */
struct checked_call;

static inline bool check_mode_is_on(void)
{
    return entry_mode_now() == ENTRY_CHECKED;
}

/* The rest is called only while that is true. */

struct checked_call *check_mode_begin(const char *name);
/* `request` is where the call has put a new one, or NULL. */
void check_mode_end(struct checked_call *call, MPI_Request *request);

void check_mode_send(struct checked_call *call, int dest, int64_t count, MPI_Datatype type);
/* Returns the datatype to receive with. */
MPI_Datatype check_mode_receive(struct checked_call *call, MPI_Datatype type);
void check_mode_starts(struct checked_call *call, int count, const MPI_Request *requests);

/* A collective's types wait here until its arguments have been validated and it is submitted. A
 * list replaces the type before it. */
void check_mode_note_types(struct checked_call *call, MPI_Datatype send_type,
                           const MPI_Datatype *send_list, MPI_Datatype receive_type,
                           const MPI_Datatype *receive_list);
void check_mode_collective(const struct collective *collective, bool blocks);

/* A call that makes something from a whole communicator. `root` is NULL if it has none. */
void check_mode_creation(struct checked_call *call, MPI_Comm comm, const int *root, bool blocks);

/* Before and after a call that may complete or free requests. */
void check_mode_hold(int count, const MPI_Request *requests, bool is_held);

#endif

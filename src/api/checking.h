/* From a call's raw arguments to the checks of check/. The generated detours call these before the
 * arguments are validated, so they pass over what is not valid. */
#ifndef HEARTH_API_CHECKING_H
#define HEARTH_API_CHECKING_H

#include "runtime/profile.h"

#include <mpi.h>

struct collective;

/* One call while it is checked. */
struct checking;

static inline bool checking_is_on(void)
{
    return profile_gate_now() == GATE_CHECKED;
}

/* The rest is called only while that is true. */

struct checking *checking_begin(const char *name);
/* `request` is where the call has put a new one, or NULL. */
void checking_end(struct checking *call, MPI_Request *request);

void checking_send(struct checking *call, int dest, int64_t count, MPI_Datatype type);
/* Returns the datatype to receive with. */
MPI_Datatype checking_receive(struct checking *call, MPI_Datatype type);
void checking_starts(struct checking *call, int count, const MPI_Request *requests);

/* A collective's types wait here until its arguments have been validated and it is submitted. A
 * list replaces the type before it. */
void checking_note_types(struct checking *call, MPI_Datatype send_type,
                         const MPI_Datatype *send_list, MPI_Datatype receive_type,
                         const MPI_Datatype *receive_list);
void checking_collective(const struct collective *collective, bool blocks);

/* A call that makes something from a whole communicator. `root` is NULL if it has none. */
void checking_creation(struct checking *call, MPI_Comm comm, const int *root, bool blocks);

/* Before and after a call that may complete or free requests. */
void checking_hold(int count, const MPI_Request *requests, bool is_held);

#endif

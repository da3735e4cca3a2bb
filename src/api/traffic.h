/* What the generated instrumented entries tell a profile about their calls: the data that moves,
 * and the ranks that a call depends on. They call these before the arguments are checked, so these
 * pass over what is not valid. */
#ifndef HEARTH_API_TRAFFIC_H
#define HEARTH_API_TRAFFIC_H

#include "base/object.h"
#include "runtime/profile.h"

#include <mpi.h>

struct collective;

/* profile_enter, for a call on the object at this index, or on these requests. */
void traffic_enter(struct visit *visit, const char *call, struct caller caller, uintptr_t index,
                   enum object_kind kind);
void traffic_enter_on_requests(struct visit *visit, const char *call, struct caller caller,
                               int count, const MPI_Request *requests);

/* Before the call. */

void traffic_note_send(struct visit *visit, MPI_Comm comm, int rank, int tag, int64_t count,
                       MPI_Datatype type);
void traffic_note_partitions(struct visit *visit, MPI_Comm comm, int rank, int partitions,
                             int64_t count, MPI_Datatype type);
void traffic_note_receive(struct visit *visit, int source);
void traffic_note_access(struct visit *visit, MPI_Win win, int rank, int64_t count,
                         MPI_Datatype type, bool fetches);
void traffic_note_file(struct visit *visit, enum data_kind kind, int64_t count, MPI_Datatype type);
void traffic_note_starts(struct visit *visit, int count, const MPI_Request *requests);

/* The call is collective over the object at this index. */
void traffic_note_meeting(struct visit *visit, uintptr_t index);
/* Comes from further down, once the blocks are described. */
void traffic_note_collective(const struct collective *call);

/* From here to traffic_keep, what is noted goes into a *plan*, to be counted at each start of the
 * persistent request. */
void traffic_begin_plan(void);

/* After profile_stop. */

/* The operation goes on as a request. That is NULL if none was made. */
void traffic_keep(const struct visit *visit, const MPI_Request *request);
/* The operation is over. `status` is NULL unless it has received a message. */
void traffic_conclude(struct visit *visit, const MPI_Status *status);
/* The call has found a message, and left it there. */
void traffic_note_probed(struct visit *visit, const MPI_Status *status);

/* Of a communicator, a window or a file. */
void traffic_note_creation(const struct visit *visit, const void *handle);
void traffic_note_renaming(const struct visit *visit, const void *handle);

/* Around a call that finishes requests. What was known of them is copied first, since their indices
 * may be another thread's by the time that it returns. */
enum { FEW_COMPLETIONS = 32 };

struct completions {
    struct partners_awaited *awaited; /* NULL if there is nothing to note */
    int first, count;                 /* the requests that it is for */
    const MPI_Status *statuses;
    struct partners_awaited few_awaited[FEW_COMPLETIONS];
    MPI_Status few_statuses[FEW_COMPLETIONS];
};

/* Both return the statuses to make the call with. */
MPI_Status *traffic_expect(const struct visit *visit, struct completions *expected, int count,
                           const MPI_Request *requests, MPI_Status *statuses);
MPI_Status *traffic_expect_any(const struct visit *visit, struct completions *expected, int count,
                               const MPI_Request *requests, MPI_Status *status);
/* Without `indices`, the first `count` requests have finished. */
void traffic_note_completions(struct visit *visit, struct completions *expected, int count,
                              const int *indices);

#endif

/* Counting the data that calls move from rank to rank. The generated instrumented entries call
 * these before the arguments are checked, so they pass over what is not valid. */
#ifndef HEARTH_API_TRAFFIC_H
#define HEARTH_API_TRAFFIC_H

#include "runtime/profile.h"

#include <mpi.h>

struct collective;

void traffic_note_send(MPI_Comm comm, int rank, int64_t count, MPI_Datatype type);
void traffic_note_partitions(MPI_Comm comm, int rank, int partitions, int64_t count,
                             MPI_Datatype type);
void traffic_note_access(MPI_Win win, int rank, int64_t count, MPI_Datatype type, bool fetches);
void traffic_note_collective(const struct collective *call);

/* Between these two, what is noted goes into a *plan*, to be counted at each start of the
 * persistent request. `request` is NULL if none was made. */
void traffic_begin_plan(void);
void traffic_end_plan(const MPI_Request *request);
void traffic_note_starts(int count, const MPI_Request *requests);

#endif

/* Collectives on plain bytes, for the library's own use.
 *
 * All members call them in the same order as their other collectives on the communicator. They
 * work on intercommunicators as their MPI namesakes do, roots included. A `send` buffer may be
 * MPI_IN_PLACE wherever MPI allows it. Those that return an int return an error class. */
#ifndef HEARTH_COLL_COLL_H
#define HEARTH_COLL_COLL_H

#include "object/comm.h"
#include "p2p/request.h"

int coll_barrier(struct comm *comm);
int coll_bcast(struct comm *comm, void *buffer, int64_t bytes, int root);

/* `bytes` is the size of one rank's block. */
int coll_allgather(struct comm *comm, const void *send, void *receive, int64_t bytes);
int coll_alltoall(struct comm *comm, const void *send, void *receive, int64_t bytes);

/* The arrays have an entry for each rank, in bytes. */
int coll_alltoallv(struct comm *comm, const void *send, const int64_t *send_sizes,
                   const int64_t *send_offsets, void *receive, const int64_t *receive_sizes,
                   const int64_t *receive_offsets);

/* `type` and `op` are constants of mpi.h, such as MPI_INT64_T and MPI_MAX. Exscan leaves rank 0's
 * `receive` as it was. */
int coll_allreduce(struct comm *comm, const void *send, void *receive, int64_t count,
                   MPI_Datatype type, MPI_Op op);
int coll_exscan(struct comm *comm, const void *send, void *receive, int64_t count,
                MPI_Datatype type, MPI_Op op);

/* Nonblocking: end them with request_finish or request_await, which give any error. They keep the
 * communicator alive, never wait, and may be called from a task. */
struct request *coll_start_bcast(struct comm *comm, void *buffer, int64_t bytes, int root);
struct request *coll_start_allgather(struct comm *comm, const void *send, void *receive,
                                     int64_t bytes);

#endif

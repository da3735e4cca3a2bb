/* Spawning a job, and being spawned. The parents' root opens a port and runs mpiexec; the children
 * connect to that port in MPI_Init. Functions that return int return an error class. */
#ifndef HEARTH_RUNTIME_DYNAMIC_H
#define HEARTH_RUNTIME_DYNAMIC_H

#include "object/comm.h"
#include "runtime/child.h"

/* Collective over `comm`. The programs, and an error in the arguments that describe them, count at
 * the root only. */
int runtime_spawn(int count, const struct child_program *programs, int root_error, int root,
                  struct comm *comm, struct comm **inter);

/* For MPI_Init, once the world exists. Does nothing in a job that was not spawned. */
int runtime_connect_to_parent(void);

/* NULL if the job was not spawned, or once the program has freed or disconnected it. */
struct comm *runtime_parent(void);

/* For MPI_Finalize: drops the communicator with the parents. That needs no word with them, since
 * what they were sent lies in shared memory. */
void runtime_release_parent(void);

#endif

/* Cross-memory attach (CMA): reading and writing another process's private memory, with
 * process_vm_readv and process_vm_writev. */
#ifndef HEARTH_COPY_CMA_H
#define HEARTH_COPY_CMA_H

#include "shm/job.h"

#include <sys/uio.h>

/* Lets the job's other ranks reach this process, as far as it is up to the process. */
void cma_setup(void);
/* Under Yama: lets that process and its descendants do so instead. A pid of 0 changes nothing. */
void cma_admit(int pid);

/* Whether this process can reach the peer, which has started. Tried once; false for good
 * after any copy that the kernel has refused. */
bool cma_works(struct peer *peer);

enum cma_direction { CMA_READ, CMA_WRITE };

/* These return 0 or an errno value: EFAULT for a bad address, ESRCH if the peer has ended. */
int cma_copy(struct peer *peer, enum cma_direction direction, void *local, uint64_t remote,
             size_t bytes);
/* Both lists cover the same number of bytes and have at most IOV_MAX entries. They are used up. */
int cma_copy_vectors(struct peer *peer, enum cma_direction direction, struct iovec *local,
                     int local_count, struct iovec *remote, int remote_count);

#endif

/* Reading and writing another process's private memory with system calls. */
#ifndef HEARTH_SHM_CROSS_COPY_H
#define HEARTH_SHM_CROSS_COPY_H

#include "shm/job.h"

#include <sys/uio.h>

/* Lets the job's other ranks reach this process, as far as it is up to the process. */
void cross_copy_setup(void);
/* The same for the jobs that it spawns, which needs doing only if it has no launcher. */
void cross_copy_admit_children(void);

/* Whether this process can reach the peer, which has started. Tried once, then remembered. */
bool cross_copy_works(struct peer *peer);

enum cross_direction { CROSS_READ, CROSS_WRITE };

/* These return 0 or an errno value: EFAULT for a bad address, ESRCH if the peer has ended. */
int cross_copy(struct peer *peer, enum cross_direction direction, void *local, uint64_t remote,
               size_t bytes);
/* Both lists cover the same number of bytes and have at most IOV_MAX pieces. They are used up. */
int cross_copy_pieces(struct peer *peer, enum cross_direction direction, struct iovec *local,
                      int local_count, struct iovec *remote, int remote_count);

#endif

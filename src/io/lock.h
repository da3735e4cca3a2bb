/* A fair reader-writer lock among the ranks that opened a file, for atomic mode.
 *
 * Everyone draws a ticket. A reader lets the next ticket read as soon as its own is called; a
 * writer waits until all earlier tickets have left. A holder waits only for the kernel, never for
 * another rank, so taking the lock is a local operation in the standard's sense. */
#ifndef HEARTH_IO_LOCK_H
#define HEARTH_IO_LOCK_H

#include "object/comm.h"

/* Starts zeroed. */
struct file_lock {
    _Atomic uint32_t drawn, called, left;
};

void file_lock_acquire(struct file_lock *lock, const struct comm *comm, bool exclusive);
void file_lock_release(struct file_lock *lock, const struct comm *comm, bool exclusive);

#endif

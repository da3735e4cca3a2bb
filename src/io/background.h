/* The thread that carries out nonblocking transfers, started on first use.
 *
 * The program's own threads leave nothing running in io_uring: the kernel tells a submitter of each
 * completion as if by a signal, which makes its epoll_wait or timed recv fail with EINTR. And as
 * this thread starts each next batch itself, a transfer needs little staging and no MPI call. */
#ifndef HEARTH_IO_BACKGROUND_H
#define HEARTH_IO_BACKGROUND_H

#include "io/transfer.h"

/* The first call hands the transfer over; if there can be no thread, it does the work instead. */
enum task_result background_advance(struct file_transfer *transfer);

#endif

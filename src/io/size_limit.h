/* At `ulimit -f` the kernel fails a write with EFBIG, but also sends SIGXFSZ, which would kill the
 * rank before it could return the error. So a call that may get there runs with the signal *held*:
 * blocked, and afterwards thrown away. Other writes pay no system call for this. */
#ifndef HEARTH_IO_SIZE_LIMIT_H
#define HEARTH_IO_SIZE_LIMIT_H

#include "base/compiler.h"

#include <signal.h>

/* Reads the limit again, as each opening of a file does. */
void size_limit_refresh(void);
/* The limit in bytes as it was last read, or INT64_MAX. */
int64_t size_limit(void);

/* The first returns the thread's signal mask for the second, which keeps errno. */
sigset_t size_limit_hold_signal(void);
void size_limit_drop_signal(const sigset_t *mask);

#endif

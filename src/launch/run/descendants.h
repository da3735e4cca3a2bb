/* The processes below the calling one. It must be a subreaper, so that none can slip away. */
#ifndef HEARTH_LAUNCH_RUN_DESCENDANTS_H
#define HEARTH_LAUNCH_RUN_DESCENDANTS_H

#include <sys/types.h>

/* Parents come before their children. Reads all of /proc. The caller frees the list. */
pid_t *descendants_list(int *count);

/* Returns how many took the signal. One that is being born may be missed, so repeat a SIGKILL. */
int descendants_signal(int signal);

#endif

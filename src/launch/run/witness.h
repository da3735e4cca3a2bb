/* Tells a signal for mpiexec alone from one for its whole process group, as `timeout` and `kill %1`
 * send. The ranks have the latter already, and many programs take a second one as "stop now".
 *
 * The kernel does not say which it was. So the *witness*, a child of the front process, sleeps in
 * the group with every signal blocked, and whatever was sent to the group stays pending there. */
#ifndef HEARTH_LAUNCH_RUN_WITNESS_H
#define HEARTH_LAUNCH_RUN_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

#define WITNESS_NAME "hearth-witness"

/* Returns its pid, or 0 if there is none, which the other two accept. */
pid_t witness_start(void);
void witness_dismiss(pid_t witness);

/* Waits a moment for the signal, since a sender may turn to the group after mpiexec. */
bool witness_has_seen(pid_t witness, int number);

#endif

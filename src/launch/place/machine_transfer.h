/* Carries a `struct machine` from `hearth machine`, which can load hwloc, to mpiexec. The form is
 * private to the two programs of one installation. */
#ifndef HEARTH_LAUNCH_PLACE_MACHINE_TRANSFER_H
#define HEARTH_LAUNCH_PLACE_MACHINE_TRANSFER_H

#include "topo/machine.h"

#include <stdio.h>

void machine_send(const struct machine *machine, FILE *out);

/* Does what machine_read does. Returns an error class. */
int machine_fetch(struct machine *machine);

#endif

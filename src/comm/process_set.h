/* Process sets: the named groups that a job has from its start. They are mpi://WORLD, mpi://SELF,
 * and hearth://NUMA/N for each NUMA node N that ranks are bound within. */
#ifndef HEARTH_COMM_PROCESS_SET_H
#define HEARTH_COMM_PROCESS_SET_H

#include "object/group.h"

enum { PROCESS_SET_NAME_BYTES = 32 };

int process_set_count(void);
/* `position` is below the count. */
void process_set_name(int position, char name[PROCESS_SET_NAME_BYTES]);

/* Makes a new group. Gives MPI_ERR_ARG if there is no such set. */
int process_set_find(const char *name, struct group **group);

#endif

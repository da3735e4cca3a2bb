#ifndef HEARTH_LAUNCH_MPIEXEC_H
#define HEARTH_LAUNCH_MPIEXEC_H

/* Does what the words after "mpiexec" say, and returns the exit status. */
int mpiexec(char **words);

#endif

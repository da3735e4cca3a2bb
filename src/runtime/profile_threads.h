/* Where this process's threads run, whether or not they call MPI, and what tells them to. Both
 * functions need the lock of profile_store.h. */
#ifndef HEARTH_RUNTIME_PROFILE_THREADS_H
#define HEARTH_RUNTIME_PROFILE_THREADS_H

#include "observe/profile.h"

/* If it `counts`, each thread's time since the last look goes to the CPU that it last ran on. */
void threads_look(bool counts);

/* The OpenMP runtimes' variables, as rank_profile has them. */
shared_address threads_keep_variables(void);

#endif

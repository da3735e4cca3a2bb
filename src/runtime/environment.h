/* How this process was started, as info keys. These work at any time. */
#ifndef HEARTH_RUNTIME_ENVIRONMENT_H
#define HEARTH_RUNTIME_ENVIRONMENT_H

#include "object/info.h"

/* With no arguments, takes those that the process was started with. */
void environment_describe(struct info *info, int argc, char *const *argv);

/* Brings MPI_INFO_ENV up to date. */
void environment_update(struct info *info);

/* The names of thread levels are those of their constants. -1 stands for any other name. */
const char *thread_level_name(int level);
int thread_level_named(const char *name);

#endif

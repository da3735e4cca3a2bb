/* Which of the job's processes get a signal that the user has sent to mpiexec. */
#ifndef HEARTH_LAUNCH_RUN_SIGNALS_H
#define HEARTH_LAUNCH_RUN_SIGNALS_H

#include "launch/run/census.h"

/* Gives a signal that only warns to whatever in each rank is ready for it, since a wrapper script
 * would die of it. If nothing is, the program takes the consequences. */
void signals_pass_warning(const struct launch_run *run, int number);

/* A signal that ends the job, and the processes that were there when it came. */
struct stop {
    int number;
    struct census census;
    bool *catches; /* by member: it does, or a descendant of it */
    int next_to_watch;
};

/* Gives the signal to every process once, but spares the filters on the output of one that catches
 * it. Those that got it from the launcher are chosen in the census. */
struct stop signals_pass_stop(const struct launch_run *run, int number, bool process_group_has_it);
void stop_free(struct stop *stop);

/* Whether a process is still busy with the signal: it has neither died of it nor ignored it. */
bool stop_is_being_handled(struct stop *stop);
/* The names of all those, or NULL. The caller frees them. */
char *stop_name_handlers(struct stop *stop);

#endif

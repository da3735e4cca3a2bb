/* `hearth sweep`. An *axis* is an option with a list of values, and a *trial* is one value from
 * each axis. A *round* runs every trial once, so that a drift in the machine's speed hits all. */
#ifndef HEARTH_TOOL_SWEEP_SWEEP_H
#define HEARTH_TOOL_SWEEP_SWEEP_H

#include "launch/text.h"

struct axis {
    const char *option;
    const char *variable; /* for --vary; otherwise NULL */
    struct strings values;
};

enum standing { STANDING_BEST, STANDING_IN_NOISE, STANDING_SLOWER, STANDING_UNSURE, STANDING_NONE };

struct trial {
    int number;
    struct strings words; /* its own options for mpiexec */
    char *label;
    double *seconds; /* of the runs that succeeded, in the order that they ran */
    int run_count, failure_count;
    char *failure; /* what the first failed run said, or NULL */
    /* From sweep_rank. */
    double median, least, most;
    enum standing standing;
};

struct sweep {
    struct axis *axes;
    int axis_count, rounds;
    struct strings common; /* options for mpiexec in every trial */
    char **command;
    struct strings outputs;
    struct trial *trials;
    int trial_count;
    int stop_signal; /* that cut it short, or 0 */
    struct strings owned;
};

/* These return an error class. */
int sweep_parse(struct sweep *sweep, char **words);
int sweep_run(struct sweep *sweep);
/* Sorts the trials, the fastest first, and compares each with that one. */
void sweep_rank(struct sweep *sweep);
void sweep_print(const struct sweep *sweep);
int sweep_write(const struct sweep *sweep, const char *path);
void sweep_free(struct sweep *sweep);

#endif

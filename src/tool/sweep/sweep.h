/* `hearth sweep`. An *axis* is an option with a list of values, and a *trial* is one value from
 * each axis. A *round* runs every trial once, so that a drift in the machine's speed hits all. */
#ifndef HEARTH_TOOL_SWEEP_SWEEP_H
#define HEARTH_TOOL_SWEEP_SWEEP_H

#include "launch/text.h"
#include "tool/sweep/metric.h"

struct axis {
    const char *option;   /* NULL if each value is several options, separated by spaces */
    const char *variable; /* for --vary; otherwise NULL */
    struct strings values;
};

static inline bool axis_counts_ranks(const struct axis *axis)
{
    return axis->option && text_is_one_of(axis->option, "-n|--n|-np|--np");
}

struct summary {
    double median, least, most;
};

enum standing { STANDING_BEST, STANDING_IN_NOISE, STANDING_SLOWER, STANDING_UNSURE, STANDING_NONE };

struct trial {
    int number;
    struct strings words; /* its own options for mpiexec */
    char *label;
    double *seconds; /* of the runs that succeeded, in the order that they ran */
    double *figures; /* likewise, with a metric; otherwise NULL */
    int run_count, failure_count;
    char *failure;   /* what the first failed run said, or NULL */
    bool is_dropped; /* so far behind that it runs no more */
    /* From sweep_rank. The score is the metric, or else the time. */
    struct summary time, score;
    enum standing standing;
};

struct sweep {
    struct axis *axes;
    int axis_count, rounds, warm_up_rounds;
    bool is_automatic;
    struct metric metric;
    const char *kept_folder; /* or NULL */
    struct strings common;   /* options for mpiexec in every trial */
    char **command;
    struct strings outputs;
    struct trial *trials;
    int trial_count;
    int stop_signal; /* that cut it short, or 0 */
    struct strings owned;
};

/* These return an error class. */
int sweep_parse(struct sweep *sweep, char **words);
int sweep_make_trials(struct sweep *sweep);
int sweep_run(struct sweep *sweep);
/* After a round, drops the trials that have no chance left. Keeps their order. */
void sweep_drop_losers(struct sweep *sweep);
/* Sorts the trials, the best first, and compares each with that one. */
void sweep_rank(struct sweep *sweep);
void sweep_print(const struct sweep *sweep);
int sweep_write(const struct sweep *sweep, const char *path);
void sweep_free(struct sweep *sweep);

/* The words of a trial's mpiexec, as a shell takes them. The caller frees the text. */
char *sweep_command_line(const struct sweep *sweep, const struct trial *trial);

/* Has sweep_free free the text, and returns it. */
char *sweep_own(struct sweep *sweep, char *text);
struct axis *sweep_new_axis(struct sweep *sweep);
/* Reads RANKSxTHREADS, such as 8x2. */
bool sweep_read_pair(const char *text, int *ranks, int *threads);

#endif

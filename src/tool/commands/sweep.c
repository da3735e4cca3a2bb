/* hearth sweep: time a program under each combination of some options. */
#include "tool/sweep/sweep.h"
#include "base/error.h"
#include "launch/abi.h"
#include "launch/status.h"
#include "tool/commands/commands.h"
#include "tool/sweep/candidates.h"

#include <stdlib.h>
#include <unistd.h>

/* The files come first: they must not depend on a reader of the table. */
static int report(struct sweep *sweep)
{
    int status = 0;
    sweep_rank(sweep);
    for (int i = 0; i < sweep->outputs.count; i++) {
        int error = sweep_write(sweep, sweep->outputs.items[i]);
        if (error)
            status = status_after_error(error);
    }
    sweep_print(sweep);
    /* Many programs refuse some numbers of ranks, and --auto cannot know which. */
    for (int i = 0; i < (sweep->is_automatic ? 1 : sweep->trial_count); i++)
        if (sweep->trials[i].failure_count)
            status = STATUS_FAILED;
    if (status_after_printing())
        status = STATUS_FAILED;
    return sweep->stop_signal ? STATUS_SIGNALLED + sweep->stop_signal : status;
}

static int run_and_report(struct sweep *sweep)
{
    int error = sweep_run(sweep);
    int failure = error ? status_after_error(error) : 0, status = report(sweep);
    return failure ? failure : status;
}

static int add_candidates(struct sweep *sweep)
{
    struct machine machine;
    TRY(machine_read(&machine));
    bool has_threads = getenv("OMP_NUM_THREADS") || abi_needs_openmp(sweep->command, environ, NULL);
    int error = candidates_add(sweep, &machine, has_threads);
    machine_free(&machine);
    return error;
}

static int prepare(struct sweep *sweep, char **words)
{
    TRY(sweep_parse(sweep, words));
    if (sweep->is_automatic)
        TRY(add_candidates(sweep));
    return sweep_make_trials(sweep);
}

int hearth_sweep(char **words)
{
    struct sweep sweep;
    int error = prepare(&sweep, words);
    int status = error ? status_after_error(error) : run_and_report(&sweep);
    sweep_free(&sweep);
    return status;
}

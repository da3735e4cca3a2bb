/* hearth sweep: time a program under each combination of some options. */
#include "tool/sweep/sweep.h"
#include "launch/status.h"
#include "tool/commands/commands.h"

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
    for (int i = 0; i < sweep->trial_count; i++)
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

int hearth_sweep(char **words)
{
    struct sweep sweep;
    int error = sweep_parse(&sweep, words);
    int status = error ? status_after_error(error) : run_and_report(&sweep);
    sweep_free(&sweep);
    return status;
}

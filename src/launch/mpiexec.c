#include "launch/mpiexec.h"

#include "base/error.h"
#include "base/settings.h"
#include "base/version.h"
#include "launch/place/machine_transfer.h"
#include "launch/place/show.h"
#include "launch/run/run.h"
#include "launch/spawned.h"

#include <fcntl.h>
#include <stdlib.h>

/* Otherwise the next file to be opened would be taken for the missing stream. */
static void open_standard_streams(void)
{
    for (int fd; (fd = open("/dev/null", O_RDWR)) >= 0;)
        if (fd > STDERR_FILENO) {
            close(fd);
            return;
        }
}

static void adopt_variable(const char *theirs, const char *ours)
{
    const char *value = getenv(theirs);
    if (value)
        setenv(ours, value, false);
}

/* Reports a bad setting here, once, and not from every rank. */
static int load_settings(struct options *options)
{
    for (int i = 0; i < options->variables.count; i++)
        putenv(options->variables.items[i]);
    adopt_variable("OMPI_MCA_coll_sync_barrier_before", "HEARTH_COLL_SYNC_BEFORE");
    adopt_variable("OMPI_MCA_coll_sync_barrier_after", "HEARTH_COLL_SYNC_AFTER");
    int error = settings_load(true);
    request_note_environment(&options->placement);
    char **own = environ;
    for (int i = 0; i < options->program_count && !error; i++) {
        environ = options->programs[i].variables.items;
        error = settings_check(environ);
        request_note_environment(&options->placement);
    }
    environ = own;
    const char *timeout = getenv("MPIEXEC_TIMEOUT");
    if (!error && !options->timeout && timeout && *timeout &&
        options_read_timeout(options, timeout))
        return fail(MPI_ERR_ARG, "MPIEXEC_TIMEOUT: %s", error_detail(MPI_ERR_ARG));
    return error;
}

static int make_plan(struct plan *plan, const struct options *options)
{
    int size = options_size(options);
    bool is_shown = options->action != ACTION_RUN || options->reports_bindings;
    if (is_shown || plan_needs_whole_machine(&options->placement, size))
        TRY(machine_fetch(&plan->machine));
    else
        machine_read_nodes(&plan->machine);
    return plan_make(plan, &options->placement, size);
}

static int carry_out(const struct options *options, const struct plan *plan)
{
    if (options->action == ACTION_RUN) {
        if (options->reports_bindings)
            plan_report(plan, stderr);
        return run_job(options, plan);
    }
    (options->action == ACTION_CSV ? plan_write_csv : plan_draw)(plan, stdout);
    return status_after_printing();
}

static int act(struct options *options)
{
    if (options->action == ACTION_HELP) {
        options_write_help(stdout);
        return status_after_printing();
    }
    if (options->action == ACTION_VERSION) {
        puts("mpiexec (Hearth MPI) " HEARTH_VERSION);
        return status_after_printing();
    }
    struct plan plan = {0};
    int error = load_settings(options);
    if (!error)
        error = make_plan(&plan, options);
    int status = error ? status_after_error(error) : carry_out(options, &plan);
    plan_free(&plan);
    return status;
}

int mpiexec(char **words)
{
    static struct options options; /* the environment keeps some of its strings */
    words = spawned_detach(words);
    open_standard_streams();
    int error = options_parse(&options, words);
    return error ? status_after_error(error) : act(&options);
}

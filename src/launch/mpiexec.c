#include "launch/mpiexec.h"

#include "base/error.h"
#include "base/settings.h"
#include "base/version.h"
#include "launch/abi.h"
#include "launch/place/claims.h"
#include "launch/place/machine_transfer.h"
#include "launch/place/show.h"
#include "launch/run/run.h"
#include "launch/spawned.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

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

/* The count that an outer mpiexec has chosen was for its own ranks. */
static void forget_chosen_threads(void)
{
    const char *threads = getenv("OMP_NUM_THREADS"), *chosen = getenv(CHOSEN_THREADS_VARIABLE);
    if (threads && chosen && strcmp(threads, chosen) == 0)
        unsetenv("OMP_NUM_THREADS");
    unsetenv(CHOSEN_THREADS_VARIABLE);
}

/* Reports a bad setting here, once, and not from every rank. */
static int load_settings(struct options *options)
{
    for (int i = 0; i < options->variables.count; i++)
        putenv(options->variables.items[i]);
    adopt_variable("OMPI_MCA_coll_sync_barrier_before", "HEARTH_COLL_SYNC_BEFORE");
    adopt_variable("OMPI_MCA_coll_sync_barrier_after", "HEARTH_COLL_SYNC_AFTER");
    int error = settings_load(true);
    char **own = environ;
    for (int i = 0; i < options->program_count && !error; i++) {
        environ = options->programs[i].variables.items;
        error = settings_check(environ);
    }
    environ = own;
    const char *timeout = getenv("MPIEXEC_TIMEOUT");
    if (!error && !options->timeout && timeout && *timeout &&
        options_read_timeout(options, timeout))
        return fail(MPI_ERR_ARG, "MPIEXEC_TIMEOUT: %s", error_detail(MPI_ERR_ARG));
    return error;
}

static void look_for_openmp(const struct options *options, struct placement_request *requests)
{
    for (int i = 0; i < options->program_count; i++) {
        const struct program *program = &options->programs[i];
        if (!requests[i].threads.count && program->arguments.count)
            requests[i].threads.is_openmp =
                abi_needs_openmp(program->arguments.items, environ, program->directory);
    }
}

static int plan_beside_other_jobs(struct plan *plan, const struct options *options,
                                  const struct placement_request *requests)
{
    struct claims claims;
    claims_begin(&claims);
    plan->load = claims.others;
    plan->first_cpu = sched_getcpu();
    int error = plan_make(plan, requests, options->program_count);
    claims_end(&claims, !error && options->action == ACTION_RUN ? &plan->load : &claims.others);
    return error;
}

/* The plan is the one that a run would get, but reports name objects by hwloc's numbers. */
static int replace_outline(struct machine *machine)
{
    machine_free(machine);
    return machine_fetch(machine);
}

static bool is_plain_run(const struct options *options, const struct placement_request *request)
{
    const struct threading *threads = &request->threads;
    return options->action == ACTION_RUN && !options->reports_bindings &&
           options->program_count == 1 && request->size && !request_is_explicit(request) &&
           !request->must_not_overload && threads->count <= 1 && !threads->is_openmp &&
           !threads->are_pinned;
}

static int make_plan(struct plan *plan, const struct options *options,
                     struct placement_request *requests)
{
    bool is_outline = !plan_needs_whole_machine(requests, options->program_count);
    look_for_openmp(options, requests);
    if (is_outline) {
        machine_read_nodes(&plan->machine);
        /* It will not be bound, whatever the cores and the other jobs. */
        if (is_plain_run(options, requests) && machine_read_if_uniform(&plan->machine))
            return plan_make(plan, requests, 1);
        machine_read_outline(&plan->machine);
    } else {
        TRY(machine_fetch(&plan->machine));
    }
    TRY(plan->machine.is_simulated ? plan_make(plan, requests, options->program_count)
                                   : plan_beside_other_jobs(plan, options, requests));
    if (options->action == ACTION_RUN && !options->reports_bindings)
        return MPI_SUCCESS;
    plan->inherited = memory_policy_current();
    return is_outline ? replace_outline(&plan->machine) : MPI_SUCCESS;
}

static void show_warnings(const struct options *options, const struct strings *warnings)
{
    for (int i = 0; i < warnings->count && !options->is_quiet; i++)
        complain("%s", warnings->items[i]);
}

static int report_pid(const char *path)
{
    int fd = !strcmp(path, "-")   ? dup(STDOUT_FILENO)
             : !strcmp(path, "+") ? dup(STDERR_FILENO)
                                  : open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (fd < 0 || dprintf(fd, "%d\n", getpid()) < 0 || close(fd) != 0)
        return fail(MPI_ERR_ARG, "--report-pid: cannot write %.200s: %s", path, strerror(errno));
    return MPI_SUCCESS;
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

static int act(struct options *options, bool is_spawned)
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
    forget_chosen_threads();
    struct placement_request *requests = options_make_requests(options, is_spawned);
    show_warnings(options, &options->warnings);
    int error = load_settings(options);
    if (!error)
        error = make_plan(&plan, options, requests);
    free(requests);
    show_warnings(options, &plan.warnings);
    if (!error && options->pid_file)
        error = report_pid(options->pid_file);
    int status = error ? status_after_error(error) : carry_out(options, &plan);
    plan_free(&plan);
    return status;
}

int mpiexec(char **words)
{
    static struct options options; /* the environment keeps some of its strings */
    char **own_words = spawned_detach(words);
    open_standard_streams();
    int error = options_parse(&options, own_words);
    return error ? status_after_error(error) : act(&options, own_words != words);
}

#include "launch/run/run.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "launch/run/command.h"
#include "launch/run/findings.h"
#include "launch/run/front.h"
#include "launch/run/output_files.h"
#include "launch/run/profile_request.h"
#include "launch/spawned.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static int create_job(struct launch_run *run)
{
    const struct options *options = run->options;
    if (options->stdin_rank >= run->size)
        return fail(MPI_ERR_ARG, "--stdin names rank %d, but the ranks are 0 to %d",
                    options->stdin_rank, run->size - 1);
    TRY(job_create(run->size, &run->job));
    struct job_header *header = run->job->header;
    header->launcher_pid = run->front;
    header->clock_origin = spawned_clock_origin();
    char locator[JOB_LOCATOR_BYTES];
    job_write_locator(run->job, locator);
    run->job_variable = text_format("%s:%" PRId64, locator, header->clock_origin);
    if (options->universe_size || options->hosts.slots > 1)
        header->universe_size = (int)max64(
            run->size, options->universe_size ? options->universe_size : options->hosts.slots);
    plan_write_to_job(run->plan, &options->placement, header);
    return profile_request(run);
}

/* A grace that the user has chosen holds for checkpoints too. */
static int64_t checkpoint_time_in(char **environment)
{
    static const char grace[] = "HEARTH_GRACE_MILLISECONDS=";
    for (char **variable = environment; *variable; variable++)
        if (strncmp(*variable, grace, strlen(grace)) == 0 && (*variable)[strlen(grace)])
            return setting_in(environment, &settings.grace_milliseconds) * MILLISECOND;
    return 60 * (int64_t)SECOND;
}

/* The launcher watches and ends the job as a whole, so it is as patient as any program asks. */
static void adopt_settings(struct launch_run *run)
{
    settings.grace_milliseconds = 0;
    settings.detect_deadlock = true;
    settings.check = CHECKING_OFF;
    for (int i = 0; i < run->options->program_count; i++) {
        char **environment = run->commands[i].environment.items;
        settings.grace_milliseconds = max64(settings.grace_milliseconds,
                                            setting_in(environment, &settings.grace_milliseconds));
        run->checkpoint_time = max64(run->checkpoint_time, checkpoint_time_in(environment));
        settings.detect_deadlock &= setting_in(environment, &settings.detect_deadlock);
        settings.check = max64(settings.check, setting_in(environment, &settings.check));
    }
}

static int prepare_commands(struct launch_run *run)
{
    for (int i = 0, rank = 0; i < run->options->program_count; i++) {
        const struct program *program = &run->options->programs[i];
        TRY(command_prepare(&run->commands[i], program, run));
        for (int end = program->count ? rank + program->count : run->size; rank < end; rank++) {
            run->ranks[rank].command = &run->commands[i];
            run_record(run, rank)->appnum = i;
        }
    }
    adopt_settings(run);
    return MPI_SUCCESS;
}

int run_job(const struct options *options, const struct plan *plan)
{
    struct launch_run run = {
        .options = options,
        .plan = plan,
        .size = plan->size,
        .commands = memory_zeroed(options->program_count, sizeof *run.commands),
        .ranks = memory_zeroed(plan->size, sizeof *run.ranks),
        .began = clock_now(),
        .front = getpid(),
        .unstarted_rank = NO_RANK,
    };
    int error = create_job(&run);
    if (!error)
        error = prepare_commands(&run);
    if (!error)
        error = findings_prepare(&run);
    if (!error)
        error = output_files_create(options, run.size);
    int status = error ? status_after_error(error) : front_run(&run);
    if (run.job) /* for a job that has spawned this one, and cannot wait for it */
        atomic_store_explicit(&run.job->header->exit_status, status + 1, memory_order_relaxed);
    for (int i = 0; i < options->program_count; i++)
        command_free(&run.commands[i]);
    free(run.job_variable);
    free(run.commands);
    free(run.ranks);
    return status;
}

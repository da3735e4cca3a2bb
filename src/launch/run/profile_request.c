#include "launch/run/profile_request.h"

#include "base/error.h"
#include "launch/helper.h"
#include "observe/profile.h"

#include <stdlib.h>

int profile_request(const struct launch_run *run)
{
    if (!run->options->profiles.count)
        return MPI_SUCCESS;
    if (!profile_has_pairs(run->job))
        return fail(MPI_ERR_ARG, "--profile takes up to %d ranks, and this job has %d; use fewer",
                    PROFILE_MOST_RANKS, run->size);
    tally_set(&run->job->header->profile_until, PROFILE_FOR_EVER);
    return MPI_SUCCESS;
}

static void append_all(struct strings *words, const struct strings *more)
{
    for (int i = 0; i < more->count; i++)
        strings_append(words, more->items[i]);
}

int profile_deliver(const struct launch_run *run, int status)
{
    const struct options *options = run->options;
    if (!options->profiles.count)
        return status;
    if (atomic_load_explicit(&run->job->header->latest_id, memory_order_relaxed))
        complain(
            "--profile covers only the first MPI program that each rank ran; give each program "
            "an mpiexec of its own");
    char locator[JOB_LOCATOR_BYTES], status_text[16];
    job_write_locator(run->job, locator);
    snprintf(status_text, sizeof status_text, "%d", status);
    struct strings words = {0};
    append_all(&words, &(struct strings){(char *[]){"hearth", "profile", locator, status_text}, 4});
    append_all(&words, &options->profiles);
    for (int i = 0; i < options->program_count; i++) {
        strings_append(&words, i ? ":" : "--");
        append_all(&words, &options->programs[i].arguments);
    }
    char *answer;
    size_t bytes;
    int error = helper_ask(words.items, &answer, &bytes);
    if (error)
        complain("--profile: %s", error_detail(error));
    else if (bytes)
        complain("%s", answer);
    free(answer);
    free(words.items);
    return error && !status ? STATUS_FAILED : status;
}

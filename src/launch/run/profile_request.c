#include "launch/run/profile_request.h"

#include "base/error.h"
#include "launch/helper.h"
#include "launch/text.h"
#include "observe/profile.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* That is 200 MB in the ranks, and a file that a browser can still open. */
enum { TRACE_EVENTS_IN_ALL = 4000000 };

/* NULL if neither is given. */
static const char *option_given(const struct options *options)
{
    if (options->profiles.count)
        return "--profile";
    return options->trace ? "--trace" : NULL;
}

static bool find_folder(const char *path, struct stat *folder)
{
    char *name = text_format("%.*s.", (int)(basename(path) - path), path);
    bool is_found = stat(name, folder) == 0;
    free(name);
    return is_found;
}

/* The files need not exist yet. */
static bool name_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return strcmp(basename(a), basename(b)) == 0 && find_folder(a, &first) &&
           find_folder(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

int profile_request(const struct launch_run *run)
{
    const struct options *options = run->options;
    if (options->trace_events && !options->trace)
        return fail(MPI_ERR_ARG, "--trace-events does nothing alone; add --trace FILE.json");
    if (!option_given(options))
        return MPI_SUCCESS;
    if (!profile_has_pairs(run->job))
        return fail(MPI_ERR_ARG, "%s takes up to %d ranks, and this job has %d; use fewer",
                    option_given(options), PROFILE_MOST_RANKS, run->size);
    for (int i = 0; options->trace && i < options->profiles.count; i++)
        if (name_same_file(options->trace, options->profiles.items[i]))
            return fail(MPI_ERR_ARG,
                        "--profile and --trace both name %.200s; give each its own file",
                        options->trace);
    if (options->trace)
        run->job->header->trace_events =
            options->trace_events ? options->trace_events : TRACE_EVENTS_IN_ALL / run->size;
    tally_set(&run->job->header->profile_until, PROFILE_FOR_EVER);
    return MPI_SUCCESS;
}

/* Each of `more` comes after `option`, unless that is NULL. */
static void append_all(struct strings *words, char *option, const struct strings *more)
{
    for (int i = 0; i < more->count; i++) {
        if (option)
            strings_append(words, option);
        strings_append(words, more->items[i]);
    }
}

/* tool/commands/profile.c reads them. */
static struct strings helper_words(const struct options *options, char *locator, char *status)
{
    struct strings words = {0};
    append_all(&words, NULL,
               &(struct strings){(char *[]){"hearth", "profile", locator, status}, 4});
    append_all(&words, "--profile", &options->profiles);
    append_all(&words, "--trace",
               &(struct strings){(char *[]){(char *)options->trace}, !!options->trace});
    append_all(&words, "--option", &options->placement_words);
    for (int i = 0; i < options->program_count; i++) {
        strings_append(&words, i ? ":" : "--");
        append_all(&words, NULL, &options->programs[i].arguments);
    }
    return words;
}

int profile_deliver(const struct launch_run *run, int status)
{
    const char *option = option_given(run->options);
    if (!option)
        return status;
    if (atomic_load_explicit(&run->job->header->latest_id, memory_order_relaxed))
        complain("%s covers only the first MPI program that each rank ran; give each program an "
                 "mpiexec of its own",
                 option);
    char locator[JOB_LOCATOR_BYTES], status_text[16], *answer;
    job_write_locator(run->job, locator);
    snprintf(status_text, sizeof status_text, "%d", status);
    struct strings words = helper_words(run->options, locator, status_text);
    size_t bytes;
    int error = helper_ask(words.items, &answer, &bytes), own_status = error ? STATUS_FAILED : 0;
    if (error) {
        complain("%s", error_detail(error));
    } else if (bytes) {
        fputs(answer, stdout);
        own_status = status_after_printing();
    }
    free(answer);
    free(words.items);
    return status ? status : own_status;
}

/* hearth profile LOCATOR STATUS FILE... -- COMMAND...: mpiexec runs it when a job has ended. */
#include "observe/profile.h"
#include "base/error.h"
#include "launch/status.h"
#include "launch/text.h"
#include "tool/commands/commands.h"
#include "tool/profile/collect.h"

#include <string.h>

static bool has_any_rank_counted(struct job *job)
{
    for (int rank = 0; rank < job->header->size; rank++)
        if (profile_of_rank(job, rank))
            return true;
    return false;
}

static int write_profiles(const char *locator, int status, char **files, char **separator)
{
    struct job *job;
    struct machine machine;
    TRY(job_open_locator(locator, &job));
    TRY(hearth_read_machine(&machine));
    json_t *document = document_create(DOCUMENT_PROFILE, separator + 1);
    json_object_set_new(document, "exit_status", json_integer(status));
    profile_collect(document, job, &machine);
    int error = MPI_SUCCESS;
    for (; files < separator; files++)
        if (document_write(document, DOCUMENT_PROFILE, *files))
            error = MPI_ERR_OTHER;
    json_decref(document);
    machine_free(&machine);
    if (!error && !has_any_rank_counted(job))
        fputs("the profile is empty, because no rank called MPI_Init", stdout);
    return error;
}

int hearth_profile(char **words)
{
    char **separator = words;
    while (*separator && strcmp(*separator, "--") != 0)
        separator++;
    int status;
    if (!*separator || separator < words + 2 || !text_to_number(words[1], 0, UINT8_MAX, &status))
        return hearth_refuse("profile", NULL);
    int error = write_profiles(words[0], status, words + 2, separator);
    if (!error)
        return status_after_printing();
    fputs(error_detail(error), stdout);
    return STATUS_FAILED;
}

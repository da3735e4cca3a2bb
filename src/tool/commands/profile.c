/* What mpiexec runs when a job with --profile or --trace has ended:
 *
 *     hearth profile LOCATOR STATUS [--profile FILE | --trace FILE | --option WORD]... --
 * COMMAND...
 *
 * It prints the summary if that is asked for, or else the cause of its failure. */
#include "base/error.h"
#include "launch/output_name.h"
#include "launch/status.h"
#include "launch/text.h"
#include "tool/commands/commands.h"
#include "tool/profile/collect.h"
#include "tool/profile/report.h"
#include "tool/profile/trace.h"

#include <stdlib.h>
#include <string.h>

struct profile_order {
    int status;
    struct strings files;
    const char *trace;
    json_t *options;
    char **command;
};

static bool has_any_rank_counted(struct job *job)
{
    for (int rank = 0; rank < job->header->size; rank++)
        if (profile_of_rank(job, rank))
            return true;
    return false;
}

/* One file that cannot be written does not cost the others. Without a failure before or here, it
 * prints the summary. */
static int write_profiles(struct job *job, const struct profile_order *order, int error)
{
    struct machine machine;
    TRY(hearth_read_machine(&machine));
    json_t *document = document_create(DOCUMENT_PROFILE, order->command);
    json_object_set_new(document, "exit_status", json_integer(order->status));
    json_object_set(document, "placement_options", order->options);
    profile_collect(document, job, &machine);
    bool prints = false;
    for (char **file = order->files.items; *file; file++)
        if (output_is_stdout(*file))
            prints = true;
        else if (report_write(document, *file))
            error = MPI_ERR_OTHER;
    if (prints && !error)
        report_summary(document, stdout);
    json_decref(document);
    machine_free(&machine);
    return error;
}

static int carry_out(const char *locator, const struct profile_order *order)
{
    struct job *job;
    TRY(job_open_locator(locator, &job));
    if (!has_any_rank_counted(job))
        complain("the %s is empty, because no rank called MPI_Init",
                 order->files.count ? "profile" : "trace");
    int error = order->trace ? trace_write(job, order->trace) : MPI_SUCCESS;
    return order->files.count ? write_profiles(job, order, error) : error;
}

static bool read_order(char **words, struct profile_order *order)
{
    if (!words[0] || !words[1] || !text_to_number(words[1], 0, UINT8_MAX, &order->status))
        return false;
    for (words += 2; words[0] && words[1] && strcmp(words[0], "--") != 0; words += 2)
        if (strcmp(words[0], "--profile") == 0)
            strings_append(&order->files, words[1]);
        else if (strcmp(words[0], "--trace") == 0)
            order->trace = words[1];
        else
            json_array_append_new(order->options, document_text(words[1]));
    order->command = words + 1;
    return *words && strcmp(*words, "--") == 0;
}

int hearth_profile(char **words)
{
    struct profile_order order = {.options = json_array()};
    bool is_valid = read_order(words, &order);
    int error = is_valid ? carry_out(words[0], &order) : MPI_SUCCESS;
    json_decref(order.options);
    free(order.files.items);
    if (!is_valid)
        return hearth_refuse("profile", NULL);
    if (!error)
        return status_after_printing();
    fputs(error_detail(error), stdout);
    return STATUS_FAILED;
}

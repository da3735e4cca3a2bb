#include "launch/run/findings.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "launch/helper.h"
#include "launch/run/turns.h"
#include "launch/suppressions.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static struct strings suppressions;
static int verdict_count, reported_count;
static bool has_ended_job;

static const char *files_named_in(const struct strings *environment)
{
    static const char name[] = "HEARTH_CHECK_SUPPRESSIONS=";
    for (int i = 0; i < environment->count; i++)
        if (strncmp(environment->items[i], name, strlen(name)) == 0)
            return environment->items[i] + strlen(name);
    return "";
}

static int read_files(const char *files)
{
    char *list = memory_copy_string(files), *rest = list;
    int error = MPI_SUCCESS;
    for (const char *path; !error && (path = strtok_r(rest, "\n", &rest));)
        error = suppressions_read(path, &suppressions);
    free(list);
    return error;
}

int findings_prepare(const struct launch_run *run)
{
    const char *before = "";
    for (int i = 0; i < run->options->program_count; i++) {
        const char *files = files_named_in(&run->commands[i].environment);
        if (strcmp(files, before) != 0)
            TRY(read_files(before = files));
    }
    return MPI_SUCCESS;
}

static int ask_for_reports(char *occasion, struct job *job, struct exit_reason *reason)
{
    char locator[JOB_LOCATOR_BYTES], *reports;
    job_write_locator(job, locator);
    char *start[] = {"hearth", "findings", occasion, locator, program_invocation_short_name};
    struct strings words = {0};
    for (size_t i = 0; i < LENGTH_OF(start); i++)
        strings_append(&words, start[i]);
    for (int i = 0; i < suppressions.count; i++)
        strings_append(&words, suppressions.items[i]);
    size_t bytes;
    int error = helper_ask(words.items, &reports, &bytes);
    if (!error && bytes)
        exit_reason_add_lines(reason, reports);
    free(reports);
    free(words.items);
    return error;
}

static void end_job(struct exit_reason *reason)
{
    has_ended_job = reason->ends_job = true;
    if (!reason->status)
        reason->status = STATUS_FAILED;
}

/* What was posted after `hearth` looked has no proposal yet, and stays pending. Returns whether a
 * suspicion has been excused. */
static bool give_verdicts(struct job *job, struct exit_reason *reason)
{
    bool has_excused = false;
    FOR_EACH_FINDING (posted, job) {
        if (finding_verdict(posted) == posted->proposal)
            continue;
        verdict_count++;
        reported_count += posted->proposal >= VERDICT_REPORTED && !posted->is_repeat;
        has_excused |= posted->finding.is_suspicion && finding_lets_job_go_on(posted->proposal);
        if (posted->proposal == VERDICT_ENDS_JOB)
            end_job(reason);
        atomic_store_explicit(&posted->verdict, posted->proposal, memory_order_relaxed);
    }
    return has_excused;
}

/* Only a suspicion can be left unreported. */
static void give_up(struct job *job, struct exit_reason *reason, int error)
{
    FOR_EACH_FINDING (posted, job) {
        if (posted->proposal != VERDICT_PENDING)
            continue;
        posted->proposal = posted->finding.is_suspicion ? VERDICT_HELD_BACK : VERDICT_ENDS_JOB;
        if (!posted->finding.is_suspicion)
            exit_reason_note(reason, "check failed: %s", posted->finding.fault);
    }
    exit_reason_note(reason, "--check cannot give its full report: %.400s", error_detail(error));
}

static bool judge_job(char *occasion, struct job *job, struct exit_reason *reason)
{
    int error = ask_for_reports(occasion, job, reason);
    if (error)
        give_up(job, reason, error);
    return give_verdicts(job, reason);
}

void findings_judge(struct exit_reason *reason)
{
    for (const struct run_turn *turn = turns_first(); turn && !has_ended_job; turn = turn->next) {
        const struct posted_finding *latest = finding_latest(turn->job);
        if (latest && finding_verdict(latest) == VERDICT_PENDING)
            judge_job("new", turn->job, reason);
    }
}

bool findings_excuse_deadlock(struct exit_reason *reason, const struct launch_run *run)
{
    return (settings.check == CHECKING_CONTINUES || suppressions.count) &&
           judge_job("deadlock", run->job, reason);
}

int findings_count_verdicts(void)
{
    return verdict_count;
}

bool findings_have_ended_job(void)
{
    return has_ended_job;
}

void findings_sum_up(struct exit_reason *reason)
{
    findings_judge(reason);
    if (reported_count > has_ended_job)
        exit_reason_note(reason, "--check reported %d finding%s", reported_count,
                         plural(reported_count));
    if (reported_count && !reason->status)
        reason->status = STATUS_FAILED;
}

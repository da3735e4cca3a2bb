/* hearth findings LOCATOR LAUNCHER SUPPRESSION...: mpiexec runs it when --check has new findings.
 * It prints their reports and proposes their verdicts: see observe/finding.h. */
#include "base/error.h"
#include "base/hash.h"
#include "base/memory.h"
#include "launch/status.h"
#include "tool/commands/commands.h"
#include "tool/diagnose/report.h"
#include "tool/diagnose/stack_text.h"
#include "tool/diagnose/suppress.h"

#include <stdio.h>
#include <stdlib.h>

struct judge {
    struct job *job;
    const char *launcher; /* its name */
    struct suppression *suppressions;
    int suppression_count;
};

static void print_rule(const struct judge *judge, const struct posted_finding *posted)
{
    const char *name = rule_table[posted->rule].name;
    if (finding_sequel(posted) == SEQUEL_ENDS) {
        printf("  Rule %s. Checking cannot go on after it, so it cannot be suppressed.\n", name);
        return;
    }
    char *line = suppress_suggest(judge->job, posted);
    printf("  Rule %s. To skip it, put this in a file for --suppressions: %s\n", name, line);
    free(line);
    if (finding_sequel(posted) == SEQUEL_ENDS_UNLESS_SUPPRESSED)
        puts("  Going on might hang or damage data, so even --check=continue ends the job here.");
}

static void print_actors(struct job *job, struct actor *actors, int count)
{
    char *before = NULL;
    for (int i = 0; i < count; i++) {
        char *stack = stack_text(job, &actors[i].site.stack);
        bool is_long_repeat =
            before && strcmp(stack, before) == 0 && strchr(stack, '\n') != strrchr(stack, '\n');
        text_make_printable(actors[i].deed);
        printf("  %s: %s%s\n%s", actors[i].who, actors[i].site.call, actors[i].deed,
               is_long_repeat ? "      at the same place\n" : stack);
        free(before);
        before = stack;
    }
    free(before);
}

static void print_finding(const struct judge *judge, const struct posted_finding *posted)
{
    struct finding finding = posted->finding;
    text_make_printable(finding.fault);
    printf("%s: check failed: %s\n", judge->launcher, finding.fault);
    print_actors(judge->job, finding.actors, finding.actor_count);
    report_print_paragraph(finding.remedy);
    print_rule(judge, posted);
}

/* A compiler may make several calls of one line, by unrolling a loop for instance. */
static uint64_t hash_site_as_shown(void *job, const struct site *site)
{
    char *stack = stack_text(job, &site->stack);
    uint64_t hash = hash_add_text(hash_add_text(0, site->call), stack);
    free(stack);
    return hash;
}

static bool was_shown_before(struct job *job, const struct posted_finding *posted)
{
    const struct posted_finding *earlier = finding_at(job, posted->earlier);
    while (earlier &&
           (earlier->proposal != VERDICT_REPORTED || earlier->shown_as != posted->shown_as))
        earlier = finding_at(job, earlier->earlier);
    return earlier;
}

static enum verdict judge_finding(const struct judge *judge, struct posted_finding *posted)
{
    if (finding_sequel(posted) != SEQUEL_ENDS &&
        suppress_matches(judge->suppressions, judge->suppression_count, judge->job, posted))
        return VERDICT_SUPPRESSED;
    posted->shown_as = finding_hash(&posted->finding, posted->rule, hash_site_as_shown, judge->job);
    posted->is_repeat = !posted->would_end_job && was_shown_before(judge->job, posted);
    if (!posted->is_repeat)
        print_finding(judge, posted);
    return posted->would_end_job ? VERDICT_ENDS_JOB : VERDICT_REPORTED;
}

/* Oldest first, up to one that ends the job. */
static void judge_pending(const struct judge *judge)
{
    struct posted_finding **pending = NULL;
    int count = 0;
    FOR_EACH_FINDING (posted, judge->job) {
        if (finding_verdict(posted) != VERDICT_PENDING)
            break;
        pending = memory_resize(pending, count + 1, sizeof *pending);
        pending[count++] = posted;
    }
    for (enum verdict verdict = VERDICT_PENDING; count-- > 0 && verdict != VERDICT_ENDS_JOB;)
        verdict = pending[count]->proposal = judge_finding(judge, pending[count]);
    free(pending);
}

int hearth_findings(char **words)
{
    if (!words[0] || !words[1])
        return hearth_refuse("findings", NULL);
    struct judge judge = {.launcher = words[1]};
    char **lines = words + 2;
    while (lines[judge.suppression_count])
        judge.suppression_count++;
    judge.suppressions = memory_zeroed(judge.suppression_count + 1, sizeof *judge.suppressions);
    int error = job_open_locator(words[0], &judge.job);
    for (int i = 0; i < judge.suppression_count && !error; i++)
        error = suppression_parse(lines[i], &judge.suppressions[i]);
    if (error)
        fputs(error_detail(error), stdout);
    else
        judge_pending(&judge);
    free(judge.suppressions);
    return error ? STATUS_FAILED : status_after_printing();
}

/* hearth findings new|deadlock LOCATOR LAUNCHER SUPPRESSION...: mpiexec runs it when --check has
 * new findings, or the job is deadlocked. It prints reports and proposes verdicts: see
 * observe/finding.h. */
#include "base/error.h"
#include "base/hash.h"
#include "base/memory.h"
#include "launch/status.h"
#include "tool/commands/commands.h"
#include "tool/diagnose/culprits.h"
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
    suppress_print_hint(judge->job, posted);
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

static bool was_shown_before(struct job *job, uint64_t shown_as)
{
    FOR_EACH_FINDING (posted, job)
        if (posted->proposal == VERDICT_REPORTED && posted->shown_as == shown_as)
            return true;
    return false;
}

static enum verdict report_finding(const struct judge *judge, struct posted_finding *posted)
{
    posted->shown_as = finding_hash(&posted->finding, posted->rule, hash_site_as_shown, judge->job);
    posted->is_repeat = !posted->would_end_job && was_shown_before(judge->job, posted->shown_as);
    if (!posted->is_repeat)
        print_finding(judge, posted);
    return posted->would_end_job ? VERDICT_ENDS_JOB : VERDICT_REPORTED;
}

static enum verdict judge_finding(const struct judge *judge, struct posted_finding *posted)
{
    if (finding_sequel(posted) != SEQUEL_ENDS &&
        suppress_matches(judge->suppressions, judge->suppression_count, judge->job, posted))
        return VERDICT_SUPPRESSED;
    return posted->finding.is_suspicion ? VERDICT_HELD_BACK : report_finding(judge, posted);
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

/* Asking makes the ranks post their suspicions. One that is suppressed may be all that is in the
 * way. One that would end the job is left to the deadlock's report, which says more. */
static void judge_deadlock(const struct judge *judge)
{
    struct answers answers = answers_collect(judge->job, true);
    judge_pending(judge);
    bool has_suppressed = false;
    for (int i = 0; i < answers.count; i++) {
        const struct posted_finding *posted =
            finding_at(judge->job, answers.items[i].wait.suspicion);
        has_suppressed |= posted && posted->proposal == VERDICT_SUPPRESSED;
    }
    struct culprits culprits = culprits_among(judge->job, &answers);
    for (int i = 0; i < culprits.count && !has_suppressed; i++)
        if (!culprits.items[i]->would_end_job && culprits.items[i]->proposal == VERDICT_HELD_BACK)
            culprits.items[i]->proposal = report_finding(judge, culprits.items[i]);
    free(culprits.items);
    answers_free(&answers);
}

int hearth_findings(char **words)
{
    if (!words[0] || !words[1] || !words[2])
        return hearth_refuse("findings", NULL);
    struct judge judge = {.launcher = words[2]};
    char **lines = words + 3;
    while (lines[judge.suppression_count])
        judge.suppression_count++;
    judge.suppressions = memory_zeroed(judge.suppression_count + 1, sizeof *judge.suppressions);
    int error = job_open_locator(words[1], &judge.job);
    for (int i = 0; i < judge.suppression_count && !error; i++)
        error = suppression_parse(lines[i], &judge.suppressions[i]);
    if (error)
        fputs(error_detail(error), stdout);
    else if (text_is_one_of(words[0], "deadlock"))
        judge_deadlock(&judge);
    else
        judge_pending(&judge);
    free(judge.suppressions);
    return error ? STATUS_FAILED : status_after_printing();
}

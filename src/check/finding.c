#include "check/finding.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/fork.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/settings.h"
#include "object/abort.h"
#include "shm/heap.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_FINDINGS = 10000, VERDICT_POLL_TIME = 2 * MILLISECOND };

void site_capture(struct site *site, const char *call)
{
    snprintf(site->call, sizeof site->call, "%s", call);
    stack_capture(&site->stack);
}

static uint64_t hash_site(void *unused, const struct site *site)
{
    (void)unused;
    return hash_add_text(stack_hash(&site->stack), site->call);
}

bool sites_are_same(const struct site *a, const struct site *b)
{
    return strcmp(a->call, b->call) == 0 && memcmp(&a->stack, &b->stack, sizeof a->stack) == 0;
}

static void name_actor(struct actor *actor, const struct peer *peer, int rank)
{
    int in_job = peer_rank_in_job(peer);
    if (peer->job != own_job)
        snprintf(actor->who, sizeof actor->who, "rank %d of another job", in_job);
    else if (rank >= 0 && rank != in_job)
        snprintf(actor->who, sizeof actor->who, "rank %d (rank %d in the communicator)", in_job,
                 rank);
    else
        snprintf(actor->who, sizeof actor->who, "rank %d", in_job);
}

void finding_add_actor(struct finding *finding, const struct peer *peer, int rank,
                       const struct site *site, const char *deed, ...)
{
    if (finding->actor_count == FINDING_ACTORS)
        return;
    struct actor *actor = &finding->actors[finding->actor_count++];
    name_actor(actor, peer, rank);
    actor->site = *site;
    if (peer->job != own_job)
        stack_import(&site->stack, peer->job);
    va_list arguments;
    va_start(arguments, deed);
    vsnprintf(actor->deed, sizeof actor->deed, deed, arguments);
    va_end(arguments);
}

struct finding *site_findings_count(struct site_findings *findings, const struct site *site)
{
    int i = 0;
    while (i < findings->count && !sites_are_same(&findings->items[i].finding.actors[0].site, site))
        i++;
    if (i == findings->count) {
        findings->items =
            memory_resize(findings->items, ++findings->count, sizeof *findings->items);
        findings->items[i] = (struct site_finding){0};
    }
    findings->items[i].count++;
    return &findings->items[i].finding;
}

/* 0 if there is none. */
static shared_address find_posted(shared_address latest, uint64_t key)
{
    while (latest && finding_at(own_job, latest)->key != key)
        latest = finding_at(own_job, latest)->earlier;
    return latest;
}

static int number_after(shared_address latest)
{
    int number = latest ? finding_at(own_job, latest)->number + 1 : 1;
    if (number > MOST_FINDINGS)
        die("--check has findings at over %d call stacks, suppressed or not, which is its limit; "
            "mend some, or check a smaller part of the program",
            MOST_FINDINGS);
    return number;
}

/* Gives the job's one record of the finding, which is new only if no rank has posted it before. */
static shared_address post(const struct finding *finding, enum rule rule, bool *is_new)
{
    _Atomic shared_address *list = &own_job->header->findings;
    uint64_t key = finding_hash(finding, rule, hash_site, NULL);
    shared_address latest = atomic_load_explicit(list, memory_order_acquire);
    shared_address known = find_posted(latest, key);
    if (known)
        return known;

    shared_address address = heap_require(
        heap_allocate_zeroed(own_job, HEAP_RECORDS, sizeof(struct posted_finding), NODE_ANY));
    struct posted_finding *posted = finding_at(own_job, address);
    posted->rule = rule;
    posted->key = key;
    posted->finding = *finding;
    posted->would_end_job =
        settings.check != CHECKING_CONTINUES || finding_sequel(posted) != SEQUEL_MAY_GO_ON;
    do {
        posted->earlier = latest;
        posted->number = number_after(latest);
        *is_new = atomic_compare_exchange_strong_explicit(
            list, &latest, address, memory_order_acq_rel, memory_order_acquire);
    } while (!*is_new && !(known = find_posted(latest, key)));
    if (known)
        heap_free(own_job, address, sizeof *posted);
    return known ? known : address;
}

/* glibc lets an exit handler call exit, and then runs the remaining handlers. */
static void spoil_success(int status, void *unused)
{
    (void)unused;
    if (status == 0 && !fork_depth())
        exit(1);
}

static void tell_without_launcher(const struct posted_finding *posted)
{
    const struct finding *finding = &posted->finding;
    warn("check failed: %s", finding->fault);
    for (int i = 0; i < finding->actor_count; i++) {
        const struct actor *actor = &finding->actors[i];
        warn("  %s: %s%s", actor->who, actor->site.call, actor->deed);
    }
    warn("  %s", finding->remedy);
    warn("  Rule %s. For source lines, run it with mpiexec --check.",
         rule_table[posted->rule].name);
    if (posted->would_end_job)
        job_abort(1);
    if (posted->number == 1)
        on_exit(spoil_success, NULL);
}

/* The launcher ends the job if that is its verdict. */
static void await_leave_to_go_on(const struct posted_finding *posted)
{
    while (finding_verdict(posted) == VERDICT_PENDING ||
           finding_verdict(posted) == VERDICT_ENDS_JOB)
        usleep(VERDICT_POLL_TIME / MICROSECOND);
}

void finding_post(struct finding *finding, enum rule rule, const char *remedy, const char *fault,
                  ...)
{
    va_list arguments;
    va_start(arguments, fault);
    vsnprintf(finding->fault, sizeof finding->fault, fault, arguments);
    va_end(arguments);
    snprintf(finding->remedy, sizeof finding->remedy, "%s", remedy);

    bool is_new = false;
    const struct posted_finding *posted = finding_at(own_job, post(finding, rule, &is_new));
    if (is_new && !own_job->header->launcher_pid)
        tell_without_launcher(posted);
    if (posted->would_end_job)
        await_leave_to_go_on(posted);
}

void finding_describe(struct finding *finding, const char *remedy, const char *fault)
{
    snprintf(finding->fault, sizeof finding->fault, "%s", fault);
    snprintf(finding->remedy, sizeof finding->remedy, "%s", remedy);
}

shared_address finding_post_suspicion(const struct finding *finding, enum rule rule)
{
    return post(finding, rule, &(bool){false});
}

bool finding_is_excused(const struct finding *finding, enum rule rule)
{
    shared_address latest = atomic_load_explicit(&own_job->header->findings, memory_order_acquire);
    const struct posted_finding *posted =
        finding_at(own_job, find_posted(latest, finding_hash(finding, rule, hash_site, NULL)));
    return posted && finding_lets_job_go_on(finding_verdict(posted));
}

/* The files of a rank in a container can be read only while it runs. Verdicts come in order. */
void finding_await_reports(void)
{
    const struct posted_finding *latest = finding_latest(own_job);
    if (latest && own_job->header->launcher_pid)
        await_leave_to_go_on(latest);
}

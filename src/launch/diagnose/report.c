#include "launch/diagnose/report.h"

#include "base/clock.h"
#include "base/memory.h"
#include "launch/diagnose/source_line.h"
#include "launch/text.h"
#include "shm/status.h"
#include "shm/wait.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PATIENCE = 400 * MILLISECOND, /* since the last answer */
    OTHER_THREADS_TIME = 20 * MILLISECOND,
    MOST_LISTED = 8,
    MOST_GROUPS = 40,
};

/* What one thread waits for, or what else its rank is doing. */
struct finding {
    int rank;
    const char *otherwise; /* NULL if it waits */
    struct wait_description wait;
    char *place;
    bool is_printed;
};

struct findings {
    struct finding *items;
    int count;
};

static int pid_of(const struct job *job, int rank)
{
    return atomic_load_explicit(&job->header->ranks[rank].pid, memory_order_relaxed);
}

/* Why a rank cannot be waiting, or NULL if it may be. */
static const char *absence_of(const struct job *job, int rank)
{
    uint32_t state = atomic_load_explicit(&job->header->ranks[rank].state, memory_order_acquire);
    if (state == RANK_LAUNCHED)
        return "has not called MPI_Init";
    if (state == RANK_FINALIZED)
        return "has finalized";
    return state == RANK_ABORTED || kill(pid_of(job, rank), 0) != 0 ? "has ended" : NULL;
}

static bool has_answered(const struct wait_status *status, uint32_t question)
{
    /* Pairs with the release in stall_note. */
    return atomic_load_explicit(&status->answered, memory_order_acquire) == question;
}

static int count_silent_ranks(struct job *job, uint32_t question)
{
    int silent = 0;
    for (int rank = 0; rank < job->header->size; rank++) {
        const struct wait_status *status = status_first(job, rank);
        while (status && !has_answered(status, question))
            status = status_next(job, status);
        silent += !status && !absence_of(job, rank);
    }
    return silent;
}

static uint32_t ask(struct job *job)
{
    uint32_t question = (uint32_t)clock_now() | 1;
    atomic_store_explicit(&job->header->question, question, memory_order_relaxed);
    for (int rank = 0; rank < job->header->size; rank++)
        peer_wake(&job->peers[rank]);
    int64_t deadline = clock_now() + PATIENCE;
    for (int silent = job->header->size; silent > 0 && clock_now() < deadline;) {
        usleep(OTHER_THREADS_TIME / MICROSECOND);
        int still_silent = count_silent_ranks(job, question);
        if (still_silent < silent)
            deadline = clock_now() + PATIENCE;
        silent = still_silent;
    }
    atomic_store_explicit(&job->header->question, 0, memory_order_relaxed);
    return question;
}

static struct finding *add_finding(struct findings *findings, int rank)
{
    findings->items = memory_resize(findings->items, ++findings->count, sizeof *findings->items);
    struct finding *finding = &findings->items[findings->count - 1];
    *finding = (struct finding){.rank = rank, .wait.awaited = STATUS_NOBODY};
    return finding;
}

static struct findings collect(struct job *job, uint32_t question)
{
    struct findings findings = {0};
    for (int rank = 0; rank < job->header->size; rank++) {
        int before = findings.count;
        for (struct wait_status *status = status_first(job, rank); status;
             status = status_next(job, status))
            if (has_answered(status, question)) {
                struct finding *finding = add_finding(&findings, rank);
                finding->wait = status->description;
                finding->place = source_line_of_call(pid_of(job, rank), finding->wait.frames,
                                                     finding->wait.frame_count);
                text_make_printable(finding->wait.where);
                text_make_printable(finding->place);
            }
        const char *absence = absence_of(job, rank);
        if (findings.count == before)
            add_finding(&findings, rank)->otherwise =
                absence ? absence : "is not in a long wait: it computes, polls, or is stopped";
    }
    return findings;
}

static bool are_alike(const struct finding *a, const struct finding *b)
{
    if (a->otherwise || b->otherwise)
        return a->otherwise == b->otherwise;
    return strcmp(a->wait.call, b->wait.call) == 0 &&
           strcmp(a->wait.relation, b->wait.relation) == 0 &&
           strcmp(a->wait.where, b->wait.where) == 0 && strcmp(a->place, b->place) == 0;
}

/* As "rank 3" or "ranks 0-2,5". Threads of one rank are neighbours in the group. */
static void print_ranks(struct finding *const *group, int count)
{
    printf("  rank%s ", group[0]->rank == group[count - 1]->rank ? "" : "s");
    for (int first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && group[last + 1]->rank <= group[last]->rank + 1;)
            last++;
        printf("%s%d", first ? "," : "", group[first]->rank);
        if (group[last]->rank != group[first]->rank)
            printf("-%d", group[last]->rank);
    }
}

static void print_peers(struct finding *const *group, int count)
{
    bool all_same = true;
    for (int i = 1; i < count; i++)
        all_same &= strcmp(group[i]->wait.peer, group[0]->wait.peer) == 0;
    printf(" for %s %s", group[0]->wait.relation, group[0]->wait.peer);
    for (int i = 1; !all_same && i < min64(count, MOST_LISTED); i++)
        printf(", %s", group[i]->wait.peer);
    if (!all_same)
        printf("%s (in that order)", count > MOST_LISTED ? ", ..." : "");
}

static void print_group(struct finding *const *group, int count)
{
    const struct finding *first = group[0];
    print_ranks(group, count);
    if (first->otherwise) {
        printf(": %s\n", first->otherwise);
        return;
    }
    printf(": %s waits", first->wait.call);
    if (*first->wait.peer)
        print_peers(group, count);
    printf("%s\n", first->wait.where);
    if (*first->place)
        printf("      at %s\n", first->place);
    for (int i = 0, shown = 0; i < count && shown < MOST_LISTED; i++)
        if (*group[i]->wait.near_miss && ++shown)
            printf("      near miss at rank %d: %s\n", group[i]->rank, group[i]->wait.near_miss);
}

static void print_groups(const struct findings *findings)
{
    struct finding **group = memory_zeroed(findings->count, sizeof *group);
    int groups = 0;
    for (int i = 0; i < findings->count; i++) {
        int count = 0;
        for (int j = i; j < findings->count && (count || !findings->items[i].is_printed); j++)
            if (are_alike(&findings->items[i], &findings->items[j])) {
                findings->items[j].is_printed = true;
                group[count++] = &findings->items[j];
            }
        if (count && ++groups <= MOST_GROUPS)
            print_group(group, count);
    }
    if (groups > MOST_GROUPS)
        printf("  and %d more kinds of wait\n", groups - MOST_GROUPS);
    free(group);
}

static void print_cycle(const int *awaited, int start)
{
    printf("  cycle: rank %d", start);
    int length = 1;
    for (int rank = awaited[start]; rank != start; rank = awaited[rank])
        if (length++ < 2 * MOST_LISTED)
            printf(" -> %d", rank);
    printf("%s -> %d\n", length > 2 * MOST_LISTED ? " -> ..." : "", start);
}

/* Follows each rank's one arrow; a walk that meets its own trail has found a cycle. */
static void print_cycles(const struct findings *findings, int size)
{
    int *awaited = memory_zeroed(size, sizeof *awaited),
        *walk_of = memory_zeroed(size, sizeof *walk_of);
    for (int i = 0; i < findings->count; i++)
        awaited[findings->items[i].rank] = findings->items[i].wait.awaited;
    for (int start = 0, cycles = 0; start < size && cycles < MOST_LISTED; start++) {
        int rank = start;
        for (; rank != STATUS_NOBODY && !walk_of[rank]; rank = awaited[rank])
            walk_of[rank] = start + 1;
        if (rank != STATUS_NOBODY && walk_of[rank] == start + 1 && ++cycles)
            print_cycle(awaited, rank);
    }
    free(awaited);
    free(walk_of);
}

void report_print(struct job *job)
{
    struct findings findings = collect(job, ask(job));
    print_groups(&findings);
    print_cycles(&findings, job->header->size);
    for (int i = 0; i < findings.count; i++)
        free(findings.items[i].place);
    free(findings.items);
}

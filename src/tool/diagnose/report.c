#include "tool/diagnose/report.h"

#include "base/memory.h"
#include "launch/text.h"
#include "tool/diagnose/answers.h"
#include "tool/diagnose/culprits.h"
#include "tool/diagnose/suppress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED = 8, MOST_GROUPS = 40, LINE_WIDTH = 100 };

static bool are_alike(const struct answer *a, const struct answer *b)
{
    if (a->otherwise || b->otherwise)
        return a->otherwise == b->otherwise;
    return a->wait.is_poll == b->wait.is_poll && strcmp(a->wait.call, b->wait.call) == 0 &&
           (a->wait.tag < 0) == (b->wait.tag < 0) &&
           (a->wait.is_collective ? b->wait.is_collective
                                  : strcmp(a->wait.relation, b->wait.relation) == 0) &&
           strcmp(a->wait.where, b->wait.where) == 0 && strcmp(a->place, b->place) == 0;
}

/* As "rank 3" or "ranks 0-2,5". Threads of one rank are neighbours in the group. */
static void print_ranks(struct answer *const *group, int count)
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

static void print_peers(struct answer *const *group, int count)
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

static void print_tags(struct answer *const *group, int count)
{
    bool all_same = true;
    for (int i = 1; i < count; i++)
        all_same &= group[i]->wait.tag == group[0]->wait.tag;
    printf(" with tag%s %d", all_same ? "" : "s", group[0]->wait.tag);
    for (int i = 1; !all_same && i < min64(count, MOST_LISTED); i++)
        printf(", %d", group[i]->wait.tag);
    if (!all_same && count > MOST_LISTED)
        printf(", ...");
}

/* Whether group[i] is the first to wait for its peer, and that peer is not in the group itself. */
static bool awaits_new_absentee(struct answer *const *group, int count, int i)
{
    const struct wait_description *wait = &group[i]->wait;
    for (int j = 0; j < count; j++)
        if (group[j]->rank == wait->awaited ||
            (j < i && strcmp(group[j]->wait.peer, wait->peer) == 0))
            return false;
    return *wait->peer;
}

/* In a collective, most ranks wait for others that are in it too, which would tell nothing. */
static void print_absentees(struct answer *const *group, int count)
{
    for (int i = 0, shown = 0; i < count && shown <= MOST_LISTED; i++) {
        if (!awaits_new_absentee(group, count, i))
            continue;
        if (shown++ == 0)
            printf(" for %s %s", group[i]->wait.relation, group[i]->wait.peer);
        else
            printf(", %s", shown > MOST_LISTED ? "..." : group[i]->wait.peer);
    }
}

static void print_group(struct answer *const *group, int count)
{
    const struct answer *first = group[0];
    print_ranks(group, count);
    if (first->otherwise) {
        printf(": %s\n", first->otherwise);
        return;
    }
    if (first->wait.is_poll)
        printf(": %s polls%s", first->wait.call,
               *first->wait.peer ? "; the oldest posted receive is" : "");
    else
        printf(": %s waits", first->wait.call);
    if (first->wait.is_collective)
        print_absentees(group, count);
    else if (*first->wait.peer)
        print_peers(group, count);
    if (first->wait.tag >= 0)
        print_tags(group, count);
    printf("%s\n%s", first->wait.where, first->place);
    for (int i = 0, shown = 0; i < count && shown < MOST_LISTED; i++)
        if (*group[i]->wait.near_miss && ++shown)
            printf("      near miss at rank %d: %s\n", group[i]->rank, group[i]->wait.near_miss);
    for (int i = 0, shown = 0; i < count && shown < MOST_LISTED; i++)
        if (group[i]->lock_holder != STATUS_NOBODY && ++shown)
            printf("      rank %d holds the lock that rank %d wants\n", group[i]->lock_holder,
                   group[i]->rank);
}

static void print_groups(const struct answers *answers)
{
    struct answer **group = memory_zeroed(answers->count, sizeof *group);
    bool *is_printed = memory_zeroed(answers->count, sizeof *is_printed);
    int groups = 0;
    for (int i = 0; i < answers->count; i++) {
        int count = 0;
        for (int j = i; j < answers->count && (count || !is_printed[i]); j++)
            if (are_alike(&answers->items[i], &answers->items[j])) {
                is_printed[j] = true;
                group[count++] = &answers->items[j];
            }
        if (count && ++groups <= MOST_GROUPS)
            print_group(group, count);
    }
    if (groups > MOST_GROUPS)
        printf("  and %d more kinds of wait\n", groups - MOST_GROUPS);
    free(is_printed);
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
static void print_cycles(const struct answers *answers, int size)
{
    int *awaited = answers_awaited(answers, size), *walk_of = memory_zeroed(size, sizeof *walk_of);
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

void report_print_paragraph(const char *text)
{
    while (*text) {
        const char *space = strlen(text) > LINE_WIDTH ? memrchr(text, ' ', LINE_WIDTH) : NULL;
        int length = (int)(space ? (size_t)(space - text) : strlen(text));
        printf("  %.*s\n", length, text);
        text += length + (space != NULL);
    }
}

/* Each different one, once. */
static void print_remarks(const struct answers *answers)
{
    for (int i = 0; i < answers->count; i++) {
        const char *remark = answers->items[i].wait.remark;
        int first = 0;
        while (strcmp(answers->items[first].wait.remark, remark) != 0)
            first++;
        if (first == i)
            report_print_paragraph(remark);
    }
}

static void print_culprits(struct job *job, const struct answers *answers)
{
    struct culprits culprits = culprits_among(job, answers);
    for (int i = 0; i < min64(culprits.count, MOST_LISTED); i++)
        suppress_print_hint(job, culprits.items[i]);
    free(culprits.items);
}

void report_print(struct job *job, bool is_deadlocked)
{
    struct answers answers = answers_collect(job, is_deadlocked);
    print_groups(&answers);
    print_cycles(&answers, job->header->size);
    print_remarks(&answers);
    if (is_deadlocked)
        print_culprits(job, &answers);
    answers_free(&answers);
}

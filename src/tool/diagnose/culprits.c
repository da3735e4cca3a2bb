#include "tool/diagnose/culprits.h"

#include "base/memory.h"

#include <stdlib.h>

/* A walk that is longer than the job, and has not come back, has entered a cycle of others. */
static bool is_behind_cycle(const int *awaited, int size, const struct answer *answer)
{
    int rank = answer->wait.awaited;
    for (int steps = 0; rank != STATUS_NOBODY && rank != answer->rank; rank = awaited[rank])
        if (++steps > size)
            return true;
    return false;
}

static bool is_listed(const struct culprits *culprits, const struct posted_finding *posted)
{
    for (int i = 0; i < culprits->count; i++)
        if (culprits->items[i] == posted)
            return true;
    return false;
}

static struct culprits culprits_of_rule(struct job *job, const struct answers *answers,
                                        const int *awaited, enum rule rule)
{
    struct culprits culprits = {0};
    for (int i = 0; i < answers->count; i++) {
        struct posted_finding *posted = finding_at(job, answers->items[i].wait.suspicion);
        if (!posted || posted->rule != rule || is_listed(&culprits, posted) ||
            is_behind_cycle(awaited, job->header->size, &answers->items[i]))
            continue;
        culprits.items = memory_resize(culprits.items, culprits.count + 1, sizeof *culprits.items);
        culprits.items[culprits.count++] = posted;
    }
    return culprits;
}

struct culprits culprits_among(struct job *job, const struct answers *answers)
{
    int *awaited = answers_awaited(answers, job->header->size);
    struct culprits culprits = culprits_of_rule(job, answers, awaited, RULE_SEND_BUFFERING);
    if (!culprits.count)
        culprits = culprits_of_rule(job, answers, awaited, RULE_COLLECTIVE_LEFT_EARLY);
    free(awaited);
    return culprits;
}

/* Asking a running job what each of its ranks is doing. */
#ifndef HEARTH_TOOL_DIAGNOSE_ANSWERS_H
#define HEARTH_TOOL_DIAGNOSE_ANSWERS_H

#include "observe/status.h"

/* What one thread waits for, or what else its rank is doing. */
struct answer {
    int rank;
    const char *otherwise; /* NULL if it waits or polls */
    struct wait_description wait;
    int lock_holder; /* of the lock that it waits for, or STATUS_NOBODY */
    char *place;     /* the call's stack_text */
};

/* In the order of the ranks, with at least one for each. */
struct answers {
    struct answer *items;
    int count;
};

/* With `is_deadlocked`, every rank is known to wait, and so is given longer to answer. */
struct answers answers_collect(struct job *job, bool is_deadlocked);
void answers_free(struct answers *answers);

/* By rank, the one that it waits for, or STATUS_NOBODY. The caller frees it. */
int *answers_awaited(const struct answers *answers, int size);

#endif

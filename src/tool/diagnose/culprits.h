/* Which suspicions (observe/finding.h) are to blame if the job is deadlocked. */
#ifndef HEARTH_TOOL_DIAGNOSE_CULPRITS_H
#define HEARTH_TOOL_DIAGNOSE_CULPRITS_H

#include "observe/finding.h"
#include "tool/diagnose/answers.h"

/* Each is there once. The owner frees `items`. */
struct culprits {
    struct posted_finding **items;
    int count;
};

/* A rank that only waits for those in a cycle is not to blame. Nor is a collective while a send may
 * be, since its members may need that sender's data anyway. */
struct culprits culprits_among(struct job *job, const struct answers *answers);

#endif

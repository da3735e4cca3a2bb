/* What `mpiexec --check` has found.
 *
 * A rank posts each distinct finding once, in a list that the job shares. The launcher has `hearth`
 * name its call sites and hold them against the suppressions, prints the report, and then gives the
 * *verdict*. A rank whose finding may end the job waits for that; any other goes on at once.
 *
 * A *suspicion* is a wait that only checking makes so long (check/suspicion.h). Unless it is
 * suppressed it is held back, and reported only if it is to blame for a deadlock. */
#ifndef HEARTH_OBSERVE_FINDING_H
#define HEARTH_OBSERVE_FINDING_H

#include "observe/stack.h"

/* What a job can do after breaking a rule. */
enum sequel {
    SEQUEL_MAY_GO_ON,              /* as it would unchecked, where --check=continue asks for that */
    SEQUEL_ENDS_UNLESS_SUPPRESSED, /* it might hang, or write where it should not */
    SEQUEL_ENDS,                   /* the checks themselves are out of step */
};

enum rule {
#define CHECK_RULE(constant, ...) constant,
#include "observe/rules.def"
#undef CHECK_RULE
    RULE_COUNT
};

extern const struct rule_entry {
    const char *name;
    enum sequel sequel;
} rule_table[RULE_COUNT];

enum { FINDING_ACTORS = 4, CALL_NAME_BYTES = 40 };

/* One MPI call of one process. */
struct site {
    char call[CALL_NAME_BYTES];
    struct stack stack;
};

/* A call that has a part in the fault. Reads as "WHO: CALL DEED". */
struct actor {
    char who[64];
    struct site site;
    char deed[320];
};

struct finding {
    char fault[320];
    int32_t actor_count;
    struct actor actors[FINDING_ACTORS];
    char remedy[320];
    bool is_unsafe; /* makes this one SEQUEL_ENDS_UNLESS_SUPPRESSED, if its rule may go on */
    bool is_suspicion;
};

/* Of the rule and the set of sites, whatever the actors' order and however many share a site. */
typedef uint64_t site_hasher(void *context, const struct site *site);
uint64_t finding_hash(const struct finding *finding, enum rule rule, site_hasher *hash_site,
                      void *context);

enum verdict {
    VERDICT_PENDING,
    VERDICT_HELD_BACK,
    VERDICT_SUPPRESSED,
    VERDICT_REPORTED,
    VERDICT_ENDS_JOB
};

static inline bool finding_lets_job_go_on(enum verdict verdict)
{
    return verdict == VERDICT_SUPPRESSED || verdict == VERDICT_REPORTED;
}

struct posted_finding {
    /* Written by the rank, before it is in the list. */
    shared_address earlier;
    int32_t number; /* from 1 */
    enum rule rule;
    uint64_t key;       /* a hash of the rule and the sites */
    bool would_end_job; /* unless it is suppressed */
    struct finding finding;

    /* Written by `hearth findings`, for the launcher and its own next run. */
    enum verdict proposal;
    uint64_t shown_as; /* a hash of the rule and the source lines, which several keys may share */
    bool is_repeat;    /* of an earlier one that was shown so */

    _Atomic enum verdict verdict; /* written by the launcher */
};

static inline struct posted_finding *finding_at(struct job *job, shared_address address)
{
    return address ? job_at(job, address) : NULL;
}

/* NULL while there is none. */
static inline struct posted_finding *finding_latest(struct job *job)
{
    /* Pairs with the release in `post`, in check/finding.c. */
    return finding_at(job, atomic_load_explicit(&job->header->findings, memory_order_acquire));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `posted` is the name of a new variable */
#define FOR_EACH_FINDING(posted, job)                                                              \
    for (struct posted_finding *posted = finding_latest(job); posted;                              \
         posted = finding_at(job, posted->earlier))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline enum sequel finding_sequel(const struct posted_finding *posted)
{
    enum sequel sequel = rule_table[posted->rule].sequel;
    return sequel == SEQUEL_MAY_GO_ON && posted->finding.is_unsafe ? SEQUEL_ENDS_UNLESS_SUPPRESSED
                                                                   : sequel;
}

static inline enum verdict finding_verdict(const struct posted_finding *posted)
{
    return atomic_load_explicit(&posted->verdict, memory_order_relaxed);
}

#endif

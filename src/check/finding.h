/* Writing a finding and posting it: observe/finding.h says what happens then. */
#ifndef HEARTH_CHECK_FINDING_H
#define HEARTH_CHECK_FINDING_H

#include "observe/finding.h"

/* The calling thread's stack, in the MPI call of this name. */
void site_capture(struct site *site, const char *call);

bool sites_are_same(const struct site *a, const struct site *b);

/* `rank` is the peer's in the communicator concerned, or negative if there is none. Actors beyond
 * FINDING_ACTORS are left out. */
PRINTF_LIKE(5)
void finding_add_actor(struct finding *finding, const struct peer *peer, int rank,
                       const struct site *site, const char *deed, ...);

/* Returns if the job goes on: the finding is suppressed, or --check=continue and the rule allow it.
 * The caller must then do what it would have done with no finding. Findings of one rule with the
 * same sites count as one, so a repeat is cheap. A suppression that matches one site skips the
 * whole finding, so unrelated calls need a finding each. It may be called under any lock of the
 * library's but the heap's. */
PRINTF_LIKE(4)
void finding_post(struct finding *finding, enum rule rule, const char *remedy, const char *fault,
                  ...);

/* A suspicion is first described. Posting it does not wait, and gives its shared address. */
void finding_describe(struct finding *finding, const char *remedy, const char *fault);
shared_address finding_post_suspicion(const struct finding *finding, enum rule rule);
/* Whether one with the same sites has been reported or suppressed, so that the job may go on. */
bool finding_is_excused(const struct finding *finding, enum rule rule);

/* For a check that finds many things at once: a finding for each site, in the order of first use.
 * Starts as all zeros, and the owner frees `items`. */
struct site_findings {
    struct site_finding {
        struct finding finding;
        int count; /* of the things found */
    } * items;
    int count;
};

/* Counts one more thing, and gives the finding to which the caller must add an actor at the site.
 */
struct finding *site_findings_count(struct site_findings *findings, const struct site *site);

/* Before a rank leaves MPI: waits until the job's findings have been reported. */
void finding_await_reports(void);

#endif

/* The memory that pending operations write to. A *claim* is a range of it, and no two overlap, so
 * one search tree holds them all.
 *
 * A payload with gaps first claims all from its lowest byte to its highest. Only when something
 * else falls in there is that claim replaced with one for each piece. The caller has a lock. */
#ifndef HEARTH_CHECK_CLAIMS_H
#define HEARTH_CHECK_CLAIMS_H

#include "p2p/payload.h"

/* What one operation has claimed. Starts as zeros. */
struct claimant {
    struct claim *claims;
};

/* The claimant is NULL if there is no overlap. */
struct overlap {
    const struct claimant *claimant;
    uintptr_t address;
};

/* Payloads are not empty. */
struct overlap claims_find(const struct payload *payload);
/* Claims the payload as far as its first overlap, which may be with itself. The record of the
 * payload must stay until claims_drop. */
struct overlap claims_add(struct claimant *claimant, const struct payload *payload);
void claims_drop(struct claimant *claimant);

#endif

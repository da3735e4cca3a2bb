/* Telling other launchers on this machine which cores a job has been bound to.
 *
 * A *claim* is a lock on one byte of /dev/full, which every user can open and nobody else locks.
 * The kernel drops it however the launcher ends, and no file is left. There is a row of bytes for
 * each level of load, with a byte for each CPU. One more byte is held from reading the claims to
 * adding one's own, so that jobs which start together take turns.
 *
 * Claims are only advice. Nothing waits long for one, and where locks fail the machine looks idle.
 */
#ifndef HEARTH_LAUNCH_PLACE_CLAIMS_H
#define HEARTH_LAUNCH_PLACE_CLAIMS_H

#include "launch/place/load.h"

struct claims {
    int fd;
    struct load others;
};

/* Reads the others' claims, and keeps them from adding any until claims_end. */
void claims_begin(struct claims *claims);
/* Claims what `load` has beyond the others', until this process and its forks have ended. */
void claims_end(struct claims *claims, const struct load *load);

#endif

/* How `mpiexec --check` sees a send meet its receive. Only a rendezvous is inspected, so eager
 * messages pay nothing. Both functions run under the lane's lock. */
#ifndef HEARTH_P2P_INSPECTOR_H
#define HEARTH_P2P_INSPECTOR_H

#include "p2p/cursor.h"
#include "p2p/operation.h"

struct inspector {
    /* May set the cursor's `label`, which stays with the cursor from one use to the next. */
    void (*sending)(struct cursor *cursor, struct match_key envelope);
    /* The receive's outcome is filled in, and the sender has not been told yet. */
    void (*matched)(struct operation *receive, const struct peer *sender,
                    const struct cursor *cursor);
};

/* NULL unless checking. Set before any message is sent. */
extern const struct inspector *rendezvous_inspector HIDDEN;

#endif

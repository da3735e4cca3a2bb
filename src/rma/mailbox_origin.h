/* The origin's side of a mailbox (mailbox.h). */
#ifndef HEARTH_RMA_MAILBOX_ORIGIN_H
#define HEARTH_RMA_MAILBOX_ORIGIN_H

#include "rma/mailbox.h"

struct mailbox_route {
    struct mailbox *mailbox;
    struct peer *target;
    shared_address member; /* the target's, in its own job */
    uint16_t completing;   /* see mailbox_slot */
    bool needs_gate;       /* false if the origin has it */
    bool must_run; /* there is no CMA to fall back on, so the helper thread is rung instead */
};

/* False from a timeout until the target next polls: a busy target costs one wait, not many. */
bool mailbox_is_available(const struct mailbox_route *route);

/* If this returns false, no command has run. */
bool mailbox_run(const struct mailbox_route *route, struct rma_commands commands,
                 size_t results_bytes);

/* Has a polling target run one large operation in chunks. Only one is posted at a time, but
 * meanwhile the origin writes the next, or reads the last one's result, in the other half of the
 * bulk area. Returns how many bytes were done before the target stopped polling, or refused. */
int64_t mailbox_run_chunks(const struct mailbox_route *route,
                           const struct rma_operation *operation);

#endif

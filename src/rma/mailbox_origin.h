/* The origin's side of a mailbox (mailbox.h). */
#ifndef HEARTH_RMA_MAILBOX_ORIGIN_H
#define HEARTH_RMA_MAILBOX_ORIGIN_H

#include "rma/mailbox.h"

/* Has a polling target run the commands. If this returns false, none of them has run. */
bool mailbox_try_commands(struct mailbox *mailbox, struct peer *target,
                          struct rma_commands commands);

/* Has a target with a helper thread run them. */
void mailbox_run_commands(struct mailbox *mailbox, struct peer *target,
                          struct rma_commands commands);

/* Has a polling target run one large operation in chunks. Only one is posted at a time, but
 * meanwhile the origin writes the next, or reads the last one's result, in the other half of the
 * mailbox. Returns how many bytes were done before the target stopped polling. */
int64_t mailbox_try_chunks(struct mailbox *mailbox, struct peer *target,
                           const struct rma_operation *operation);

#endif

/* The origin's side of a mailbox (mailbox.h). */
#ifndef HEARTH_RMA_OFFER_H
#define HEARTH_RMA_OFFER_H

#include "rma/mailbox.h"

/* Has a polling target run the commands. If this returns false, none of them has run. */
bool offer_commands(struct mailbox *mailbox, struct peer *target, struct commands commands);

/* Has a target with a helper thread run them. */
void offer_insist(struct mailbox *mailbox, struct peer *target, struct commands commands);

/* Has a polling target run one large errand in *instalments*. Only one is posted at a time, but
 * meanwhile the origin writes the next, or reads the last one's result, in the other half of the
 * mailbox. Returns how many bytes were done before the target stopped polling. */
int64_t offer_instalments(struct mailbox *mailbox, struct peer *target,
                          const struct errand *errand);

#endif

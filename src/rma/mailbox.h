/* How a target runs commands on its own private memory, which beats a system call several times
 * over, and works where those are denied.
 *
 * A process has one *mailbox*, however many windows and origins there are, so an idle poll is one
 * load. An origin takes its latch and *posts* commands under the next number. Then three parties
 * may *claim* that number, by a compare-and-swap that only one can win:
 *
 *     a thread of the target that polls inside MPI   runs the commands, and *answers*
 *     the target's helper thread, once it is rung    the same
 *     the origin, when its patience has run out      takes them back, and uses system calls
 *
 * So commands run exactly once, and never need the target's program to call MPI. */
#ifndef HEARTH_RMA_MAILBOX_H
#define HEARTH_RMA_MAILBOX_H

#include "rma/command.h"

struct mailbox;

/* The progress loop serves the mailbox while it has been opened more often than closed. */
int mailbox_open_own(shared_address *address);
void mailbox_close_own(void);
/* Starts the helper thread, unless it is running. The mailbox is open. Returns an error class. */
int mailbox_start_helper(void);

/* Has a polling target run the commands. If this returns false, none of them has run. */
bool mailbox_offer(struct mailbox *mailbox, struct peer *target, struct commands commands);
/* Has a target with a helper thread run them. */
void mailbox_insist(struct mailbox *mailbox, struct commands commands);

#endif

/* Finding out whom a call has waited for.
 *
 * Each rank shows when it entered its recent collectives, and when it last began to send to, or to
 * receive from, each other rank. A call that has waited reads those times of its partners when it
 * ends. The one that came last is *late*, by the time from the call's beginning to its coming.
 *
 * That reads a cache line of each partner. So short waits add up in their row, and the call that
 * takes the sum past a threshold speaks for all of them, which favours no rank. */
#ifndef HEARTH_RUNTIME_PROFILE_DELAY_H
#define HEARTH_RUNTIME_PROFILE_DELAY_H

#include "runtime/profile.h"

/* `key` is the same in all members, and one more in their next collective. */
void delay_show_arrival(uint64_t key, int64_t now);
/* `rank` is in the job, or MPI_ANY_SOURCE. */
void delay_show_address(int rank, int64_t now);

/* For a visit that has stopped: gives it a `sample` if its partners are to be looked at. */
void delay_take_sample(struct visit *visit);

/* These are for a visit with a sample. */
void delay_suspect_sender(struct visit *visit, int rank);
void delay_suspect_receiver(struct visit *visit, int rank);
/* With `only_senders`, if any member has sent to this rank, the others do not count. */
void delay_suspect_members(struct visit *visit, const struct profile_scope *scope, uint64_t key,
                           bool only_senders);
void delay_charge(const struct visit *visit);

#endif

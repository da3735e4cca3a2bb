/* Which algorithm carries a call out. All members must come to the same answers, so these look only
 * at what the members are sure to agree on. */
#ifndef HEARTH_COLL_SELECT_H
#define HEARTH_COLL_SELECT_H

#include "coll/slots.h"

/* Chooses for the run's current stage, and readies the run for it. */
algorithm *select_algorithm(struct coll_run *run);

/* The algorithm on slots that was chosen for the latest call of this kind, if that was like this
 * one; otherwise NULL. Programs repeat their calls, so it is tried before the table. */
ALWAYS_INLINE algorithm *select_as_before(const struct slots *slots, const struct collective *call,
                                          int64_t element)
{
    const struct choice *latest = &slots->choices[call->kind];
    bool is_alike = call->bytes >= latest->least_bytes && call->bytes <= latest->most_bytes &&
                    latest->element == element;
    return is_alike ? latest->on_slots : NULL;
}

enum slots_benefit { SLOTS_USELESS, SLOTS_PAY_IN_TIME, SLOTS_PAY_AT_ONCE };

/* What a call would gain if its sequence had slots. */
enum slots_benefit select_slots_benefit(const struct collective *call);

#endif

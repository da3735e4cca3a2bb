/* Which algorithm carries a call out. All members must come to the same answers, so these look only
 * at what the members are sure to agree on. */
#ifndef HEARTH_COLL_SELECT_H
#define HEARTH_COLL_SELECT_H

#include "coll/run.h"

/* Chooses for the run's current stage, and readies the run for it. */
algorithm *select_algorithm(struct run *run);

enum slots_benefit { SLOTS_USELESS, SLOTS_PAY_IN_TIME, SLOTS_PAY_AT_ONCE };

/* What a call would gain if its sequence had slots. */
enum slots_benefit select_slots_benefit(const struct collective *call);

#endif

/* Which algorithm carries a call out. All members must come to the same answers, so these look only
 * at what the members are sure to agree on. */
#ifndef HEARTH_COLL_SELECT_H
#define HEARTH_COLL_SELECT_H

#include "coll/slots.h"

algorithm *select_from_table(struct run *run);

static inline struct choice choice_for(const struct run *run)
{
    int64_t element = collective_reduces(run->call) ? run->reduction.element : 0;
    return (struct choice){.bytes = run->call->bytes, .element = element};
}

/* Chooses for the run's current stage, and readies the run for it. Programs repeat their calls, so
 * the latest choice for each kind is tried before the table. */
static inline algorithm *select_algorithm(struct run *run)
{
    if (unlikely(!run->slots))
        return select_from_table(run);
    struct choice wanted = choice_for(run), *latest = &run->slots->choices[run->call->kind];
    if (!latest->on_slots || latest->bytes != wanted.bytes || latest->element != wanted.element)
        return select_from_table(run);
    run->position = (struct position){0};
    return latest->on_slots;
}

enum slots_benefit { SLOTS_USELESS, SLOTS_PAY_IN_TIME, SLOTS_PAY_AT_ONCE };

/* What a call would gain if its sequence had slots. */
enum slots_benefit select_slots_benefit(const struct collective *call);

#endif

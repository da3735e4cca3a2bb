#include "compat/closure.h"

#include "base/memory.h"

#include <stdatomic.h>

/* These only grow, so readers need no lock. */
typedef _Atomic(struct closure *) closure_list;
static closure_list closures, notes;

static struct closure *first_of(closure_list *list)
{
    /* Pairs with the release in prepend. */
    return atomic_load_explicit(list, memory_order_acquire);
}

static const struct closure *prepend(closure_list *list, any_function *function, void *context)
{
    struct closure *closure = memory_new(sizeof *closure);
    *closure = (struct closure){function, context, first_of(list)};
    while (!atomic_compare_exchange_weak_explicit(list, &closure->next, closure,
                                                  memory_order_release, memory_order_relaxed))
        continue;
    return closure;
}

const struct closure *closure_of(any_function *function, void *context)
{
    for (const struct closure *known = first_of(&closures); known; known = known->next)
        if (known->function == function && known->context == context)
            return known;
    return prepend(&closures, function, context);
}

void note_add(void *address, any_function *function)
{
    if (note_for(address) != function)
        prepend(&notes, function, address);
}

any_function *note_for(const void *address)
{
    for (const struct closure *note = first_of(&notes); note; note = note->next)
        if (note->context == address)
            return note->function;
    return NULL;
}

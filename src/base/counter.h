/* A number that one thread at a time changes and any may read. Costs what a plain integer does. */
#ifndef HEARTH_BASE_COUNTER_H
#define HEARTH_BASE_COUNTER_H

#include <stdatomic.h>
#include <stdint.h>

struct counter {
    _Atomic uint64_t value;
};

static inline uint64_t counter_read(const struct counter *counter)
{
    return atomic_load_explicit(&counter->value, memory_order_relaxed);
}

static inline void counter_add(struct counter *counter, int64_t amount)
{
    atomic_store_explicit(&counter->value, counter_read(counter) + amount, memory_order_relaxed);
}

#endif

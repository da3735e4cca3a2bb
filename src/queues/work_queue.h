/* A lock-free queue of operations that threads hand to the holder of a lock.
 *
 * A thread owns its element, pushes it, and watches its flag. The holder takes all elements at
 * once, so there is no ABA problem, and runs them oldest first. A thread has one element in the
 * queue at a time, which keeps its operations in order. */
#ifndef HEARTH_QUEUES_WORK_QUEUE_H
#define HEARTH_QUEUES_WORK_QUEUE_H

#include <stdatomic.h>
#include <stdbool.h>

struct work {
    void (*run)(void *argument);
    void *argument;
    struct work *next;
    atomic_bool done;
};

struct work_queue {
    _Atomic(struct work *) newest;
};

void work_queue_push(struct work_queue *queue, struct work *work);
/* Only for the lock's holder. */
void work_queue_run(struct work_queue *queue);

static inline bool work_is_done(const struct work *work)
{
    /* Pairs with the release in work_queue_run. */
    return atomic_load_explicit(&work->done, memory_order_acquire);
}

#endif

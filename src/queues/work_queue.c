#include "queues/work_queue.h"

#include <stddef.h>

void work_queue_push(struct work_queue *queue, struct work *work)
{
    atomic_init(&work->done, false);
    work->next = atomic_load_explicit(&queue->newest, memory_order_relaxed);
    /* Pairs with the acquire in work_queue_run. */
    while (!atomic_compare_exchange_weak_explicit(&queue->newest, &work->next, work,
                                                  memory_order_release, memory_order_relaxed))
        continue;
}

static struct work *reversed(struct work *work)
{
    struct work *first = NULL;
    for (struct work *next; work; work = next) {
        next = work->next;
        work->next = first;
        first = work;
    }
    return first;
}

void work_queue_run(struct work_queue *queue)
{
    if (!atomic_load_explicit(&queue->newest, memory_order_relaxed))
        return;
    struct work *work =
        reversed(atomic_exchange_explicit(&queue->newest, NULL, memory_order_acquire));
    for (struct work *next; work; work = next) {
        next = work->next; /* the element is its owner's again once it is done */
        work->run(work->argument);
        atomic_store_explicit(&work->done, true, memory_order_release);
    }
}

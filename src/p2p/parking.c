#include "p2p/parking.h"

#include "base/fork.h"

/* By the threads' records, which outlive a thread that is cancelled in its wait. */
FORK_SAFE_MUTEX(lock);
static struct thread *listener;
static struct list parked = LIST_EMPTY_AT(parked);

static void unpark(struct thread *thread)
{
    if (thread->parked.next)
        list_remove(&thread->parked);
    thread->parked.next = NULL;
}

void parking_begin(struct wait *wait)
{
    struct thread *self = thread_self();
    wait->has_slept = true;
    pthread_mutex_lock(&lock);
    unpark(self);
    bool listens = !listener || listener == self;
    if (listens) {
        listener = self;
    } else {
        list_append(&parked, &self->parked);
        waiter_arm_thread(&wait->waiter, self);
    }
    pthread_mutex_unlock(&lock);
    wait->watch(wait, listens ? NULL : self);
    atomic_thread_fence(memory_order_seq_cst); /* as in waiter_arm */
}

/* The thread that has parked last gets the free place: it is the least likely to leave next. */
void parking_leave(struct wait *wait)
{
    struct thread *self = thread_self();
    wait->watch(wait, NULL);
    pthread_mutex_lock(&lock);
    unpark(self);
    if (listener == self)
        listener = NULL;
    if (!listener && !list_is_empty(&parked))
        thread_wake(CONTAINER_OF(parked.previous, struct thread, parked));
    pthread_mutex_unlock(&lock);
}

void parking_pass_on_wake_up(void)
{
    pthread_mutex_lock(&lock);
    for (struct list *at = parked.next; listener == thread_self() && at != &parked; at = at->next)
        thread_wake(CONTAINER_OF(at, struct thread, parked));
    pthread_mutex_unlock(&lock);
}

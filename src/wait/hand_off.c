#include "wait/hand_off.h"

#include "base/clock.h"
#include "wait/spin.h"

#include <sched.h>

enum { SPIN_TIME = 5 * MICROSECOND };

/* The holder may leave without seeing the work, so the thread also keeps trying for the lock. */
void hand_off(struct work_queue *queue, void (*run)(void *), void *argument,
              hand_off_server *try_serve, void *owner)
{
    struct work work = {.run = run, .argument = argument};
    work_queue_push(queue, &work);
    for (int polls = relaxes_in(SPIN_TIME); !work_is_done(&work) && !try_serve(owner);)
        if (!spin_again(&polls))
            sched_yield();
}

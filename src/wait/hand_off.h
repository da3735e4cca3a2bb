/* The hand-off thread model: a thread that finds a lock taken has the holder run its work. */
#ifndef HEARTH_WAIT_HAND_OFF_H
#define HEARTH_WAIT_HAND_OFF_H

#include "queues/work_queue.h"

/* The values of HEARTH_THREAD_MODEL. */
enum { THREAD_MODEL_DIRECT, THREAD_MODEL_HANDOFF };

/* Takes the lock of `owner` if it is free, runs the queue and releases it. Otherwise false. */
typedef bool hand_off_server(void *owner);

/* Returns once `run` has been called under the lock, by its holder or by this thread. */
void hand_off(struct work_queue *queue, void (*run)(void *), void *argument,
              hand_off_server *try_serve, void *owner);

#endif

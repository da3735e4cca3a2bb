/* Moments that a tool can ask to hear of. With no listener, each costs one load. */
#ifndef HEARTH_BASE_EVENTS_H
#define HEARTH_BASE_EVENTS_H

#include "base/compiler.h"

#include <stdatomic.h>

enum event_kind {
    EVENT_UNEXPECTED_MESSAGE, /* a message arrived before its receive */
    EVENT_RENDEZVOUS_MATCHED, /* a receive matched a message whose sender waits for that */
    EVENT_KINDS,
};

struct event {
    int source, tag;
    int64_t bytes;
};

/* Runs in any thread, with a lane's lock held: it may call only the tool interface. */
typedef void event_listener(enum event_kind kind, const struct event *event);

extern _Atomic(event_listener *) event_listeners[EVENT_KINDS] HIDDEN;

static inline void event_raise(enum event_kind kind, int source, int tag, int64_t bytes)
{
    event_listener *listener = atomic_load_explicit(&event_listeners[kind], memory_order_acquire);
    if (unlikely(listener))
        listener(kind, &(struct event){source, tag, bytes});
}

#endif

/* Moments that a tool can ask to hear of: see hooks.h. */
#ifndef HEARTH_OBSERVE_EVENTS_H
#define HEARTH_OBSERVE_EVENTS_H

#include "base/compiler.h"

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

#endif

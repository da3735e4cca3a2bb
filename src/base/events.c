#include "base/events.h"

_Atomic(event_listener *) event_listeners[EVENT_KINDS];

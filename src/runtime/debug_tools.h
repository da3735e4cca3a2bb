/* What Memcheck and ThreadSanitizer must be told around each call, to make no false reports. Under
 * either, and under AddressSanitizer, every call takes its instrumented entry: see
 * runtime/profile.h. */
#ifndef HEARTH_RUNTIME_DEBUG_TOOLS_H
#define HEARTH_RUNTIME_DEBUG_TOOLS_H

#include "base/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>

extern atomic_bool debug_tools_are_present HIDDEN;

/* Sets that, before the library opens. */
void debug_tools_look(void);

void debug_tools_tell_entry(void);
void debug_tools_tell_exit(void);

ALWAYS_INLINE bool debug_tools_are_on(void)
{
    return unlikely(atomic_load_explicit(&debug_tools_are_present, memory_order_relaxed));
}

ALWAYS_INLINE void debug_tools_enter(void)
{
    if (debug_tools_are_on())
        debug_tools_tell_entry();
}

ALWAYS_INLINE void debug_tools_leave(void)
{
    if (debug_tools_are_on())
        debug_tools_tell_exit();
}

#endif

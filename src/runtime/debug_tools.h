/* What Memcheck and ThreadSanitizer must be told around each call, to make no false reports. Under
 * either, and under AddressSanitizer, every call takes its instrumented entry: see
 * runtime/profile.h. */
#ifndef HEARTH_RUNTIME_DEBUG_TOOLS_H
#define HEARTH_RUNTIME_DEBUG_TOOLS_H

#include <stdbool.h>

bool debug_tools_are_present(void);

void debug_tools_enter(void);
void debug_tools_leave(void);

#endif

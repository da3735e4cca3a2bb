/* Resource limits that a rank can run into without a chance to say so. */
#ifndef HEARTH_LAUNCH_RUN_SUSPECTS_H
#define HEARTH_LAUNCH_RUN_SUSPECTS_H

#include <stdbool.h>

enum { SUSPECTS_BYTES = 400 };

/* Names the limits that are set and could have ended a rank with this status, in words that
 * continue a sentence. The text is empty if there are none. */
void suspects_describe(int status, bool has_called_init, char text[SUSPECTS_BYTES]);

#endif

#ifndef HEARTH_API_INLINED_H
#define HEARTH_API_INLINED_H

/* After `static`, for an api_ function so short that being a call would be much of its cost. */
#define INLINED inline __attribute__((always_inline))

#endif

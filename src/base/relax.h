/* Spinning for a given time without reading the clock. One cpu_relax takes from 3 to 65 ns,
 * depending on the processor, so each rank times it at its start. */
#ifndef HEARTH_BASE_RELAX_H
#define HEARTH_BASE_RELAX_H

#include "base/compiler.h"

enum { RELAX_SCALE_BITS = 16 };

/* How many fit in 2^RELAX_SCALE_BITS ns; a guess until relax_calibrate. */
extern int relaxes_per_scale HIDDEN;

void relax_calibrate(void);

static inline int relaxes_in(int64_t nanoseconds)
{
    return (int)(nanoseconds * relaxes_per_scale >> RELAX_SCALE_BITS);
}

#endif

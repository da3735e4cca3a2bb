#include "base/relax.h"

#include "base/clock.h"

/* In nanoseconds. The least stands for the look that goes with each, and covers a coarse clock. */
enum { USUAL_TIME = 25, LEAST_TIME = 8, MOST_TIME = 100 };

READ_MOSTLY int relaxes_per_scale = (1 << RELAX_SCALE_BITS) / USUAL_TIME;

void relax_calibrate(void)
{
    enum { TRIALS = 2, RELAXES = 32 };
    int64_t least = (int64_t)MOST_TIME * RELAXES;
    for (int trial = 0; trial < TRIALS; trial++) {
        int64_t start = clock_now();
        for (int i = 0; i < RELAXES; i++)
            cpu_relax();
        least = min64(least, clock_now() - start);
    }
    relaxes_per_scale = (int)((1 << RELAX_SCALE_BITS) / max64(least / RELAXES, LEAST_TIME));
}

/* IEEE half precision, for MPI_REAL2. Not every compiler has a type for it. A float has more than
 * twice the digits, so a sum or product that is rounded to a float first still rounds correctly. */
#ifndef HEARTH_DATATYPE_KERNELS_HALF_H
#define HEARTH_DATATYPE_KERNELS_HALF_H

#include <math.h>
#include <stdint.h>

typedef uint16_t half;

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00, HALF_ONE_UNIT = 0x400 };

/* A finite half is a whole number of units, below 2048, times 2 to the power (scale - 24). */
static inline float half_to_float(half value)
{
    int bits = value & ~HALF_SIGN, scale = bits < HALF_ONE_UNIT ? 0 : bits / HALF_ONE_UNIT - 1;
    float magnitude = (float)(bits - scale * HALF_ONE_UNIT) * 0x1p-24F * (float)(1 << scale);
    if (bits >= HALF_INFINITY)
        magnitude = bits == HALF_INFINITY ? INFINITY : NAN;
    return value & HALF_SIGN ? -magnitude : magnitude;
}

static inline half half_from_float(float value)
{
    int sign = signbit(value) ? HALF_SIGN : 0;
    float magnitude = fabsf(value);
    if (!(magnitude < 0x1p16F))
        return (half)(sign | (isnan(value) ? HALF_NAN : HALF_INFINITY));
    /* By hand, so that ranks need not load the maths library. */
    int scale = 0;
    float units = magnitude * 0x1p24F;
    for (; units >= 2 * HALF_ONE_UNIT; units /= 2)
        scale++;
    int whole = (int)units;
    float rest = units - (float)whole;
    whole += rest > 0.5F || (rest == 0.5F && whole % 2);
    return (half)(sign | (scale * HALF_ONE_UNIT + whole));
}

#endif

/* What the unit tests share. Include it after the library's headers. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* cmocka has a fail() of its own. */
#undef fail
#include <cmocka.h>

#define UNIT_TEST(name) static void name(void **unused_state __attribute__((unused)))

/* A number below `limit` from a seeded sequence. */
static inline uint32_t unit_random(uint64_t *state, uint32_t limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33) % limit;
}

#endif

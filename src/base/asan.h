/* Running under AddressSanitizer. Usually the program was built with it, and the library was not.
 * The sanitizer then sees only those of the library's accesses that go through the C library. */
#ifndef HEARTH_BASE_ASAN_H
#define HEARTH_BASE_ASAN_H

#include <stdbool.h>
#include <stddef.h>

extern void asan_init(void) __asm__("__asan_init") __attribute__((weak));

static inline bool under_asan(void)
{
    return asan_init;
}

bool asan_watches_program_only(void);

/* A report of a bad byte in an access of so many. It ends the process, unless ASAN_OPTIONS says
 * otherwise. */
void asan_report(const void *address, size_t bytes, bool is_write);
/* The first byte that the program may not touch, or NULL. Takes time in proportion to `bytes`. */
const void *asan_first_poisoned(const void *start, size_t bytes);

/* Whether it is in a variable on a stack whose block or function has ended. */
bool asan_is_out_of_scope(const void *address);

#endif

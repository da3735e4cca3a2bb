#include "copy/string_copy.h"

#include "base/clock.h"
#include "base/settings.h"

#include <stdatomic.h>

#ifdef __x86_64__

enum { STRINGS_AUTO, STRINGS_YES, STRINGS_NO };
enum { PAGE = 4 * KIB, TOLERATED_SLOWNESS = 3 };

/* The worst case for a string: the destination lies just past the source, modulo a page. */
static int64_t time_awkward_copies(byte_copier *copy)
{
    enum { TRIALS = 3, COPIES = 4, SHIFT = 16 };
    _Alignas(CACHE_LINE) char pages[2 * PAGE + SHIFT] = {0};
    int64_t least = INT64_MAX;
    for (int trial = 0; trial < TRIALS; trial++) {
        int64_t start = clock_now();
        for (int i = 0; i < COPIES; i++) {
            copy(pages + PAGE + SHIFT, pages, PAGE);
            __asm__ volatile("" : : "r"(pages) : "memory"); /* or the copy could be left out */
        }
        least = min64(least, clock_now() - start);
    }
    return least;
}

static COLD int measure(byte_copier *rival)
{
    int64_t tolerated = TOLERATED_SLOWNESS * time_awkward_copies(rival);
    return time_awkward_copies(string_copy) < tolerated ? STRINGS_YES : STRINGS_NO;
}

bool string_copy_pays(byte_copier *rival)
{
    static atomic_int measured;
    if (settings.string_copy != STRINGS_AUTO)
        return settings.string_copy == STRINGS_YES;
    if (unlikely(atomic_load_explicit(&measured, memory_order_relaxed) == STRINGS_AUTO))
        atomic_store_explicit(&measured, measure(rival), memory_order_relaxed);
    return atomic_load_explicit(&measured, memory_order_relaxed) == STRINGS_YES;
}

size_t string_copy_cold_pages(char *to, const char *from, size_t bytes)
{
    if (settings.string_copy == STRINGS_NO || ((uintptr_t)to | (uintptr_t)from) % CACHE_LINE)
        return 0;
    if (seam_copy(to, from, bytes / PAGE * PAGE, SEAM_STRING))
        return bytes / PAGE * PAGE;
    for (size_t pages = bytes / PAGE; pages > 0; pages--) {
        for (size_t line = 0; line < PAGE; line += CACHE_LINE)
            __builtin_prefetch(address_plus(from, PAGE + line), 0, 0);
        size_t words = PAGE / sizeof(uint64_t);
        __asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
    }
    return bytes / PAGE * PAGE;
}

#endif

#include "base/asan.h"

#include "base/compiler.h"

#include <string.h>

#if defined(__SANITIZE_ADDRESS__)
#define ASAN_WATCHES_LIBRARY true
#elif defined(__has_feature)
#define ASAN_WATCHES_LIBRARY __has_feature(address_sanitizer)
#else
#define ASAN_WATCHES_LIBRARY false
#endif

/* Null unless the sanitizer is in the process. */
extern void *first_poisoned(const void *start, size_t bytes) __asm__("__asan_region_is_poisoned")
    __attribute__((weak));
extern void report_error(void *pc, void *bp, void *sp, void *address, int is_write,
                         size_t bytes) __asm__("__asan_report_error") __attribute__((weak));
extern const char *locate(const void *address, char *name, size_t name_bytes, void **region,
                          size_t *region_bytes) __asm__("__asan_locate_address")
    __attribute__((weak));

bool asan_watches_program_only(void)
{
    return under_asan() && !ASAN_WATCHES_LIBRARY;
}

NOINLINE void asan_report(const void *address, size_t bytes, bool is_write)
{
    void *frame = __builtin_frame_address(0);
    report_error(__builtin_return_address(0), frame, frame, (void *)address, is_write, bytes);
}

const void *asan_first_poisoned(const void *start, size_t bytes)
{
    return first_poisoned(start, bytes);
}

bool asan_is_out_of_scope(const void *address)
{
    void *region;
    size_t bytes;
    return under_asan() && first_poisoned(address, 1) &&
           strcmp(locate(address, NULL, 0, &region, &bytes), "stack") == 0;
}

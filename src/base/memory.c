#include "base/memory.h"

#include "base/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void *required(void *memory, size_t bytes)
{
    if (!memory)
        die("out of memory (wanted %zu bytes)%s", bytes, error_remedy(ENOMEM));
    return memory;
}

void *memory_new(size_t bytes)
{
    return required(malloc(bytes ? bytes : 1), bytes);
}

void *memory_zeroed(size_t count, size_t size)
{
    return required(calloc(count ? count : 1, size ? size : 1), count * size);
}

void *memory_untouched(size_t alignment, size_t bytes)
{
    return required(aligned_alloc(alignment, bytes), bytes);
}

void *memory_aligned(size_t bytes)
{
    bytes = round_up(bytes ? bytes : 1, CACHE_LINE);
    return memset(memory_untouched(CACHE_LINE, bytes), 0, bytes);
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return required(reallocarray(memory, count ? count : 1, size), count * size);
}

void *memory_copy(const void *source, size_t bytes)
{
    void *copy = memory_new(bytes);
    return bytes ? memcpy(copy, source, bytes) : copy;
}

char *memory_copy_string(const char *text)
{
    return memory_copy(text, strlen(text) + 1);
}

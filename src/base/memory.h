/* Private memory for the library's own records. These never return NULL: they end the job with a
 * message. Where the size follows a user's count, call malloc and return MPI_ERR_NO_MEM instead.
 * Everything here is released with free(). */
#ifndef HEARTH_BASE_MEMORY_H
#define HEARTH_BASE_MEMORY_H

#include <stddef.h>

#define NEVER_NULL __attribute__((returns_nonnull))

NEVER_NULL void *memory_new(size_t bytes);
NEVER_NULL void *memory_zeroed(size_t count, size_t size);
/* `bytes` is a multiple of the alignment. */
NEVER_NULL void *memory_untouched(size_t alignment, size_t bytes);
/* Zeroed, on cache lines of its own. */
NEVER_NULL void *memory_aligned(size_t bytes);
NEVER_NULL void *memory_resize(void *memory, size_t count, size_t size);
NEVER_NULL void *memory_copy(const void *source, size_t bytes);
NEVER_NULL char *memory_copy_string(const char *text);

#endif

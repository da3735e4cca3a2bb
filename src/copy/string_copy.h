/* Copying with x86-64's string instructions, which write whole lines without first fetching them
 * from their last reader. On some processors they are the quickest copy of all. On others they are
 * many times slower unless both ranges are aligned, so each process times them once. */
#ifndef HEARTH_COPY_STRING_COPY_H
#define HEARTH_COPY_STRING_COPY_H

#ifdef __x86_64__

#include "base/compiler.h"
#include "base/seams.h"

typedef void byte_copier(char *to, const char *from, size_t bytes);

/* Whether string_copy can stand in for `rival` at any alignment. */
bool string_copy_pays(byte_copier *rival);

static inline void string_copy(char *to, const char *from, size_t bytes)
{
    if (seam_copy(to, from, bytes, SEAM_STRING))
        return;
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
}

/* For a source in no cache: copies the whole pages, if both ranges are aligned. Returns their
 * bytes. */
size_t string_copy_cold_pages(char *to, const char *from, size_t bytes);

#endif

#endif

/* The little that the redirection needs of a C library. Linking the real one would make the loader
 * map and start a second copy of it in every process. */
#ifndef HEARTH_COMPAT_REDIRECT_BARE_H
#define HEARTH_COMPAT_REDIRECT_BARE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

/* Returns the negated errno on failure. */
static inline long bare_call(long number, long a, long b, long c, long d)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                     x2 __asm__("x2") = c, x3 __asm__("x3") = d;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
#else
#error "The redirection knows the system calls of x86-64 and AArch64; build with DROP_IN=no"
#endif
}

static inline size_t bare_length(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

/* What follows `prefix` if the text starts with it, else NULL. */
static inline const char *bare_after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (*text != *prefix)
            return NULL;
    return text;
}

static inline bool bare_equal(const char *text, const char *other)
{
    const char *rest = bare_after(text, other);
    return rest && !*rest;
}

/* The first place in the text where `part` starts, or NULL. */
static inline const char *bare_find(const char *text, const char *part)
{
    for (; *text; text++)
        if (bare_after(text, part))
            return text;
    return NULL;
}

/* A string under construction. What does not fit is dropped. */
struct text {
    size_t length;
    char bytes[4096];
};

static inline void text_add_part(struct text *text, const char *start, const char *end)
{
    while (start < end && text->length < sizeof text->bytes - 1)
        text->bytes[text->length++] = *start++;
    text->bytes[text->length] = '\0';
}

static inline void text_add(struct text *text, const char *more)
{
    text_add_part(text, more, more + bare_length(more));
}

static inline void text_set(struct text *text, const char *start)
{
    text->length = 0;
    text_add(text, start);
}

static inline void text_add_number(struct text *text, unsigned long number)
{
    char digits[20], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    text_add_part(text, first, digits + sizeof digits);
}

#endif

/* The compiler reads this before each file of a simulated library or program. It leads to the
 * simulator what the instrumentation would not show. */
#pragma once

#include "hooks.h"

void simulator_prefetch(const void *line, _Bool for_writing);

/* Each process has one thread, and its own copy of every variable. */
#define _Thread_local
#define __thread
#define tls_model(model)

/* The second argument is optional. */
#define SIMULATOR_PREFETCH(line, for_writing, ...) simulator_prefetch(line, for_writing)
#define __builtin_prefetch(...) SIMULATOR_PREFETCH(__VA_ARGS__, 0, 0)

/* GCC's intrinsics are written with these. */
#define __builtin_ia32_pause simulator_pause
#define __builtin_ia32_lfence simulator_load_fence
#define __builtin_ia32_sfence simulator_fence
#define __builtin_ia32_mfence simulator_fence
#define __builtin_ia32_clflush simulator_flush
#define __builtin_ia32_rdtsc simulator_cycle_counter

/* GCC makes a copy of one word a move before it instruments, but any other short copy after. */
void *simulator_called_memcpy(void *to, const void *from, __SIZE_TYPE__ bytes) __asm__("memcpy");

static inline __attribute__((always_inline, artificial)) void *
simulator_memcpy(void *__restrict to, const void *__restrict from, __SIZE_TYPE__ bytes)
{
    if (__builtin_constant_p(bytes) && bytes <= 8 && !(bytes & (bytes - 1)))
        return __builtin_memcpy(to, from, bytes);
    return simulator_called_memcpy(to, from, bytes);
}

#define memcpy simulator_memcpy

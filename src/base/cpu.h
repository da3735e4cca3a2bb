/* Which vector instructions this processor has. The C library has already asked, so use its answer
 * where it shares it: asking again traps in a virtual machine, and slows every rank's start. */
#ifndef HEARTH_BASE_CPU_H
#define HEARTH_BASE_CPU_H

#ifdef __x86_64__

#include <stdbool.h>

/* The sanitizers object to how glibc's header tests bit 31, which is that of AVX512VL. */
#if __has_include(<sys/platform/x86.h>) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#include <sys/platform/x86.h>
#define CPU_HAS(libc_name, compiler_name) CPU_FEATURE_ACTIVE(libc_name)
#else
#define CPU_HAS(libc_name, compiler_name)                                                          \
    (__builtin_cpu_init(), __builtin_cpu_supports(compiler_name))
#endif

static inline bool cpu_has_avx2(void)
{
    return CPU_HAS(AVX2, "avx2");
}

static inline bool cpu_has_avx512(void)
{
    return CPU_HAS(AVX512BW, "avx512bw") && CPU_HAS(AVX512DQ, "avx512dq") &&
           CPU_HAS(AVX512VL, "avx512vl");
}

#endif

#endif

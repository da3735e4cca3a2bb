/* What the simulator (docs/simulator.md) must be told. In the ordinary build all this is nothing.
 *
 * It sees loads, stores, atomics, calls of the C library and the compiler's builtins (prefetch,
 * pause, fences, the cycle counter) by itself. That leaves inline assembly, the kernels, which it
 * charges by the line, and the events that it counts. */
#ifndef HEARTH_BASE_SEAMS_H
#define HEARTH_BASE_SEAMS_H

#include <stdbool.h>
#include <stddef.h>

enum seam_copy_kind { SEAM_LOOP, SEAM_STRING, SEAM_NON_TEMPORAL };

void simulator_copy(void *to, const void *from, size_t bytes, enum seam_copy_kind kind);
void simulator_reduce(void *out, const void *left, const void *right, size_t bytes);
void simulator_prefetch(const void *line, bool for_writing);
void simulator_lock(const void *word);
void simulator_doorbell(void);
struct copy_profile;
void simulator_profile(struct copy_profile *profile);

#ifdef HEARTH_SIMULATED
#define SEAM(call) (call, true)
#else
#define SEAM(call) false
#endif

/* These three are true if the simulator has done the work: `if (seam_copy(...)) return;`. */
#define seam_copy(to, from, bytes, kind) SEAM(simulator_copy(to, from, bytes, kind))
#define seam_prefetch_for_writing(line) SEAM(simulator_prefetch(line, true))
#define seam_profile(profile) SEAM(simulator_profile(profile))

/* Before a reduction kernel does its work. */
#define seam_reduce(out, left, right, bytes) (void)SEAM(simulator_reduce(out, left, right, bytes))

/* Before taking a lock, which counts if it lies in the job's memory; on ringing a doorbell. */
#define seam_lock(word) (void)SEAM(simulator_lock(word))
#define seam_doorbell() (void)SEAM(simulator_doorbell())

#endif

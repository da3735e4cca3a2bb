/* Sleeping on a word, which may be in shared memory, and a small lock made from that. */
#ifndef HEARTH_BASE_FUTEX_H
#define HEARTH_BASE_FUTEX_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Returns when woken or interrupted, after `nanoseconds`, or at once if *word != expected. */
void futex_wait(_Atomic uint32_t *word, uint32_t expected, int64_t nanoseconds);
void futex_wake_all(_Atomic uint32_t *word);

/* For short sections on cold paths. The word starts as 0. */
void futex_lock(_Atomic uint32_t *word);
void futex_lock_after_spin(_Atomic uint32_t *word, int64_t nanoseconds);
bool futex_try_lock(_Atomic uint32_t *word);
void futex_unlock(_Atomic uint32_t *word);

#endif

/* A lock that costs two plain stores for the thread that keeps taking it.
 *
 * Even an uncontended atomic would wait for the previous message's line to be written, which
 * halves the message rate. So the lock can be *biased* to one thread, which takes it by raising a
 * flag of its own and checking that the bias is still there. Any other thread takes the ordinary
 * lock word and *revokes* the bias: it clears the owner, has membarrier fence the owner's core, and
 * waits for the flag to drop. Each revocation makes the next bias harder to earn. */
#ifndef HEARTH_P2P_BIASED_LOCK_H
#define HEARTH_P2P_BIASED_LOCK_H

#include "base/thread.h"

struct biased_lock {
    _Atomic(struct thread *) owner;
    _Atomic uint32_t word;
    /* Under `word`. */
    struct thread *last_holder;
    unsigned streak, streak_needed;
};

/* Until this is called, threads are known to take turns, and revoking needs no fence. Returns
 * false if the kernel cannot fence other threads: then call biased_lock_drop_bias on every lock. */
bool biased_lock_expect_threads(void);
void biased_lock_drop_bias(struct biased_lock *lock);

/* `flag_index` says which of a thread's holds_biased_lock belongs to this lock. */
static inline bool biased_lock_try_fast(struct biased_lock *lock, int flag_index,
                                        struct thread *self)
{
    atomic_bool *flag = &self->holds_biased_lock[flag_index];
    atomic_store_explicit(flag, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst); /* the revoker's membarrier makes it a real one */
    if (likely(atomic_load_explicit(&lock->owner, memory_order_acquire) == self))
        return true;
    atomic_store_explicit(flag, false, memory_order_release);
    return false;
}

static inline void biased_lock_release_fast(int flag_index, struct thread *self)
{
    /* Pairs with the acquire in await_owner. */
    atomic_store_explicit(&self->holds_biased_lock[flag_index], false, memory_order_release);
}

static inline bool biased_lock_favours_another(const struct biased_lock *lock,
                                               const struct thread *self)
{
    const struct thread *owner = atomic_load_explicit(&lock->owner, memory_order_relaxed);
    return owner && owner != self;
}

void biased_lock_take_slow(struct biased_lock *lock, int flag_index);
bool biased_lock_try_slow(struct biased_lock *lock, int flag_index);
void biased_lock_release_slow(struct biased_lock *lock);

/* For a rare visitor, whom the program need not expect: the owner has its bias back afterwards.
 * False, with nothing taken, if the kernel cannot fence other threads. */
bool biased_lock_borrow(struct biased_lock *lock, int flag_index, struct thread **owner);
void biased_lock_give_back(struct biased_lock *lock, struct thread *owner);

#endif

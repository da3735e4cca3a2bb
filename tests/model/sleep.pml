/* Sleep and wake: two threads of one rank share its sleep word, and each has a waker.
 *
 * Mirrors idle, waiter_arm, nap, disarm, peer_wake, peer_wake_armed and job_has_sleepers in
 * wait/wait.[ch], inside the loop around progress_wait in p2p/progress.c.
 *
 * A wake-up can be lost, as FAULT_NO_TIMEOUT shows. Holds: every wait ends; it needs a nap's timeout
 * only if the waker's store was still in its buffer when the waker found nobody armed; it never does
 * if the waker fences, as link_announce does; `sleepers` is not 0 while the word is armed. */
/* variant: WAKER_FENCES */

#define WAITERS 2
#define ARMED 1

#define SLEEP_WORD 1
#define SLEEPERS 2
#define CONDITION(w) (3 + (w))
#define CELLS (3 + WAITERS)
#define THREADS (2 * WAITERS)
#include "memory.inc"

bool is_asleep[WAITERS]; /* in the kernel */
bool waker_raced[WAITERS]; /* only for the assertion */

inline waiter_arm()
{
#ifndef FAULT_COUNTED_AFTER_ARMING
    memory[SLEEPERS]++;
#endif
    d_step {
        was_armed = memory[SLEEP_WORD] & ARMED;
        armed_word = memory[SLEEP_WORD] | ARMED;
        memory[SLEEP_WORD] = armed_word;
        assert(memory[SLEEPERS] > 0)
    }
#ifdef FAULT_COUNTED_AFTER_ARMING
    memory[SLEEPERS]++;
#endif
    d_step { memory[SLEEPERS] = memory[SLEEPERS] - was_armed; was_armed = false }
    fence()
}

inline nap()
{
    if
    :: is_asleep[ME] = load(SLEEP_WORD) == armed_word;
        if
        :: !is_asleep[ME]
#if !defined(FAULT_NO_TIMEOUT) && !defined(WAKER_FENCES)
        /* Nothing else can happen, so no wake-up is coming. */
        :: timeout -> assert(waker_raced[ME]); is_asleep[ME] = false
#endif
        fi
    :: skip /* a signal, or a timeout that comes before the waker */
    fi;
    armed_word = (load(SLEEP_WORD) == armed_word -> armed_word : 0)
}

active [WAITERS] proctype waiter()
{
    byte armed_word;
    bool was_armed;
    do
    :: load(CONDITION(ME)) -> break
    :: else ->
        if
        :: armed_word -> nap()
        :: !armed_word ->
            waiter_arm();
#ifdef FAULT_NO_CHECK_AFTER_ARMING
            nap()
#endif
        :: armed_word = 0 /* there was other work */
        fi
    od
}

#define WAITER (ME - WAITERS)
#define give_up_if(nobody_is_armed) \
    d_step { nobody_is_armed; waker_raced[WAITER] = is_buffered(CONDITION(WAITER)) }

#ifdef FAULT_WAKE_UPS_NOT_COUNTED
#define disarmed(word) (word - 1)
#else
#define disarmed(word) (word + 1)
#endif

active [WAITERS] proctype waker()
{
    byte seen;
    bool has_disarmed;
    store(CONDITION(WAITER), true, RELEASE);
#ifdef WAKER_FENCES
    fence();
#endif
    if
    :: give_up_if(load(SLEEPERS) == 0) -> goto done /* group_wake looks here first */
    :: skip
    fi;
    d_step { seen = load(SLEEP_WORD); waker_raced[WAITER] = !(seen & ARMED) && own.count }
    do
    :: !(seen & ARMED) -> goto done
    :: atomic {
            seen & ARMED;
            compare_exchange(SLEEP_WORD, seen, disarmed(seen), RELEASE, has_disarmed);
            waker_raced[WAITER] = !(seen & ARMED) && own.count
        }
        if
        :: has_disarmed -> break
        :: else
        fi
    od;
    atomic { memory[SLEEPERS]--; assert(memory[SLEEPERS] > 0 || !(memory[SLEEP_WORD] & ARMED)) }
    d_step { is_asleep[0] = false; is_asleep[1] = false } /* futex_wake_all */
done:
}

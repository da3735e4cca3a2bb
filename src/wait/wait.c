#include "wait/wait.h"

#include "base/clock.h"
#include "base/futex.h"
#include "base/settings.h"
#include "base/thread.h"
#include "observe/hooks.h"
#include "wait/balance.h"
#include "wait/contention.h"
#include "wait/migration.h"
#include "wait/patience.h"
#include "wait/spin.h"
#include "wait/time_slice.h"
#include "wait/wake_many.h"

#include <sched.h>

/* In the order of the words of HEARTH_CROWDED. */
enum { CROWDED_AUTO, CROWDED_YES, CROWDED_NO };

enum {
    POLLS_PER_CLOCK_READING = 32,
    /* Beside other work, spin just long enough for a peer that is running to answer. */
    CONTENDED_SPIN_TIME = 4 * MICROSECOND,
    /* Waking a core that went idle takes tens of microseconds, so sleep only once that is small
     * beside the time already waited. An oversubscribed one should go idle soon, to attract work.
     */
    YIELD_TIME = 5 * MILLISECOND,
    SHARED_CORE_YIELD_TIME = 300 * MICROSECOND,
    /* The more ranks share the core, the longer these take, and the more their waking would cost:
     * one by one, each preempting a rank that is already at work. */
    LEAST_YIELDS = 64,
    YIELDS_AFTER_WAKING = 2,
    YIELDS_PER_OBSERVATION = 8,
    BRIEF_NAP = 200 * MICROSECOND,
    FIRST_NAP = 4 * MILLISECOND,
    NAP_DOUBLINGS = 6,
    POLLS_PER_YIELD = 1024,
    CONTENDED_POLLS_PER_YIELD = 32,
    /* A loop that waits for any of several things should see them all in one turn. */
    OVERSUBSCRIBED_POLLS_PER_YIELD = 4,
};

READ_MOSTLY bool wait_is_oversubscribed;
_Atomic uint64_t wait_nap_count;
READ_MOSTLY _Atomic(spin_duty *) spin_current_duty;
/* Every yield writes it, so it has lines of its own, but on the page that a yield reads anyway. */
READ_MOSTLY static struct contention contention;

void wait_setup(void)
{
    struct job_header *header = own_header;
    wait_is_oversubscribed = settings.crowded == CROWDED_AUTO ? header->size > header->usable_cpus
                                                              : settings.crowded == CROWDED_YES;
    if (wait_is_oversubscribed)
        time_slice_lengthen();
    else if (header->size > 1)
        relax_calibrate();
    contention_setup(&contention, header->size, header->usable_cpus, &header->long_turn_began);
}

HOT static void yield_and_observe(void)
{
    bool may_migrate = !wait_is_oversubscribed && contention_is_present(&contention);
    int cpu = may_migrate ? migration_before_yield() : 0;
    int64_t before = clock_now();
    sched_yield();
    int64_t after = clock_now();
    if (may_migrate)
        migration_after_yield(cpu, after);
    contention_note_yield(&contention, before, after);
    if (wait_is_oversubscribed && !contention_may_be_cpu_bound(&contention))
        balance_after_yield(sched_getcpu(), after);
}

/* After a context switch the clock's pages are cold, and reading it adds a sixth to the cost. An
 * oversubscribed job yields all the time, so it times only some, until one suggests CPU-bound work.
 */
HOT static void yield(void)
{
    unsigned count = atomic_load_explicit(&contention.yields, memory_order_relaxed) + 1;
    atomic_store_explicit(&contention.yields, count, memory_order_relaxed);
    if (!wait_is_oversubscribed || count % YIELDS_PER_OBSERVATION == 0 ||
        contention_may_be_cpu_bound(&contention)) {
        yield_and_observe();
        return;
    }
    contention_note_untimed_yield(&contention);
    sched_yield();
}

static int64_t time_waited(struct waiter *waiter)
{
    int64_t now = clock_now();
    if (!waiter->began)
        waiter->began = now;
    return now - waiter->began;
}

HOT static bool may_spin(struct waiter *waiter)
{
    if (wait_is_oversubscribed || waiter->yields)
        return false;
    if (++waiter->polls % POLLS_PER_CLOCK_READING)
        return true;
    int64_t allowed = settings.spin_microseconds * MICROSECOND;
    return time_waited(waiter) <
           (contention_is_present(&contention) ? min64(allowed, CONTENDED_SPIN_TIME) : allowed);
}

HOT static bool may_yield(struct waiter *waiter)
{
    if (contention_is_cpu_bound(&contention) || hooks.before_nap)
        return false;
    /* A woken rank stays up briefly: more news often follows, and its waker need not wake twice. */
    if (waiter->was_woken)
        return ++waiter->yields <= YIELDS_AFTER_WAKING;
    if (++waiter->yields < LEAST_YIELDS)
        return true;
    return time_waited(waiter) < (wait_is_oversubscribed || contention_is_certain(&contention)
                                      ? SHARED_CORE_YIELD_TIME
                                      : YIELD_TIME);
}

void waiter_arm(struct waiter *waiter)
{
    /* Counted first, so that job_has_sleepers is never false while a word is armed. */
    _Atomic uint32_t *sleepers = &own_header->sleepers;
    atomic_fetch_add_explicit(sleepers, 1, memory_order_relaxed);
    uint32_t before =
        atomic_fetch_or_explicit(&own_peer->record->sleep_word, SLEEP_ARMED, memory_order_acq_rel);
    if (before & SLEEP_ARMED)
        atomic_fetch_sub_explicit(sleepers, 1, memory_order_relaxed);
    atomic_thread_fence(memory_order_seq_cst);
    waiter->word = &own_peer->record->sleep_word;
    waiter->armed_word = before | SLEEP_ARMED;
    waiter->naps = 0;
}

void waiter_arm_thread(struct waiter *waiter, struct thread *self)
{
    waiter->word = &self->sleep_word;
    waiter->armed_word =
        atomic_fetch_or_explicit(waiter->word, SLEEP_ARMED, memory_order_acq_rel) | SLEEP_ARMED;
}

/* Returns false if a wake-up ended it. */
static bool nap(struct waiter *waiter, bool brief)
{
    _Atomic uint32_t *word = waiter->word;
    atomic_fetch_add_explicit(&wait_nap_count, 1, memory_order_relaxed);
    balance_forget_cpu();
    int64_t before = clock_now();
    futex_wait(word, waiter->armed_word,
               brief ? BRIEF_NAP : (int64_t)FIRST_NAP << min64(waiter->naps, NAP_DOUBLINGS));
    contention_note_pause(&contention, before, clock_now());
    waiter->naps++;
    /* Pairs with the release in disarm. */
    return atomic_load_explicit(word, memory_order_acquire) == waiter->armed_word;
}

ALWAYS_INLINE void idle(struct waiter *waiter, bool brief_naps)
{
    if (waiter->armed_word) {
        if (nap(waiter, brief_naps))
            return;
        *waiter = (struct waiter){.was_woken = true};
        if (!wait_is_oversubscribed)
            wake_those_due();
    } else if (may_spin(waiter)) {
        cpu_relax();
    } else if (!may_yield(waiter)) {
        waiter_arm(waiter);
    } else {
        yield();
    }
}

/* A poll between two idle steps found nothing, so its time is waiting too. */
static NOINLINE void idle_observed(struct waiter *waiter, bool brief_naps)
{
    struct thread *self = thread_self();
    bool goes_on = self->idled_until && (waiter->polls || waiter->yields || waiter->armed_word);
    int64_t since = goes_on ? self->idled_until : clock_now();
    idle(waiter, brief_naps);
    self->idled_until = clock_now();
    hooks.idled(since, self->idled_until);
}

HOT void waiter_idle(struct waiter *waiter, bool brief_naps)
{
    if (unlikely(atomic_load_explicit(&own_header->profile_until, memory_order_relaxed)))
        idle_observed(waiter, brief_naps);
    else
        idle(waiter, brief_naps);
}

HOT void wait_yield_shared_core(void)
{
    if (!contention_is_cpu_bound(&contention))
        yield();
}

HOT void wait_after_idle_poll(struct thread *self, uint64_t sent)
{
    unsigned least = wait_is_oversubscribed               ? OVERSUBSCRIBED_POLLS_PER_YIELD
                     : contention_is_present(&contention) ? CONTENDED_POLLS_PER_YIELD
                                                          : POLLS_PER_YIELD;
    if (least != POLLS_PER_YIELD && contention_is_cpu_bound(&contention))
        least = POLLS_PER_YIELD;
    if (patience_runs_out(&self->idle_polls, sent, least))
        yield();
}

/* True if the word was armed. Adding one clears that bit and counts the wake-up. */
static bool disarm(_Atomic uint32_t *word)
{
    for (uint32_t seen = atomic_load_explicit(word, memory_order_relaxed); seen & SLEEP_ARMED;)
        if (atomic_compare_exchange_weak_explicit(word, &seen, seen + 1, memory_order_release,
                                                  memory_order_relaxed))
            return true;
    return false;
}

void peer_wake_armed(struct peer *peer)
{
    if (!disarm(&peer->record->sleep_word))
        return;
    atomic_fetch_sub_explicit(&peer->job->header->sleepers, 1, memory_order_relaxed);
    if (wait_is_oversubscribed)
        atomic_fetch_add_explicit(&peer->job->header->turns, 1, memory_order_relaxed);
    futex_wake_all(&peer->record->sleep_word);
}

void thread_wake(struct thread *thread)
{
    if (disarm(&thread->sleep_word))
        futex_wake_all(&thread->sleep_word);
}

void spin_set_duty(spin_duty *duty)
{
    atomic_store_explicit(&spin_current_duty, duty, memory_order_release);
}

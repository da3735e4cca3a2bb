#include "shm/wait.h"

#include "base/clock.h"
#include "base/settings.h"
#include "base/thread.h"
#include "shm/futex.h"

#include <sched.h>

enum { CROWDED_AUTO, CROWDED_YES, CROWDED_NO };

enum {
    POLLS_PER_CLOCK_READING = 32,
    /* A yield that takes this long has let another thread run. */
    HANDOVER_TIME = 3 * MICROSECOND,
    /* Beside other work, spin just long enough for a peer that is running to answer. */
    CONTENDED_SPIN_TIME = 4 * MICROSECOND,
    CONTENTION_MEMORY = 16, /* quick yields in a row that make it forgotten */
    /* Waking a core that went idle takes tens of microseconds, so sleep only once that is small
     * beside the time already waited. A crowded core should go idle soon, to attract work. */
    YIELD_TIME = 5 * MILLISECOND,
    CROWDED_YIELD_TIME = 300 * MICROSECOND,
    LEAST_YIELDS = 16,
    BRIEF_NAP = 200 * MICROSECOND,
    FIRST_NAP = 4 * MILLISECOND,
    NAP_DOUBLINGS = 6,
    POLITE_POLLS = 256,
    CONTENDED_POLITE_POLLS = 32,
};

bool wait_is_crowded;
_Atomic uint64_t wait_nap_count;
static atomic_int contention;

void wait_setup(void)
{
    const struct job_header *header = own_job->header;
    wait_is_crowded = settings.crowded == CROWDED_AUTO ? header->size > header->usable_cpus
                                                       : settings.crowded == CROWDED_YES;
}

static bool is_contended(void)
{
    return atomic_load_explicit(&contention, memory_order_relaxed) > 0;
}

/* Other jobs and the program's own threads show up only as slow yields. */
static void yield_and_observe(void)
{
    int64_t before = clock_now();
    sched_yield();
    int level = atomic_load_explicit(&contention, memory_order_relaxed);
    level = clock_now() - before > HANDOVER_TIME ? CONTENTION_MEMORY : level - (level > 0);
    atomic_store_explicit(&contention, level, memory_order_relaxed);
}

static int64_t time_waited(struct waiter *waiter)
{
    int64_t now = clock_now();
    if (!waiter->began)
        waiter->began = now;
    return now - waiter->began;
}

static bool may_spin(struct waiter *waiter)
{
    if (wait_is_crowded || waiter->yields)
        return false;
    if (++waiter->polls % POLLS_PER_CLOCK_READING)
        return true;
    int64_t allowed = settings.spin_microseconds * MICROSECOND;
    return time_waited(waiter) < (is_contended() ? min64(allowed, CONTENDED_SPIN_TIME) : allowed);
}

static bool may_yield(struct waiter *waiter)
{
    if (++waiter->yields < LEAST_YIELDS)
        return true;
    return time_waited(waiter) <
           (wait_is_crowded || is_contended() ? CROWDED_YIELD_TIME : YIELD_TIME);
}

void waiter_arm(struct waiter *waiter)
{
    /* Counted first, so that job_has_sleepers is never false while a word is armed. */
    _Atomic uint32_t *sleepers = &own_job->header->sleepers;
    atomic_fetch_add_explicit(sleepers, 1, memory_order_relaxed);
    uint32_t before =
        atomic_fetch_or_explicit(&own_peer->record->sleep_word, SLEEP_ARMED, memory_order_acq_rel);
    if (before & SLEEP_ARMED)
        atomic_fetch_sub_explicit(sleepers, 1, memory_order_relaxed);
    atomic_thread_fence(memory_order_seq_cst);
    waiter->armed_word = before | SLEEP_ARMED;
    waiter->naps = 0;
}

/* Returns false if a wake-up ended it. */
static bool nap(struct waiter *waiter, bool brief)
{
    _Atomic uint32_t *word = &own_peer->record->sleep_word;
    atomic_fetch_add_explicit(&wait_nap_count, 1, memory_order_relaxed);
    futex_wait(word, waiter->armed_word,
               brief ? BRIEF_NAP : (int64_t)FIRST_NAP << min64(waiter->naps, NAP_DOUBLINGS));
    waiter->naps++;
    /* Pairs with the release in peer_wake_armed. */
    return atomic_load_explicit(word, memory_order_acquire) == waiter->armed_word;
}

void waiter_idle(struct waiter *waiter, bool brief_naps)
{
    if (waiter->armed_word) {
        if (nap(waiter, brief_naps))
            return;
        /* Stay up briefly: more news often follows, and the waker need not wake twice. */
        *waiter = (struct waiter){.yields = LEAST_YIELDS - 2, .began = waiter->began};
    } else if (may_spin(waiter)) {
        cpu_relax();
    } else if (!may_yield(waiter)) {
        waiter_arm(waiter);
    } else if (wait_is_crowded) {
        sched_yield();
    } else {
        yield_and_observe();
    }
}

void wait_be_polite(void)
{
    if (wait_is_crowded)
        sched_yield();
    else if (++thread_self()->idle_polls %
                 (is_contended() ? CONTENDED_POLITE_POLLS : POLITE_POLLS) ==
             0)
        yield_and_observe();
}

void peer_wake_armed(struct peer *peer)
{
    _Atomic uint32_t *word = &peer->record->sleep_word;
    uint32_t seen = atomic_load_explicit(word, memory_order_relaxed);
    /* Adding one clears the armed bit and counts the wake-up. */
    while (seen & SLEEP_ARMED)
        if (atomic_compare_exchange_weak_explicit(word, &seen, seen + 1, memory_order_release,
                                                  memory_order_relaxed)) {
            atomic_fetch_sub_explicit(&peer->job->header->sleepers, 1, memory_order_relaxed);
            futex_wake_all(word);
            return;
        }
}

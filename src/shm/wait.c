#include "shm/wait.h"

#include "base/clock.h"
#include "base/settings.h"
#include "base/thread.h"
#include "shm/futex.h"
#include "shm/spread.h"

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
    YIELDS_PER_OBSERVATION = 8,
    /* A yield to a *hog*, a thread that computes, loses a whole time slice, where a sleeper would
     * get the core back as soon as it is woken. After a few such yields, waits skip yielding for
     * many times as long as the last one took. */
    HOG_TIME = 700 * MICROSECOND,
    HOG_TIME_PER_RANK = 30 * MICROSECOND, /* the ranks that share the core each take a turn */
    HOG_LEAST_SHARE = 4,                  /* of the core, as a multiple of this process's */
    HOG_STEP = 8,
    HOG_PROOF = 20,
    HOG_MEMORY = 32,
    BRIEF_NAP = 200 * MICROSECOND,
    FIRST_NAP = 4 * MILLISECOND,
    NAP_DOUBLINGS = 6,
    POLITE_POLLS = 256,
    CONTENDED_POLITE_POLLS = 32,
};

bool wait_is_crowded;
void (*wait_observer)(int64_t since, int64_t now);
_Atomic uint64_t wait_nap_count;
static int64_t hog_time;
static atomic_int contention, hog_evidence;
static _Atomic int64_t hogs_until;

void wait_setup(void)
{
    const struct job_header *header = own_job->header;
    wait_is_crowded = settings.crowded == CROWDED_AUTO ? header->size > header->usable_cpus
                                                       : settings.crowded == CROWDED_YES;
    hog_time = HOG_TIME + (int64_t)HOG_TIME_PER_RANK * header->size / header->usable_cpus;
}

static bool is_contended(void)
{
    return atomic_load_explicit(&contention, memory_order_relaxed) > 0;
}

static bool is_beside_hogs(void)
{
    int64_t until = atomic_load_explicit(&hogs_until, memory_order_relaxed);
    if (until && clock_now() > until)
        atomic_store_explicit(&hogs_until, 0, memory_order_relaxed);
    return until != 0;
}

/* Moves a level up by `step`, to at most `most`, or down by one. Returns the new level. */
static int nudge(atomic_int *level, bool up, int step, int most)
{
    int now = atomic_load_explicit(level, memory_order_relaxed);
    now = up ? (int)min64(now + step, most) : now - (now > 0);
    atomic_store_explicit(level, now, memory_order_relaxed);
    return now;
}

/* Another job also keeps the core for a time slice, while its ranks run together. But then this
 * job's get a like turn, which sleeping would only break up. */
static bool yielded_to_hog(int64_t before, int64_t after)
{
    static _Atomic int64_t turn_began;
    if (after - before <= hog_time)
        return false;
    int64_t own_turn = before - atomic_exchange_explicit(&turn_began, after, memory_order_relaxed);
    return after - before > HOG_LEAST_SHARE * own_turn;
}

/* Other jobs and the program's own threads show up only as slow yields. */
static void yield_and_observe(void)
{
    bool spreads = !wait_is_crowded && is_contended();
    int cpu = spreads ? spread_before_yield() : 0;
    int64_t before = clock_now();
    sched_yield();
    int64_t after = clock_now();
    if (spreads)
        spread_after_yield(cpu, after);
    nudge(&contention, after - before > HANDOVER_TIME, CONTENTION_MEMORY, CONTENTION_MEMORY);
    if (nudge(&hog_evidence, yielded_to_hog(before, after), HOG_STEP, HOG_PROOF) == HOG_PROOF)
        atomic_store_explicit(&hogs_until, after + min64(HOG_MEMORY * (after - before), SECOND),
                              memory_order_relaxed);
}

/* After a context switch the clock's pages are cold, and reading it adds a sixth to the cost. A
 * crowded job yields all the time, so it times only some yields, until one suggests a hog. */
static void yield(void)
{
    static atomic_uint yields;
    unsigned count = atomic_load_explicit(&yields, memory_order_relaxed) + 1;
    atomic_store_explicit(&yields, count, memory_order_relaxed);
    if (wait_is_crowded && count % YIELDS_PER_OBSERVATION &&
        atomic_load_explicit(&hog_evidence, memory_order_relaxed) == 0)
        sched_yield();
    else
        yield_and_observe();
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
    if (is_beside_hogs())
        return false;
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

ALWAYS_INLINE void idle(struct waiter *waiter, bool brief_naps)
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
    wait_observer(since, self->idled_until);
}

void waiter_idle(struct waiter *waiter, bool brief_naps)
{
    if (unlikely(atomic_load_explicit(&own_job->header->profile_until, memory_order_relaxed)))
        idle_observed(waiter, brief_naps);
    else
        idle(waiter, brief_naps);
}

void wait_be_polite(void)
{
    unsigned period = wait_is_crowded ? 1 : is_contended() ? CONTENDED_POLITE_POLLS : POLITE_POLLS;
    if (is_beside_hogs())
        period = POLITE_POLLS;
    if (period == 1 || ++thread_self()->idle_polls % period == 0)
        yield();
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

#include "shm/trim.h"

#include "base/clock.h"
#include "base/fork.h"
#include "base/futex.h"
#include "base/thread.h"
#include "shm/arena.h"
#include "shm/heap.h"
#include "shm/mapping.h"

#include <errno.h>

enum {
    TRIM_TICK = 100 * MILLISECOND,
    /* Another rank may take this many to follow: see outbox_go_home. */
    QUIET_TICKS = 2,
    TICKS_PER_SLOW_TICK = 8,
    RANKS_PER_BUSY_EVENT = 4,
    MOST_STALE_TICKS = 8,
    JOB_KEEPS_BYTES = 32 * MIB,
    RANK_KEEPS_BYTES = 128 * KIB,
    MOST_TRIMMERS = 8,
};

enum { FORBIDDEN, STOPPED, RUNNING, REQUESTED };

int64_t trim_share = INT64_MAX;

static _Atomic uint32_t state;
static _Atomic int64_t growth; /* since the thread last ended, and what it left */
static _Atomic(trimmer *) trimmers[MOST_TRIMMERS];

FORK_SAFE_MUTEX(trimming); /* or a child could find the locks of the trimmers taken for good */

static pthread_mutex_t thread_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_t thread;
static bool has_thread; /* to join */

void trim_add(trimmer *trim)
{
    for (int i = 0; i < MOST_TRIMMERS; i++) {
        trimmer *present = atomic_load_explicit(&trimmers[i], memory_order_relaxed);
        if (!present &&
            atomic_compare_exchange_strong_explicit(&trimmers[i], &present, trim,
                                                    memory_order_release, memory_order_relaxed))
            return;
        if (present == trim)
            return;
    }
    assert(!"there is a place for each trimmer");
}

/* What the modules free is idle already, and need not wait in the cache for another tick. */
static struct trim_report trim_rank(bool all)
{
    struct trim_report report = {0};
    pthread_mutex_lock(&trimming);
    for (int i = 0; i < MOST_TRIMMERS; i++) {
        trimmer *trim = atomic_load_explicit(&trimmers[i], memory_order_acquire);
        if (trim)
            trim(&report, all);
    }
    heap_trim_cache(&report, all || report.has_freed);
    pthread_mutex_unlock(&trimming);
    if (report.remove_pages) {
        /* Ranks queue here for up to a second, and each removal searches all their tables. */
        job_drop_page_tables(own_job, true);
        futex_lock(&own_job->header->purge_lock);
        pthread_mutex_lock(&trimming);
        report.has_freed |= report.remove_pages();
        pthread_mutex_unlock(&trimming);
        futex_unlock(&own_job->header->purge_lock);
    }
    return report;
}

static bool change_state(uint32_t from, uint32_t to)
{
    return atomic_compare_exchange_strong_explicit(&state, &from, to, memory_order_relaxed,
                                                   memory_order_relaxed);
}

/* False if the thread must end. */
static bool await_tick(void)
{
    int64_t tick = clock_now() / TRIM_TICK + 1;
    for (int64_t left; (left = tick * TRIM_TICK - clock_now()) > 0;) {
        uint32_t seen = atomic_load_explicit(&state, memory_order_relaxed);
        if (seen == FORBIDDEN)
            return false;
        futex_wait(&state, seen, left);
    }
    return atomic_load_explicit(&state, memory_order_relaxed) != FORBIDDEN;
}

static uint32_t rise_of(const _Atomic uint32_t *counter, uint32_t *seen)
{
    uint32_t before = *seen;
    *seen = atomic_load_explicit(counter, memory_order_relaxed);
    return *seen - before;
}

/* The traffic of a few ranks does not count. */
static bool job_is_busy(void)
{
    static uint32_t misses, turns;
    const struct job_header *header = own_job->header;
    uint32_t events = rise_of(&header->buffer_misses, &misses) + rise_of(&header->turns, &turns);
    return events > (uint32_t)header->size / RANKS_PER_BUSY_EVENT;
}

static void *trim_until_quiet(void *unused)
{
    int quiet_ticks = 0, stale_ticks = 0; /* since it has freed, and not dropped page tables */
    while (await_tick()) {
        bool is_busy = job_is_busy();
        if (is_busy && clock_now() / TRIM_TICK % TICKS_PER_SLOW_TICK)
            continue;
        bool was_requested = change_state(REQUESTED, RUNNING);
        struct trim_report report = trim_rank(false);
        /* Before the purge, which would search every rank's tables for each page. But a rank that
         * has more to free would fault them in again. */
        stale_ticks += stale_ticks > 0 || report.has_freed;
        bool has_settled = !is_busy && (!report.has_freed || report.held_bytes <= trim_share);
        if (stale_ticks > (has_settled ? 0 : MOST_STALE_TICKS)) {
            job_drop_page_tables(own_job, !has_settled);
            stale_ticks = 0;
        }
        bool is_purging = arenas_purge(own_job, clock_now());
        bool is_quiet = !was_requested && !report.has_freed && !report.wants_ticks && !is_purging &&
                        !is_busy && report.held_bytes <= trim_share / 2;
        quiet_ticks = is_quiet ? quiet_ticks + 1 : 0;
        if (quiet_ticks == 1)
            job_drop_page_tables(own_job, true);
        if (quiet_ticks <= QUIET_TICKS)
            continue;
        atomic_store_explicit(&growth, report.held_bytes, memory_order_relaxed);
        if (change_state(RUNNING, STOPPED))
            break;
    }
    return unused;
}

/* The caller holds thread_lock. */
static void join_thread(void)
{
    if (has_thread)
        pthread_join(thread, NULL);
    has_thread = false;
}

/* Without a thread, idle memory stays for its next user. */
static COLD void start_thread(void)
{
    int saved = errno;
    pthread_mutex_lock(&thread_lock);
    if (change_state(STOPPED, REQUESTED)) {
        join_thread();
        has_thread = thread_start(&thread, "hearth-trim", trim_until_quiet, NULL) == 0;
    }
    pthread_mutex_unlock(&thread_lock);
    errno = saved;
}

void trim_request(void)
{
    uint32_t seen = atomic_load_explicit(&state, memory_order_relaxed);
    if (seen == REQUESTED || seen == FORBIDDEN || change_state(RUNNING, REQUESTED))
        return;
    if (atomic_load_explicit(&state, memory_order_relaxed) == STOPPED && fork_depth() == 0)
        start_thread();
}

void trim_note_growth(int64_t bytes)
{
    trim_note_held(atomic_fetch_add_explicit(&growth, bytes, memory_order_relaxed) + bytes);
}

void trim_allow(void)
{
    if (trim_share == INT64_MAX)
        trim_share = max64(JOB_KEEPS_BYTES / own_job->header->size, RANK_KEEPS_BYTES);
    change_state(FORBIDDEN, STOPPED);
}

/* A process must not end while its thread holds an arena's lock. */
void trim_finish(void)
{
    if (fork_depth() > 0)
        return;
    pthread_mutex_lock(&thread_lock);
    atomic_store_explicit(&state, FORBIDDEN, memory_order_relaxed);
    if (has_thread)
        futex_wake_all(&state);
    join_thread();
    pthread_mutex_unlock(&thread_lock);
    if (job_knows_others()) {
        trim_rank(true);
        arenas_purge_all(own_job);
    }
}

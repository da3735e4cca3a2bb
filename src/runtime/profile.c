#include "runtime/profile.h"

#include "base/clock.h"
#include "base/fork.h"
#include "base/settings.h"
#include "observe/hooks.h"
#include "observe/profile.h"
#include "p2p/statistics.h"
#include "runtime/debug_tools.h"
#include "runtime/profile_pages.h"
#include "shm/heap.h"
#include "topo/machine.h"
#include "wait/wait.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLE_INTERVAL = MILLISECOND,
    /* Looking at the pages walks the page tables, so the looks get ever further apart. */
    FIRST_PAGES_INTERVAL = 10 * MILLISECOND,
    PAGES_INTERVAL_PER_COST = 100,
};

atomic_int entry_mode = ENTRY_CLOSED;
static atomic_bool is_watched;

static _Atomic(struct rank_profile *) own;
static tally sampled_at;
/* Guards creating the profile, adding a call to it, and looking at the pages. */
FORK_SAFE_MUTEX(lock);
static int64_t pages_due_at;

struct rank_profile *profile_own(void)
{
    return atomic_load_explicit(&own, memory_order_acquire);
}

/* The launcher's plan tells more than the kernel on a simulated machine, and where OpenMP has
 * pinned this thread to the first of the rank's CPUs. */
static struct id_set allowed_cpus(void)
{
    struct id_set planned = {0};
    bool is_bound = settings.cpus && id_set_parse(&planned, settings.cpus);
    if (machine_is_described() || (is_bound && (getenv("OMP_PLACES") || getenv("OMP_PROC_BIND"))))
        return planned;
    return machine_inherited_cpus();
}

static void create_profile(void)
{
    size_t pairs = profile_has_pairs(own_job) ? own_job->header->size : 0;
    shared_address address = heap_allocate_zeroed(
        own_job, HEAP_RECORDS, sizeof(struct rank_profile) + pairs * sizeof(struct pair_tally),
        heap_node_between(own_peer, own_peer));
    if (!address)
        return;
    struct rank_profile *profile = job_at(own_job, address);
    int64_t now = clock_now();
    tally_set(&profile->began, now);
    tally_set(&sampled_at, now);
    pages_due_at = now + FIRST_PAGES_INTERVAL;
    profile->allowed_cpus = allowed_cpus();
    atomic_store_explicit(&own_peer->record->profile, address, memory_order_release);
    atomic_store_explicit(&own, profile, memory_order_release);
}

/* NULL if there is no room for it; the program then runs on uncounted. */
static struct rank_profile *require_profile(void)
{
    if (unlikely(!profile_own())) {
        pthread_mutex_lock(&lock);
        if (!profile_own())
            create_profile();
        pthread_mutex_unlock(&lock);
    }
    return profile_own();
}

static struct call_tally *find_call(struct rank_profile *profile, const char *name)
{
    pthread_mutex_lock(&lock);
    int count = profile_call_count(profile), i = 0;
    while (i < count && strcmp(profile->calls[i].name, name) != 0)
        i++;
    if (i == count && count < PROFILE_CALLS) {
        snprintf(profile->calls[i].name, sizeof profile->calls[i].name, "%s", name);
        atomic_store_explicit(&profile->call_count, count + 1, memory_order_release);
    }
    pthread_mutex_unlock(&lock);
    return i < PROFILE_CALLS ? &profile->calls[i] : NULL;
}

static int64_t wanted_until(void)
{
    return tally_read(&own_job->header->profile_until);
}

static void move_mode(int from, enum entry_mode to)
{
    atomic_compare_exchange_strong_explicit(&entry_mode, &from, to, memory_order_seq_cst,
                                            memory_order_seq_cst);
}

/* The mode of a rank that is open and has no tool on. Each change of `is_watched` or to this mode
 * is followed by a look at the other, in one total order, so the last one leaves it right. */
static void rest_mode(enum entry_mode from)
{
    for (bool watched = atomic_load_explicit(&is_watched, memory_order_seq_cst);;
         watched = !watched) {
        enum entry_mode to = watched ? ENTRY_WATCHED : ENTRY_DIRECT;
        move_mode(from, to);
        if (atomic_load_explicit(&is_watched, memory_order_seq_cst) == watched)
            return;
        from = to;
    }
}

void profile_set_watched(bool watched)
{
    atomic_store_explicit(&is_watched, watched, memory_order_seq_cst);
    rest_mode(watched ? ENTRY_DIRECT : ENTRY_WATCHED);
}

/* Withdraws a request that has run out, so that waits stop reporting too. */
static bool is_still_wanted(int64_t now)
{
    int64_t until = wanted_until();
    if (likely(now < until))
        return true;
    atomic_compare_exchange_strong_explicit(&own_job->header->profile_until, &until, 0,
                                            memory_order_relaxed, memory_order_relaxed);
    rest_mode(ENTRY_PROFILED);
    return false;
}

static void look_at_pages(struct rank_profile *profile, int64_t now, bool is_last)
{
    if (wanted_until() != PROFILE_FOR_EVER || pthread_mutex_trylock(&lock) != 0)
        return;
    if (is_last || now >= pages_due_at) {
        pages_keep_most(profile->pages);
        pages_due_at = now + max64(now - tally_read(&profile->began),
                                   (clock_now() - now) * PAGES_INTERVAL_PER_COST);
    }
    pthread_mutex_unlock(&lock);
}

/* The time since the last sample goes to the CPU that the thread is on now. */
static void sample(struct rank_profile *profile, int64_t now, bool is_last)
{
    int64_t before = atomic_exchange_explicit(&sampled_at, now, memory_order_relaxed);
    int cpu = sched_getcpu();
    if (cpu >= 0 && cpu < MAX_IDS)
        tally_add(&profile->time_on_cpu[cpu], now - before);
    tally_set(&profile->posted_depth, (int64_t)p2p_statistic(STATISTIC_POSTED_DEPTH));
    tally_set(&profile->unexpected_depth, (int64_t)p2p_statistic(STATISTIC_UNEXPECTED_DEPTH));
    look_at_pages(profile, now, is_last);
}

static bool sample_if_due(struct rank_profile *profile, int64_t now)
{
    bool is_due = now - tally_read(&sampled_at) >= SAMPLE_INTERVAL;
    if (unlikely(is_due))
        sample(profile, now, false);
    return is_due;
}

static void observe_wait(int64_t since, int64_t now)
{
    /* The library's own threads make no calls, and their waits hold nobody up. */
    struct rank_profile *profile =
        this_thread.call && is_still_wanted(now) ? require_profile() : NULL;
    if (!profile)
        return;
    enum entry_mode mode = entry_mode_now();
    if (mode == ENTRY_DIRECT || mode == ENTRY_WATCHED)
        move_mode(mode, ENTRY_PROFILED);
    thread_self()->profiled_wait += now - since;
    tally_add(&profile->waited, now - since);
    if (!sample_if_due(profile, now) || tally_read(&profile->entered_at))
        return;
    struct call_tally *uncounted = find_call(profile, this_thread.call);
    if (uncounted) {
        tally_set(&profile->current_call, uncounted - profile->calls);
        tally_set(&profile->last_waited, now);
    }
}

static enum entry_mode first_mode(bool is_profiled)
{
    if (settings.check)
        return ENTRY_CHECKED;
    if (debug_tools_are_present())
        return ENTRY_DEBUGGED;
    return is_profiled ? ENTRY_PROFILED : ENTRY_DIRECT;
}

void profile_open(void)
{
    hooks.idled = observe_wait;
    struct rank_profile *profile = wanted_until() ? require_profile() : NULL;
    if (profile)
        tally_set(&profile->ended, 0);
    atomic_store_explicit(&entry_mode, first_mode(profile), memory_order_relaxed);
    rest_mode(ENTRY_DIRECT);
}

void profile_close(void)
{
    atomic_store_explicit(&entry_mode, ENTRY_CLOSED, memory_order_relaxed);
    struct rank_profile *profile = profile_own();
    if (profile) {
        sample(profile, clock_now(), true);
        tally_set(&profile->ended, clock_now());
    }
}

void profile_enter(struct visit *visit, const char *name, _Atomic(struct call_tally *) *place)
{
    debug_tools_enter();
    struct rank_profile *profile = profile_own();
    visit->call = NULL;
    int64_t now = profile ? clock_now() : 0;
    if (unlikely(!profile || !is_still_wanted(now)))
        return;
    struct call_tally *call = atomic_load_explicit(place, memory_order_relaxed);
    if (unlikely(!call)) {
        call = find_call(profile, name);
        atomic_store_explicit(place, call, memory_order_relaxed);
        if (!call)
            return;
    }
    if (sample_if_due(profile, now))
        now = clock_now();
    struct thread *self = thread_self();
    *visit = (struct visit){call, now, self->profiled_time, self->profiled_wait};
    tally_add(&call->count, 1);
    tally_set(&profile->current_call, call - profile->calls);
    tally_set(&profile->entered_at, now);
    tally_set(&profile->last_waited, 0);
}

void profile_leave(const struct visit *visit)
{
    debug_tools_leave();
    if (unlikely(!visit->call))
        return;
    struct thread *self = thread_self();
    struct rank_profile *profile = profile_own();
    int64_t now = clock_now(), inner_time = self->profiled_time - visit->thread_time;
    int64_t waited = self->profiled_wait - visit->thread_waited;
    self->profiled_time = visit->thread_time + now - visit->began;
    self->profiled_wait = visit->thread_waited;
    tally_set(&profile->entered_at, 0);
    tally_add(&visit->call->time, now - visit->began - inner_time);
    if (waited)
        tally_add(&visit->call->waited, waited);
    if (unlikely(tally_read(&profile->ended))) /* this call has closed the library */
        tally_set(&profile->ended, now);
}

#include "runtime/profile.h"

#include "base/clock.h"
#include "base/fork.h"
#include "base/settings.h"
#include "observe/hooks.h"
#include "p2p/statistics.h"
#include "runtime/debug_tools.h"
#include "runtime/profile_delay.h"
#include "runtime/profile_pages.h"
#include "runtime/profile_threads.h"
#include "runtime/profile_trace.h"
#include "shm/heap.h"
#include "topo/machine.h"
#include "wait/wait.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>

enum {
    SAMPLE_INTERVAL = MILLISECOND,
    FIRST_LOOK_INTERVAL = 10 * MILLISECOND,
    /* Of a look at /proc. The ranks that share a core share its allowance for threads. */
    PAGES_INTERVAL_PER_COST = 200,
    THREADS_INTERVAL_PER_COST = 1000,
};

READ_MOSTLY atomic_int entry_mode = ENTRY_CLOSED;
atomic_bool profile_has_details;
static atomic_bool is_watched, wants_pause;

static tally sampled_at, look_due_at;
static int64_t pages_due_at, threads_due_at, threads_interval, switched_at; /* under the lock */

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
    pages_due_at = now + FIRST_LOOK_INTERVAL;
    profile->allowed_cpus = allowed_cpus();
    profile->clock_offset = clock_offset();
    atomic_store_explicit(&own_peer->record->profile, address, memory_order_release);
    atomic_store_explicit(&store_profile, profile, memory_order_release);
}

/* NULL if there is no room for it; the program then runs on uncounted. */
static struct rank_profile *require_profile(void)
{
    if (unlikely(!profile_own())) {
        store_lock();
        if (!profile_own())
            create_profile();
        store_unlock();
    }
    return profile_own();
}

struct row_model {
    const struct profile_site *site;
    const struct profile_scope *scope;
};

static void *make_row(const void *argument)
{
    const struct row_model *model = argument;
    struct profile_row *row = store_allocate(sizeof *row, model->scope);
    if (row) {
        row->site = store_address(model->site);
        row->scope = store_address(model->scope);
        store_publish(PROFILE_ROWS, &row->record);
    }
    return row;
}

/* If there is no room, the scope is left out. */
static NOINLINE struct profile_row *change_row(struct store_entry *site,
                                               const struct profile_scope *scope)
{
    struct row_model model = {site->record, scope};
    if (!store_require(model.site, (uintptr_t)scope, make_row, &model))
        return store_require(model.site, 0, make_row, &(struct row_model){model.site, NULL});
    const struct store_entry *found = store_find(model.site, (uintptr_t)scope);
    atomic_store_explicit(&site->latest, found, memory_order_release);
    return found->record;
}

static inline struct profile_row *find_row(struct store_entry *site,
                                           const struct profile_scope *scope)
{
    if (unlikely(!site))
        return NULL;
    const struct store_entry *latest = atomic_load_explicit(&site->latest, memory_order_acquire);
    return likely(latest && latest->key == (uintptr_t)scope) ? latest->record
                                                             : change_row(site, scope);
}

static void show_row(struct rank_profile *profile, const struct profile_row *row)
{
    atomic_store_explicit(&profile->current_row, row->record.self, memory_order_release);
}

static bool is_paused(const struct rank_profile *profile)
{
    return tally_read(&profile->paused_at);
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
static inline bool is_still_wanted(int64_t now)
{
    int64_t until = wanted_until();
    if (likely(now < until))
        return true;
    atomic_compare_exchange_strong_explicit(&own_job->header->profile_until, &until, 0,
                                            memory_order_relaxed, memory_order_relaxed);
    rest_mode(ENTRY_PROFILED);
    return false;
}

/* The cost of a look is taken from this, since on a crowded machine it may be long interrupted. */
static int64_t cpu_time(void)
{
    return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

static void look_at_threads(bool counts)
{
    int64_t before = cpu_time();
    threads_look(counts);
    int64_t sharers = max64(1, own_job->header->size / own_job->header->usable_cpus);
    threads_interval =
        max64(FIRST_LOOK_INTERVAL, (cpu_time() - before) * sharers * THREADS_INTERVAL_PER_COST);
    threads_due_at = clock_now() + threads_interval;
}

/* That walks the page tables, so the looks get ever further apart. */
static void look_at_pages(struct rank_profile *profile, int64_t now)
{
    int64_t before = cpu_time();
    pages_keep_most(profile->pages);
    pages_due_at = now + max64(now - tally_read(&profile->began),
                               (cpu_time() - before) * PAGES_INTERVAL_PER_COST);
}

static void look_at_process(struct rank_profile *profile, int64_t now, bool is_last)
{
    if ((!is_last && now < tally_read(&look_due_at)) || !profile_is_detailed() || !store_try_lock())
        return;
    int programs_errno = errno;
    if (is_last || now >= threads_due_at) {
        look_at_threads(!is_paused(profile));
    }
    if (is_last || now >= pages_due_at)
        look_at_pages(profile, now);
    tally_set(&look_due_at, min64(threads_due_at, pages_due_at));
    errno = programs_errno;
    store_unlock();
}

/* The time since the last sample goes to the CPU that the thread is on now. */
static NOINLINE void sample(struct rank_profile *profile, int64_t now, bool is_last)
{
    int64_t before = atomic_exchange_explicit(&sampled_at, now, memory_order_relaxed);
    int cpu = sched_getcpu();
    if (cpu >= 0 && cpu < MAX_IDS && !is_paused(profile))
        tally_add(&profile->time_on_cpu[cpu], now - before);
    tally_set(&profile->posted_depth, (int64_t)p2p_statistic(STATISTIC_POSTED_DEPTH));
    tally_set(&profile->unexpected_depth, (int64_t)p2p_statistic(STATISTIC_UNEXPECTED_DEPTH));
    look_at_process(profile, now, is_last);
}

static inline bool sample_if_due(struct rank_profile *profile, int64_t now)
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
    if (!profile || is_paused(profile))
        return;
    enum entry_mode mode = entry_mode_now();
    if (mode == ENTRY_DIRECT || mode == ENTRY_WATCHED)
        move_mode(mode, ENTRY_PROFILED);
    thread_self()->profiled_wait += now - since;
    tally_add(&profile->waited, now - since);
    if (!sample_if_due(profile, now) || tally_read(&profile->entered_at))
        return;
    const struct profile_row *uncounted = find_row(site_without_place(this_thread.call), NULL);
    if (uncounted) {
        show_row(profile, uncounted);
        tally_set(&profile->last_waited, now);
    }
}

static enum entry_mode first_mode(bool is_profiled)
{
    if (settings.check)
        return ENTRY_CHECKED;
    if (debug_tools_are_on())
        return ENTRY_DEBUGGED;
    return is_profiled ? ENTRY_PROFILED : ENTRY_DIRECT;
}

void profile_set_paused(bool paused)
{
    atomic_store_explicit(&wants_pause, paused, memory_order_relaxed);
    if (!profile_is_detailed() || fork_depth())
        return;
    struct rank_profile *profile = profile_own();
    int programs_errno = errno;
    debug_tools_enter();
    store_lock();
    int64_t now = clock_now(), since = tally_read(&profile->paused_at);
    if (paused != (since != 0)) {
        /* A program may do this at each step. Only a long stretch would falsify the times. */
        if (now - switched_at >= threads_interval)
            look_at_threads(paused);
        if (trace_is_on())
            trace_flush_unshown();
        switched_at = now;
        if (!paused)
            tally_set(&sampled_at, now);
        tally_add(&profile->paused, paused ? 0 : now - since);
        tally_set(&profile->paused_at, paused ? now : 0);
    }
    store_unlock();
    debug_tools_leave();
    errno = programs_errno;
}

static void begin_details(struct rank_profile *profile)
{
    store_lock();
    if (!profile->variables)
        profile->variables = threads_keep_variables();
    look_at_threads(false);
    store_unlock();
    atomic_store_explicit(&profile_has_details, true, memory_order_relaxed);
    profile_set_paused(atomic_load_explicit(&wants_pause, memory_order_relaxed));
}

void profile_open(void)
{
    debug_tools_look();
    hooks.idled = observe_wait;
    struct rank_profile *profile = wanted_until() ? require_profile() : NULL;
    if (profile)
        tally_set(&profile->ended, 0);
    if (profile && wanted_until() == PROFILE_FOR_EVER)
        begin_details(profile);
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
    atomic_store_explicit(&profile_has_details, false, memory_order_relaxed);
}

static void start_counting(struct visit *visit, struct rank_profile *profile)
{
    struct thread *self = thread_self();
    visit->thread_time = self->profiled_time;
    visit->thread_waited = self->profiled_wait;
    tally_add(&visit->row->count, 1);
    show_row(profile, visit->row);
    tally_set(&profile->entered_at, visit->began);
    tally_set(&profile->last_waited, 0);
}

void profile_enter(struct visit *visit, const char *call, struct caller caller,
                   const struct profile_scope *scope)
{
    struct rank_profile *profile = profile_own();
    visit->row = NULL;
    visit->is_detailed = false;
    if (unlikely(!profile || fork_depth()))
        return;
    visit->is_detailed = profile_is_detailed();
    struct store_entry *site =
        visit->is_detailed ? site_of_caller(call, caller) : site_without_place(call);
    visit->site = site ? site->record : NULL;
    visit->bytes = visit->sample = visit->late_at = 0;
    if (visit->is_detailed) {
        visit->awaited = (struct partners_awaited){.scope = scope};
        visit->outer = thread_self()->visit;
        thread_self()->visit = visit;
    }
    struct profile_row *row = is_paused(profile) ? NULL : find_row(site, scope);
    visit->began = clock_now();
    if (unlikely(!is_still_wanted(visit->began)))
        return;
    if (sample_if_due(profile, visit->began))
        visit->began = clock_now();
    visit->row = row;
    if (row)
        start_counting(visit, profile);
}

void profile_stop(struct visit *visit)
{
    struct profile_row *row = visit->row;
    if (unlikely(!row))
        return;
    struct thread *self = thread_self();
    struct rank_profile *profile = profile_own();
    int64_t now = visit->ended = clock_now(), inner_time = self->profiled_time - visit->thread_time;
    visit->waited = self->profiled_wait - visit->thread_waited;
    self->profiled_time = visit->thread_time + now - visit->began;
    self->profiled_wait = visit->thread_waited;
    tally_set(&profile->entered_at, 0);
    tally_add(&row->time, now - visit->began - inner_time);
    if (visit->bytes)
        tally_add(&row->bytes, visit->bytes);
    if (visit->waited)
        tally_add(&row->waited, visit->waited);
    if (visit->waited && visit->is_detailed)
        delay_take_sample(visit);
    if (trace_is_on())
        trace_call(visit);
    if (unlikely(tally_read(&profile->ended))) /* this call has closed the library */
        tally_set(&profile->ended, now);
}

void profile_leave(const struct visit *visit)
{
    if (visit->is_detailed) {
        if (visit->sample)
            delay_charge(visit);
        thread_self()->visit = visit->outer;
    }
}

#include "p2p/progress.h"

#include "base/clock.h"
#include "p2p/parking.h"
#include "p2p/rendezvous.h"
#include "p2p/stall.h"
#include "wait/patience.h"
#include "wait/spin.h"

#include <limits.h>

enum {
    IDLE_POLLS_PER_SWEEP = 64,
    /* Helping a lane that another thread has to itself costs that thread its bias, so a waiter
     * does it only this seldom, and before it naps. */
    IDLE_POLLS_PER_HELP = 4096,
    YIELDS_PER_HELP = 8,
    HINTED_POLLS = 64,
    TASKS_BESIDE_AWAITED = 16,
    HELP_INTERVAL = 200 * MICROSECOND,
};

/* New tasks are pushed on a stack. The thread that has raised `tasks_running` owns the list. */
_Atomic unsigned progress_task_count;
static _Atomic(struct task *) added_tasks;
static atomic_bool tasks_running;
static struct list tasks = LIST_EMPTY_AT(tasks);
static const struct wait *task_wait;
static atomic_uint external_task_count;

static atomic_bool has_threads;

enum effort {
    EFFORT_POLL,  /* the poll set and the doorbell */
    EFFORT_SWEEP, /* and one quiet ring */
    EFFORT_HELP,  /* and the same in other threads' lanes */
    EFFORT_ALL,   /* everything, as the caller is about to nap */
};

struct pass {
    struct lane *lane;
    enum effort effort;
    const struct wait *wait; /* or NULL */
    bool advanced;
};

/* Whether the caller is sure to poll again at once. */
static inline bool goes_on(const struct wait *wait)
{
    return wait && wait->ends_with_request && wait->request->class->is_operation &&
           !request_is_complete(wait->request);
}

ALWAYS_INLINE void advance_locked(void *argument)
{
    struct pass *pass = argument;
    struct lane *lane = pass->lane;
    bool were_overdue = unlikely(lane->transfers_left_at) && transfers_are_overdue(lane);
    poll_set_poll(&lane->poll_set, &receive_handler);
    if (unlikely(pass->effort != EFFORT_POLL)) {
        poll_set_count_polls(&lane->poll_set, IDLE_POLLS_PER_SWEEP);
        pass->advanced |=
            poll_set_sweep(&lane->poll_set, &receive_handler, pass->effort == EFFORT_ALL);
    }
    if (likely(!counter_read(&lane->transfer_count)))
        return;
    pass->advanced |= transfers_advance(lane, pass->effort == EFFORT_ALL, were_overdue);
    lane->transfers_left_at =
        counter_read(&lane->transfer_count) && !goes_on(pass->wait) ? clock_now() : 0;
}

HOT static inline bool advance_lane(struct lane *lane, enum effort effort, struct thread *self,
                                    const struct wait *wait)
{
    struct pass pass = {lane, effort, wait, poll_set_has_news(&lane->poll_set)};
    if (!pass.advanced && effort == EFFORT_POLL && !counter_read(&lane->transfer_count))
        return false;
    if (likely(biased_lock_try_fast(&lane->lock, lane->number, self))) {
        advance_locked(&pass);
        biased_lock_release_fast(lane->number, self);
    } else if (effort == EFFORT_ALL) {
        lane_run_contended(lane, advance_locked, &pass);
    } else if (!lane_try_run_contended(lane, advance_locked, &pass)) {
        return false;
    }
    return pass.advanced;
}

static inline bool advance_lanes(int own_lane, enum effort effort, struct thread *self,
                                 const struct wait *wait)
{
    bool advanced = false;
    for (unsigned open = atomic_load_explicit(&lanes_open, memory_order_acquire); open;
         open &= open - 1) {
        struct lane *lane = &lanes[__builtin_ctz(open)];
        if (lane->number == own_lane || !biased_lock_favours_another(&lane->lock, self) ||
            effort == EFFORT_ALL)
            advanced |= advance_lane(lane, effort, self, wait);
        else if (effort == EFFORT_HELP)
            advanced |= advance_lane(lane, EFFORT_POLL, self, wait);
    }
    return advanced;
}

void progress_add_task(struct task *task)
{
    if (task->is_external)
        atomic_fetch_add_explicit(&external_task_count, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&progress_task_count, 1, memory_order_relaxed);
    task->next = atomic_load_explicit(&added_tasks, memory_order_relaxed);
    /* Pairs with the acquire in append_added_tasks. */
    while (!atomic_compare_exchange_weak_explicit(&added_tasks, &task->next, task,
                                                  memory_order_release, memory_order_relaxed))
        continue;
    peer_wake(own_peer);
}

/* Inserting each right behind the old ones restores their order. */
static void append_added_tasks(void)
{
    struct list *behind = &tasks;
    for (struct task *task = atomic_exchange_explicit(&added_tasks, NULL, memory_order_acquire);
         task; task = task->next) {
        list_append(behind, &task->in_loop);
        behind = &task->in_loop;
    }
}

/* One that goes on then comes last. */
static bool run_task(struct task *task)
{
    bool is_external = task->is_external;
    list_remove(&task->in_loop);
    enum task_result result = task->advance(task);
    if (result != TASK_FINISHED) {
        list_append(&tasks, &task->in_loop);
        return result != TASK_IDLE;
    }
    atomic_fetch_sub_explicit(&progress_task_count, 1, memory_order_relaxed);
    if (is_external)
        atomic_fetch_sub_explicit(&external_task_count, 1, memory_order_relaxed);
    return true;
}

/* Up to `most`, from `first` to the one that is last now. */
static bool run_tasks_from(struct list *first, unsigned most)
{
    bool advanced = false;
    const struct list *last = tasks.previous;
    for (struct list *at = first, *next; at != &tasks && most-- > 0; at = next) {
        next = at == last ? &tasks : at->next;
        advanced |= run_task(CONTAINER_OF(at, struct task, in_loop));
    }
    return advanced;
}

const struct wait *progress_task_wait(void)
{
    return task_wait;
}

/* Waiting for each of many in turn would otherwise take quadratic time. */
static struct task *awaited_among_many(const struct wait *wait)
{
    bool is_awaited =
        wait && wait->request && wait->request->class->has_task && !wait->waiter.armed_word &&
        atomic_load_explicit(&progress_task_count, memory_order_relaxed) > TASKS_BESIDE_AWAITED &&
        request_state(wait->request) == REQUEST_ACTIVE &&
        !atomic_load_explicit(&added_tasks, memory_order_relaxed);
    return is_awaited ? wait->request->state : NULL;
}

static NOINLINE bool run_tasks(const struct wait *wait)
{
    if (atomic_exchange_explicit(&tasks_running, true, memory_order_acquire))
        return false;
    task_wait = wait;
    struct task *awaited = awaited_among_many(wait);
    bool advanced = awaited && run_task(awaited);
    advanced |= run_tasks_from(tasks.next, awaited ? TASKS_BESIDE_AWAITED : UINT_MAX);
    if (atomic_load_explicit(&added_tasks, memory_order_relaxed)) {
        struct list *last_old = tasks.previous;
        append_added_tasks();
        advanced |= run_tasks_from(last_old->next, UINT_MAX);
    }
    atomic_store_explicit(&tasks_running, false, memory_order_release);
    return advanced;
}

HOT static inline bool advance_all(int own_lane, enum effort effort, struct thread *self,
                                   const struct wait *wait)
{
    bool advanced = advance_lanes(own_lane, effort, self, wait);
    if (unlikely(atomic_load_explicit(&progress_task_count, memory_order_relaxed)))
        advanced |= run_tasks(wait);
    advanced |= spin_do_duty();
    if (advanced && progress_has_threads())
        peer_wake(own_peer); /* what was completed may be a sleeping thread's */
    return advanced;
}

static inline enum effort routine_effort(struct thread *self)
{
    if (likely(++self->polls % IDLE_POLLS_PER_SWEEP))
        return EFFORT_POLL;
    return self->polls % IDLE_POLLS_PER_HELP && !wait_is_oversubscribed ? EFFORT_SWEEP
                                                                        : EFFORT_HELP;
}

/* Used without the lane's lock, so only by a lone thread. NULL if the wait should not use it. */
static inline struct prefetch_hint *hint_for(const struct wait *wait)
{
    struct prefetch_hint *hint = &lanes[wait->lane].hint;
    bool may_bring_message = wait->kind == WAIT_REQUESTS || wait->kind == WAIT_RECEIVE;
    return may_bring_message && !wait_is_oversubscribed && !progress_has_threads() && hint->bytes &&
                   wait->waiter.polls < HINTED_POLLS
               ? hint
               : NULL;
}

HOT void progress_wait(struct wait *wait)
{
    struct thread *self = thread_self();
    enum effort effort = routine_effort(self);
    if (unlikely(wait->waiter.armed_word))
        effort = EFFORT_ALL;
    else if (wait->waiter.yields % YIELDS_PER_HELP == YIELDS_PER_HELP - 1 ||
             unlikely(wait->waiter.was_woken && !wait->waiter.polls))
        effort = EFFORT_HELP;
    struct prefetch_hint *hint = hint_for(wait);
    if (hint)
        prefetch_hint_follow(hint, (int)wait->waiter.polls);
    if (advance_all(wait->lane, effort, self, wait)) {
        if (hint)
            prefetch_hint_note_wait(hint, (int)wait->waiter.polls);
        wait->waiter = (struct waiter){0};
        return;
    }
    bool is_external = wait->kind == WAIT_EXTERNAL ||
                       atomic_load_explicit(&external_task_count, memory_order_relaxed);
    if (unlikely(effort == EFFORT_ALL))
        stall_note(wait, is_external, progress_has_threads());
    /* Taking a transfer over is a matter of time, which brings no wake-up either. */
    waiter_idle(&wait->waiter, is_external || (effort == EFFORT_ALL && wait->waiter.naps == 0 &&
                                               counter_read(&lanes[wait->lane].transfer_count)));
    if (unlikely(wait->waiter.armed_word) && effort != EFFORT_ALL && wait->watch &&
        progress_has_threads())
        parking_begin(wait);
}

bool progress_advance(int lane)
{
    struct thread *self = thread_self();
    return advance_all(lane, routine_effort(self), self, NULL);
}

/* A thread that tests seldom may be the only one left to serve another's lane. */
static bool help_if_due(int lane)
{
    if (!progress_has_threads())
        return false;
    struct thread *self = thread_self();
    int64_t now = clock_now();
    if (now - self->helped_at < HELP_INTERVAL)
        return false;
    self->helped_at = now;
    return advance_all(lane, EFFORT_HELP, self, NULL);
}

/* True if advance_all would find nothing, as it mostly does for a program that tests. */
static inline bool is_quiet(const struct lane *lane)
{
    return atomic_load_explicit(&lanes_open, memory_order_acquire) == 1u << lane->number &&
           !poll_set_has_news(&lane->poll_set) && !counter_read(&lane->transfer_count) &&
           !atomic_load_explicit(&progress_task_count, memory_order_relaxed) &&
           !atomic_load_explicit(&spin_current_duty, memory_order_relaxed);
}

bool progress_poll(int lane)
{
    struct thread *self = thread_self();
    enum effort effort = routine_effort(self);
    if ((effort != EFFORT_POLL || !is_quiet(&lanes[lane])) &&
        (advance_all(lane, effort, self, NULL) || help_if_due(lane))) {
        patience_note_news(&self->idle_polls);
        return true;
    }
    if (unlikely(stall_question()))
        stall_note_poll(lane, progress_has_threads());
    const struct counter *moved = lanes[lane].statistics;
    wait_after_idle_poll(self, counter_read(&moved[STATISTIC_EAGER_BYTES]) +
                                   counter_read(&moved[STATISTIC_PIPELINE_BYTES]));
    return false;
}

bool progress_has_threads(void)
{
    return atomic_load_explicit(&has_threads, memory_order_relaxed);
}

void progress_expect_threads(void)
{
    if (atomic_exchange_explicit(&has_threads, true, memory_order_relaxed) ||
        biased_lock_expect_threads())
        return;
    for (int lane = 0; lane < LANES; lane++)
        biased_lock_drop_bias(&lanes[lane].lock);
}

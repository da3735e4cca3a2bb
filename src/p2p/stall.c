#include "p2p/stall.h"

#include "base/error.h"
#include "base/process_stat.h"
#include "base/settings.h"
#include "observe/hooks.h"
#include "p2p/parking.h"
#include "p2p/wait_words.h"
#include "shm/heap.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    NAPS_BEFORE_EPISODE = 2,
    ROUNDS_OF_LONE_DEADLOCK = 6,
};

static struct wait_status *create_status(void)
{
    shared_address address =
        heap_allocate_zeroed(own_job, HEAP_RECORDS, sizeof(struct wait_status), NODE_ANY);
    struct wait_status *status = status_at_address(own_job, address);
    if (!status)
        return NULL;
    status->pid_namespace = process_own_namespace();
    _Atomic shared_address *first = &own_peer->record->statuses;
    status->next = atomic_load_explicit(first, memory_order_relaxed);
    while (!atomic_compare_exchange_weak_explicit(first, &status->next, address,
                                                  memory_order_release, memory_order_relaxed))
        continue;
    return status;
}

static void count_round(struct wait_status *status, bool starts_episode, bool has_threads)
{
    uint64_t progress = atomic_load_explicit(&status->progress, memory_order_relaxed);
    if (starts_episode) {
        atomic_store_explicit(&status->thread_id, (int)syscall(SYS_gettid), memory_order_relaxed);
        progress = ((progress >> STATUS_EPISODE_SHIFT) + 1) << STATUS_EPISODE_SHIFT;
    }
    atomic_store_explicit(&status->expects_threads, has_threads, memory_order_relaxed);
    atomic_store_explicit(&status->progress, progress + 1, memory_order_release);
}

/* The hash of the process's threads if all but the caller are bystanders; otherwise 0. */
static uint64_t hash_if_alone(const struct wait_status *status)
{
    int count, own_id = atomic_load_explicit(&status->thread_id, memory_order_relaxed);
    struct thread_view *threads = process_list_threads(0, &count);
    bool is_alone = threads;
    uint64_t hash = 0;
    for (int i = 0; is_alone && i < count; i++) {
        is_alone = threads[i].id == own_id || status_is_bystander(&threads[i], false);
        hash += thread_view_hash(&threads[i]);
    }
    free(threads);
    return is_alone ? hash : 0;
}

/* In two rounds in a row, for the reason that launch/run/deadlock.h gives. */
static bool has_stayed_alone(const struct wait_status *status)
{
    static _Atomic uint64_t expected;
    uint64_t hash = hash_if_alone(status);
    uint64_t now = hash + atomic_load_explicit(&status->progress, memory_order_relaxed);
    return hash && atomic_exchange_explicit(&expected, now + 1, memory_order_relaxed) == now;
}

/* With no launcher to notice, a lone thread that waits for itself says so. */
static void look_for_lone_deadlock(const struct wait *wait, const struct wait_status *status)
{
    uint32_t rounds = (uint32_t)atomic_load_explicit(&status->progress, memory_order_relaxed);
    if (own_job->header->launcher_pid || !settings.detect_deadlock ||
        rounds < ROUNDS_OF_LONE_DEADLOCK || !has_stayed_alone(status))
        return;
    struct wait_description description;
    wait_describe(wait, false, &description);
    if (*description.remark)
        warn("%s", description.remark);
    die("deadlock: %s, but this is the job's only rank; was mpiexec left out?",
        wait_sentence(&description).text);
}

/* NULL if there is no room for one. */
static struct wait_status *own_status(void)
{
    struct thread *self = thread_self();
    return self->status ? self->status : (self->status = create_status());
}

static bool owes_answer(const struct wait_status *status, uint32_t question)
{
    return question && question != atomic_load_explicit(&status->answered, memory_order_relaxed);
}

void stall_note_poll(int lane, bool has_threads)
{
    struct wait_status *status = this_thread.call ? own_status() : NULL;
    uint32_t question = stall_question();
    if (status && owes_answer(status, question)) {
        wait_describe_poll(lane, has_threads, &status->description);
        atomic_store_explicit(&status->answered, question, memory_order_release);
    }
}

/* The program has planned for something to happen, and its handler may do anything. */
static bool has_alarm_coming(void)
{
    struct itimerval timer;
    struct sigaction action;
    return getitimer(ITIMER_REAL, &timer) == 0 && timerisset(&timer.it_value) &&
           sigaction(SIGALRM, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
           action.sa_handler != SIG_IGN;
}

static bool has_other_threads(void)
{
    struct process_stat stat;
    return !process_stat_read(getpid(), 0, &stat) || stat.thread_count > 1;
}

void stall_note(const struct wait *wait, bool is_external, bool has_threads)
{
    /* The progress thread has nothing to describe, but must be stuck like any other. */
    bool is_programs = wait->kind != WAIT_BACKGROUND;
    if (hooks.before_nap) {
        struct wait resolved = wait_resolve(*wait);
        hooks.before_nap(&resolved);
    }
    uint32_t naps = wait->waiter.naps, question = is_programs ? stall_question() : 0;
    struct wait_status *status = naps >= NAPS_BEFORE_EPISODE || question ? own_status() : NULL;
    if (!status)
        return;
    if (owes_answer(status, question)) {
        wait_describe(wait, has_threads, &status->description);
        atomic_store_explicit(&status->answered, question, memory_order_release);
        parking_pass_on_wake_up();
    }
    if (naps < NAPS_BEFORE_EPISODE)
        return;
    is_external = is_external || job_knows_others() ||
                  (wait->request && wait->request->class->is_external) || has_alarm_coming();
    count_round(status, naps == NAPS_BEFORE_EPISODE || is_external, has_threads);
    if (!is_external && !has_threads)
        look_for_lone_deadlock(wait, status);
    if (is_programs && hooks.nap_beyond_proof && (is_external || has_other_threads()))
        hooks.nap_beyond_proof(wait, naps == NAPS_BEFORE_EPISODE);
}

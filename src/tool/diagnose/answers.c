#include "tool/diagnose/answers.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/process_stat.h"
#include "launch/text.h"
#include "tool/diagnose/stack_text.h"
#include "wait/wait.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ANSWER_TIMEOUT = 400 * MILLISECOND, /* since the last answer */
    STARVED_SECONDS = 5,                /* the same, for a rank that is known to wait */
    POLL_TIME = 20 * MILLISECOND,
};

/* Only a rank that has ever waited long has said which PID namespace it is in. */
static int pid_of(struct job *job, int rank)
{
    const struct rank_record *record = &job->header->ranks[rank];
    const struct wait_status *status = status_first(job, rank);
    int pid = status ? status_find_process(record, status) : -1;
    return pid > 0 ? pid : atomic_load_explicit(&record->pid, memory_order_relaxed);
}

/* Why a rank cannot be waiting, or NULL if it may be. */
static const char *absence_of(struct job *job, int rank)
{
    uint32_t state = atomic_load_explicit(&job->header->ranks[rank].state, memory_order_acquire);
    if (state == RANK_LAUNCHED)
        return "before MPI_Init";
    if (state == RANK_FINALIZED)
        return "past MPI_Finalize";
    bool has_ended = state == RANK_ABORTED || (kill(pid_of(job, rank), 0) != 0 && errno == ESRCH);
    return has_ended ? "ended" : NULL;
}

static bool has_answered(const struct wait_status *status, uint32_t question)
{
    /* Pairs with the release in stall_note. */
    return atomic_load_explicit(&status->answered, memory_order_acquire) == question;
}

/* Any thread that has ever waited long may be waiting now, and any rank. */
struct silence {
    int threads, ranks;
};

static struct silence count_silent(struct job *job, uint32_t question)
{
    struct silence silent = {0};
    for (int rank = 0; rank < job->header->size; rank++) {
        if (absence_of(job, rank))
            continue;
        bool has_any_answered = false;
        for (const struct wait_status *at = status_first(job, rank); at; at = status_next(job, at))
            if (has_answered(at, question))
                has_any_answered = true;
            else
                silent.threads++;
        silent.ranks += !has_any_answered;
    }
    return silent;
}

/* On an overloaded machine a rank may take long to get a core. */
static void await_answers(struct job *job, uint32_t question, bool is_deadlocked)
{
    int64_t answered_at = 0;
    for (int before = INT_MAX;;) {
        usleep(POLL_TIME / MICROSECOND);
        struct silence silent = count_silent(job, question);
        if (silent.threads + silent.ranks < before)
            answered_at = clock_now();
        before = silent.threads + silent.ranks;
        int64_t timeout =
            is_deadlocked && silent.ranks ? STARVED_SECONDS * (int64_t)SECOND : ANSWER_TIMEOUT;
        if (before == 0 || clock_now() - answered_at >= timeout)
            return;
    }
}

static uint32_t ask(struct job *job, bool is_deadlocked)
{
    uint32_t question = (uint32_t)clock_now() | 1;
    atomic_store_explicit(&job->header->question, question, memory_order_relaxed);
    for (int rank = 0; rank < job->header->size; rank++)
        peer_wake(&job->peers[rank]);
    await_answers(job, question, is_deadlocked);
    atomic_store_explicit(&job->header->question, 0, memory_order_relaxed);
    return question;
}

/* For a rank that has not answered. */
static const char *other_activity(struct job *job, int rank)
{
    const char *absence = absence_of(job, rank);
    struct process_stat stat;
    if (absence || !process_stat_read(pid_of(job, rank), 0, &stat))
        return absence ? absence : "ended";
    switch (stat.state) {
    case 'R':
        return "running, with no long wait in MPI";
    case 'T':
        return "stopped by a signal";
    case 't':
        return "stopped in a debugger";
    case 'Z':
        return "ended";
    default:
        return "asleep outside MPI, or waiting for input, a file or another thread";
    }
}

static struct answer *add_answer(struct answers *answers, int rank)
{
    answers->items = memory_resize(answers->items, ++answers->count, sizeof *answers->items);
    struct answer *answer = &answers->items[answers->count - 1];
    *answer =
        (struct answer){.rank = rank, .wait.awaited = STATUS_NOBODY, .lock_holder = STATUS_NOBODY};
    return answer;
}

static void add_answers_of_rank(struct answers *answers, struct job *job, int rank,
                                uint32_t question)
{
    int before = answers->count;
    for (struct wait_status *status = status_first(job, rank); status;
         status = status_next(job, status))
        if (has_answered(status, question)) {
            struct answer *answer = add_answer(answers, rank);
            answer->wait = status->description;
            answer->place = stack_text(job, &answer->wait.stack);
            text_make_printable(answer->wait.where);
        }
    if (answers->count == before)
        add_answer(answers, rank)->otherwise = other_activity(job, rank);
}

static bool covers(struct lock_name held, struct lock_name lock)
{
    return held.window == lock.window &&
           (held.rank == lock.rank || held.rank == LOCK_AT_EVERY_RANK);
}

/* A rank also lists the lock that it is still waiting for. */
static bool holds(const struct wait_description *wait, struct lock_name lock)
{
    for (int i = 0; i < wait->held_lock_count; i++)
        if (covers(wait->held_locks[i], lock) && !covers(wait->held_locks[i], wait->wanted_lock))
            return true;
    return false;
}

static void find_lock_holder(const struct answers *answers, struct answer *waiter)
{
    for (int i = 0; i < answers->count && waiter->lock_holder == STATUS_NOBODY; i++)
        if (holds(&answers->items[i].wait, waiter->wait.wanted_lock))
            waiter->wait.awaited = waiter->lock_holder = answers->items[i].rank;
}

struct answers answers_collect(struct job *job, bool is_deadlocked)
{
    struct answers answers = {0};
    uint32_t question = ask(job, is_deadlocked);
    for (int rank = 0; rank < job->header->size; rank++)
        add_answers_of_rank(&answers, job, rank, question);
    for (int i = 0; i < answers.count; i++)
        if (answers.items[i].wait.wanted_lock.window)
            find_lock_holder(&answers, &answers.items[i]);
    return answers;
}

void answers_free(struct answers *answers)
{
    for (int i = 0; i < answers->count; i++)
        free(answers->items[i].place);
    free(answers->items);
}

int *answers_awaited(const struct answers *answers, int size)
{
    int *awaited = memory_zeroed(size, sizeof *awaited);
    for (int i = 0; i < answers->count; i++)
        awaited[answers->items[i].rank] = answers->items[i].wait.awaited;
    return awaited;
}

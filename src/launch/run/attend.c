#include "launch/run/attend.h"

#include "base/clock.h"
#include "launch/run/admission.h"
#include "launch/run/deadlock.h"
#include "launch/run/descendants.h"
#include "launch/run/leftovers.h"
#include "launch/run/output.h"
#include "launch/run/signals.h"
#include "launch/run/witness.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static int rank_with_process(const struct run *run, pid_t pid)
{
    for (int rank = 0; rank < run->size; rank++)
        if (atomic_load_explicit(&run->ranks[rank].pid, memory_order_relaxed) == pid &&
            !run->ranks[rank].has_exited)
            return rank;
    return NO_RANK;
}

static int rank_with_heir(const struct run *run, pid_t pid)
{
    for (int rank = 0; rank < run->size; rank++)
        if (run_is_in_limbo(run, rank) &&
            atomic_load_explicit(&run_record(run, rank)->pid, memory_order_relaxed) == pid)
            return rank;
    return NO_RANK;
}

static void end_for_output(struct keeper *keeper, int failure)
{
    if (failure != EPIPE)
        verdict_give(&keeper->verdict, true, STATUS_FAILED, "cannot write the job's output: %s",
                     strerror(failure));
    else if (!keeper->verdict.ends_job) { /* `| head` has had enough */
        keeper->verdict = (struct verdict){true, STATUS_SIGNALLED + SIGPIPE, keeper->verdict.text};
        keeper->is_quiet = true;
    }
}

/* Ranks may exit in any way once they have saved their work, but a crash is still a failure. */
static void judge_exit(struct keeper *keeper, int rank, int status)
{
    struct run *run = keeper->run;
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (run->size == 1 && number == SIGPIPE)
        end_for_output(keeper, EPIPE); /* a lone rank writes its own output */
    verdict_on_exit(&keeper->verdict, run, rank, status);
    if (keeper->may_checkpoint && run_state(run, rank) == RANK_RUNNING && number &&
        number != keeper->stop_signal && number != SIGPIPE) {
        keeper->may_checkpoint = false;
        verdict_note(&keeper->verdict, "rank %d was then killed by signal %d (%s)", rank, number,
                     strsignal(number));
    }
}

static void end_rank(struct keeper *keeper, int rank)
{
    keeper->run->ranks[rank].has_ended = true;
    keeper->ended_ranks++;
}

static void note_exit(struct keeper *keeper, int rank, int status)
{
    struct rank_process *process = &keeper->run->ranks[rank];
    process->has_exited = true;
    process->wait_status = status;
    process->exited_at = clock_now();
    keeper->exited_ranks++;
    /* It stands until a census that begins after this exit. */
    process->has_heir = leftovers_may_include_heir(keeper->run, rank);
    if (!process->has_heir)
        end_rank(keeper, rank);
    if (process->has_ended || status)
        judge_exit(keeper, rank, status);
}

static void end_ranks_without_heir(struct keeper *keeper)
{
    struct run *run = keeper->run;
    for (int rank = 0; rank < run->size; rank++)
        if (run_is_in_limbo(run, rank) && !(keeper->has_children && run->ranks[rank].has_heir)) {
            end_rank(keeper, rank);
            if (!run->ranks[rank].wait_status)
                judge_exit(keeper, rank, 0);
        }
}

static void reap(struct keeper *keeper)
{
    pid_t pid;
    for (int status, rank; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        if ((rank = rank_with_process(keeper->run, pid)) != NO_RANK) {
            note_exit(keeper, rank, status);
        } else if ((rank = rank_with_heir(keeper->run, pid)) != NO_RANK) {
            end_rank(keeper, rank);
            judge_exit(keeper, rank, status);
        }
    keeper->has_children = pid == 0;
    if (!keeper->has_children)
        end_ranks_without_heir(keeper);
}

void attend_to_heirs(struct keeper *keeper)
{
    /* A program that has just exited was not counted, but its status is the rank's. */
    reap(keeper);
    end_ranks_without_heir(keeper);
}

/* Only once the guard's queue is empty, so that a Ctrl-C never waits behind a storm of these. */
static void pass_on_warnings(struct keeper *keeper)
{
    sigset_t pending;
    if (!keeper->owed || (sigpending(&pending) == 0 && sigismember(&pending, SIGNAL_RELAY)))
        return;
    for (int number = 1; number <= SIGRTMAX; number++)
        if (keeper->owed & UINT64_C(1) << (number - 1))
            signals_pass_warning(keeper->run, number);
    keeper->owed = 0;
}

static void pause_or_resume(struct keeper *keeper, bool pauses)
{
    descendants_signal(pauses ? SIGSTOP : SIGCONT);
    if (keeper->paused_since && keeper->timeout_at != INT64_MAX)
        keeper->timeout_at += clock_now() - keeper->paused_since;
    if (keeper->paused_since && keeper->stop_signal)
        keeper->stopped_at += clock_now() - keeper->paused_since;
    keeper->paused_since = pauses ? clock_now() : 0;
}

static void begin_stop(struct keeper *keeper, int number, bool group_has_it)
{
    keeper->stop_signal = number;
    keeper->stopped_at = clock_now();
    keeper->group_has_it = group_has_it;
    keeper->is_in_a_hurry = true;
    /* The ranks' deaths from the same signal may have been noticed first. */
    if (group_has_it || keeper->verdict.status == STATUS_SIGNALLED + number) {
        free(keeper->verdict.text);
        keeper->verdict = (struct verdict){0};
    }
    keeper->may_checkpoint = !keeper->verdict.ends_job;
    verdict_give(&keeper->verdict, true, STATUS_SIGNALLED + number,
                 "ending the job on signal %d (%s)", number, strsignal(number));
}

/* A sender that picks processes by their command line reaches witness and keeper, but no rank. */
static bool was_sent_to_group(const struct keeper *keeper, int number, pid_t witness)
{
    sigset_t pending;
    return witness_has_seen(witness, number) && sigpending(&pending) == 0 &&
           !(keeper->has_left_group && sigismember(&pending, number));
}

void keeper_lose_patience(struct keeper *keeper)
{
    keeper->may_checkpoint = false;
    keeper->is_out_of_grace = true;
    keeper->patient_until = 0;
}

static void take_relay(struct keeper *keeper, int value)
{
    int number = value % RELAY_FROM_TERMINAL;
    if (number == SIGTSTP || number == SIGCONT)
        pause_or_resume(keeper, number == SIGTSTP);
    else if (!signal_ends_job(number))
        keeper->owed |= UINT64_C(1) << (number - 1);
    else if (value & RELAY_IS_REPEAT)
        keeper_lose_patience(keeper);
    else if (!keeper->stop_signal)
        begin_stop(keeper, number,
                   (value & RELAY_FROM_TERMINAL) ||
                       was_sent_to_group(keeper, number, value / RELAY_WITNESS));
}

/* From a guard that cannot queue signals, or from a sender that reaches every process. */
static void take_own_sigterm(struct keeper *keeper)
{
    if (!keeper->stop_signal)
        begin_stop(keeper, SIGTERM, false);
    else if (clock_now() - keeper->stopped_at >= SECOND)
        keeper_lose_patience(keeper);
}

void attend_to_crews(struct keeper *keeper)
{
    struct run *run = keeper->run;
    keeper->has_started_all = !atomic_load_explicit(&run->crews_starting, memory_order_acquire);
    int rank = atomic_load_explicit(&run->unstarted_rank, memory_order_acquire);
    if (rank != NO_RANK)
        verdict_on_failed_start(&keeper->verdict, run, rank);
    if (output_failure())
        end_for_output(keeper, output_failure());
}

/* When a turn begins, a script that has exited may have left its next program running. */
static void attend_to_callers(struct keeper *keeper)
{
    struct run *run = keeper->run;
    uint64_t turn = run->job->header->id;
    admission_serve(run);
    for (int rank = 0; run->job->header->id != turn && rank < run->size; rank++)
        if (run->ranks[rank].has_ended) {
            run->ranks[rank].has_ended = false;
            run->ranks[rank].has_heir = true;
            keeper->ended_ranks--;
        }
}

void attend(struct keeper *keeper, int64_t deadline)
{
    int64_t wait = max64(0, deadline - clock_now());
    siginfo_t info;
    int number =
        sigtimedwait(&keeper->awaited, &info, &(struct timespec){wait / SECOND, wait % SECOND});
    if (number == SIGNAL_RELAY && info.si_code == SI_QUEUE)
        take_relay(keeper, info.si_int);
    else if (number == SIGTERM)
        take_own_sigterm(keeper);
    pass_on_warnings(keeper);
    keeper->is_guard_dead = getppid() != keeper->run->guard;
    attend_to_crews(keeper);
    attend_to_callers(keeper);
    reap(keeper);
    if (!keeper->paused_since && clock_now() >= keeper->timeout_at) {
        bool was_running = !keeper->verdict.ends_job;
        keeper->is_in_a_hurry = true;
        keeper->may_checkpoint = false;
        verdict_give(&keeper->verdict, true, STATUS_TIMED_OUT,
                     "the job timed out after %g seconds; raise --timeout if it needs longer",
                     keeper->run->options->timeout);
        if (was_running)
            deadlock_add_report(&keeper->verdict, keeper->run);
    }
}

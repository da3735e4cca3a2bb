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

static int rank_with_process(const struct launch_run *run, pid_t pid)
{
    for (int rank = 0; rank < run->size; rank++)
        if (atomic_load_explicit(&run->ranks[rank].pid, memory_order_relaxed) == pid &&
            !run->ranks[rank].has_exited)
            return rank;
    return NO_RANK;
}

static int rank_with_heir(const struct launch_run *run, pid_t pid)
{
    for (int rank = 0; rank < run->size; rank++)
        if (run_is_in_limbo(run, rank) &&
            atomic_load_explicit(&run_record(run, rank)->pid, memory_order_relaxed) == pid)
            return rank;
    return NO_RANK;
}

static void end_for_output(struct supervisor *supervisor, int failure)
{
    if (failure != EPIPE)
        exit_reason_give(&supervisor->reason, true, STATUS_FAILED,
                         "cannot write the job's output: %s", strerror(failure));
    else if (!supervisor->reason.ends_job) { /* `| head` has had enough */
        supervisor->reason =
            (struct exit_reason){true, STATUS_SIGNALLED + SIGPIPE, supervisor->reason.text};
        supervisor->is_quiet = true;
    }
}

/* Ranks may exit in any way once they have saved their work, but a crash is still a failure. */
static void judge_exit(struct supervisor *supervisor, int rank, int status)
{
    struct launch_run *run = supervisor->run;
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (run->size == 1 && number == SIGPIPE)
        end_for_output(supervisor, EPIPE); /* a lone rank writes its own output */
    exit_reason_on_exit(&supervisor->reason, run, rank, status);
    if (supervisor->may_checkpoint && run_state(run, rank) == RANK_RUNNING && number &&
        number != supervisor->stop_signal && number != SIGPIPE) {
        supervisor->may_checkpoint = false;
        exit_reason_note(&supervisor->reason, "rank %d was then killed by signal %d (%s)", rank,
                         number, strsignal(number));
    }
}

static void end_rank(struct supervisor *supervisor, int rank)
{
    supervisor->run->ranks[rank].has_ended = true;
    supervisor->ended_ranks++;
}

static void note_exit(struct supervisor *supervisor, int rank, int status)
{
    struct rank_process *process = &supervisor->run->ranks[rank];
    process->has_exited = true;
    process->wait_status = status;
    process->exited_at = clock_now();
    supervisor->exited_ranks++;
    /* It stands until a census that begins after this exit. */
    process->has_heir = leftovers_may_include_heir(supervisor->run, rank);
    if (!process->has_heir)
        end_rank(supervisor, rank);
    if (process->has_ended || status)
        judge_exit(supervisor, rank, status);
}

static void end_ranks_without_heir(struct supervisor *supervisor)
{
    struct launch_run *run = supervisor->run;
    for (int rank = 0; rank < run->size; rank++)
        if (run_is_in_limbo(run, rank) &&
            !(supervisor->has_children && run->ranks[rank].has_heir)) {
            end_rank(supervisor, rank);
            if (!run->ranks[rank].wait_status)
                judge_exit(supervisor, rank, 0);
        }
}

static void reap(struct supervisor *supervisor)
{
    pid_t pid;
    for (int status, rank; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        if ((rank = rank_with_process(supervisor->run, pid)) != NO_RANK) {
            note_exit(supervisor, rank, status);
        } else if ((rank = rank_with_heir(supervisor->run, pid)) != NO_RANK) {
            end_rank(supervisor, rank);
            judge_exit(supervisor, rank, status);
        }
    supervisor->has_children = pid == 0;
    if (!supervisor->has_children)
        end_ranks_without_heir(supervisor);
}

void attend_to_heirs(struct supervisor *supervisor)
{
    /* A program that has just exited was not counted, but its status is the rank's. */
    reap(supervisor);
    end_ranks_without_heir(supervisor);
}

/* Only once the front process's queue is empty, so that a Ctrl-C never waits behind a storm of
 * these. */
static void pass_on_warnings(struct supervisor *supervisor)
{
    sigset_t pending;
    if (!supervisor->owed || (sigpending(&pending) == 0 && sigismember(&pending, SIGNAL_RELAY)))
        return;
    for (int number = 1; number <= SIGRTMAX; number++)
        if (supervisor->owed & UINT64_C(1) << (number - 1))
            signals_pass_warning(supervisor->run, number);
    supervisor->owed = 0;
}

static void pause_or_resume(struct supervisor *supervisor, bool pauses)
{
    descendants_signal(pauses ? SIGSTOP : SIGCONT);
    if (supervisor->paused_since && supervisor->timeout_at != INT64_MAX)
        supervisor->timeout_at += clock_now() - supervisor->paused_since;
    if (supervisor->paused_since && supervisor->stop_signal)
        supervisor->stopped_at += clock_now() - supervisor->paused_since;
    supervisor->paused_since = pauses ? clock_now() : 0;
}

static void begin_stop(struct supervisor *supervisor, int number, bool group_has_it)
{
    supervisor->stop_signal = number;
    supervisor->stopped_at = clock_now();
    supervisor->group_has_it = group_has_it;
    supervisor->is_in_a_hurry = true;
    /* The ranks' deaths from the same signal may have been noticed first. */
    if (group_has_it || supervisor->reason.status == STATUS_SIGNALLED + number) {
        free(supervisor->reason.text);
        supervisor->reason = (struct exit_reason){0};
    }
    supervisor->may_checkpoint = !supervisor->reason.ends_job;
    exit_reason_give(&supervisor->reason, true, STATUS_SIGNALLED + number,
                     "ending the job on signal %d (%s)", number, strsignal(number));
}

/* A sender that picks processes by command line reaches witness and supervisor, but no rank. */
static bool was_sent_to_group(const struct supervisor *supervisor, int number, pid_t witness)
{
    sigset_t pending;
    return witness_has_seen(witness, number) && sigpending(&pending) == 0 &&
           !(supervisor->has_left_group && sigismember(&pending, number));
}

void supervisor_lose_patience(struct supervisor *supervisor)
{
    supervisor->may_checkpoint = false;
    supervisor->is_out_of_grace = true;
    supervisor->patient_until = 0;
}

static void take_relay(struct supervisor *supervisor, int value)
{
    int number = value % RELAY_FROM_TERMINAL;
    if (number == SIGTSTP || number == SIGCONT)
        pause_or_resume(supervisor, number == SIGTSTP);
    else if (!signal_ends_job(number))
        supervisor->owed |= UINT64_C(1) << (number - 1);
    else if (value & RELAY_IS_REPEAT)
        supervisor_lose_patience(supervisor);
    else if (!supervisor->stop_signal)
        begin_stop(supervisor, number,
                   (value & RELAY_FROM_TERMINAL) ||
                       was_sent_to_group(supervisor, number, value / RELAY_WITNESS));
}

/* From a front process that cannot queue signals, or from a sender that reaches every process. */
static void take_own_sigterm(struct supervisor *supervisor)
{
    if (!supervisor->stop_signal)
        begin_stop(supervisor, SIGTERM, false);
    else if (clock_now() - supervisor->stopped_at >= SECOND)
        supervisor_lose_patience(supervisor);
}

void attend_to_spawn_threads(struct supervisor *supervisor)
{
    struct launch_run *run = supervisor->run;
    supervisor->has_started_all =
        !atomic_load_explicit(&run->spawn_threads_starting, memory_order_acquire);
    int rank = atomic_load_explicit(&run->unstarted_rank, memory_order_acquire);
    if (rank != NO_RANK)
        exit_reason_on_failed_start(&supervisor->reason, run, rank);
    if (output_failure())
        end_for_output(supervisor, output_failure());
}

/* When a turn begins, a script that has exited may have left its next program running. */
static void attend_to_callers(struct supervisor *supervisor)
{
    struct launch_run *run = supervisor->run;
    uint64_t turn = run->job->header->id;
    admission_serve(run);
    for (int rank = 0; run->job->header->id != turn && rank < run->size; rank++)
        if (run->ranks[rank].has_ended) {
            run->ranks[rank].has_ended = false;
            run->ranks[rank].has_heir = true;
            supervisor->ended_ranks--;
        }
}

void attend(struct supervisor *supervisor, int64_t deadline)
{
    int64_t wait = max64(0, deadline - clock_now());
    siginfo_t info;
    int number =
        sigtimedwait(&supervisor->awaited, &info, &(struct timespec){wait / SECOND, wait % SECOND});
    if (number == SIGNAL_RELAY && info.si_code == SI_QUEUE)
        take_relay(supervisor, info.si_int);
    else if (number == SIGTERM)
        take_own_sigterm(supervisor);
    pass_on_warnings(supervisor);
    supervisor->is_front_dead = getppid() != supervisor->run->front;
    attend_to_spawn_threads(supervisor);
    attend_to_callers(supervisor);
    reap(supervisor);
    if (!supervisor->paused_since && clock_now() >= supervisor->timeout_at) {
        bool was_running = !supervisor->reason.ends_job;
        supervisor->is_in_a_hurry = true;
        supervisor->may_checkpoint = false;
        exit_reason_give(&supervisor->reason, true, STATUS_TIMED_OUT,
                         "the job timed out after %g seconds; raise --timeout if it needs longer",
                         supervisor->run->options->timeout);
        if (was_running)
            deadlock_add_report(&supervisor->reason, supervisor->run);
    }
}

/* A job's life is the list of calls in keeper_run. Each phase waits in attend(), which handles
 * signals and exits the same way throughout. */
#include "launch/run/keeper.h"

#include "base/clock.h"
#include "base/settings.h"
#include "launch/diagnose/deadlock.h"
#include "launch/run/crew.h"
#include "launch/run/descendants.h"
#include "launch/run/out_of_memory.h"
#include "launch/run/output.h"
#include "launch/run/verdict.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* Its own, so that `killall mpiexec` leaves it to clear up. */
#define KEEPER_NAME "hearth-keeper"

enum {
    /* Ticks start close together and spread out. The shortest jobs are over before the first. */
    FIRST_TICK = 4 * MILLISECOND,
    TICK = 100 * MILLISECOND,
    /* After one rank fails, another is often about to print the reason. */
    LAST_WORDS_TIME = 100 * MILLISECOND,
    /* For what the ranks leave running, such as a filter on their output. */
    LEFTOVER_TIME = SECOND,
    /* For a slow reader, once the user has asked to stop. */
    DRAIN_TIME = 300 * MILLISECOND,
};

/* Run at every tick, until one of them ends the job. */
static void (*const checks[])(struct verdict *, struct run *) = {
    verdict_check_wrapped_ranks,
    verdict_check_absentees,
    verdict_check_foreign_mpi,
    deadlock_check,
};

struct keeper {
    struct run *run;
    struct verdict verdict;
    sigset_t awaited;
    int ended_ranks;
    bool has_children, has_started_all, has_left_group;
    bool is_guard_dead;
    bool owes_usr1, owes_usr2; /* to the ranks */
    int stop_signal;           /* that the user sent, or 0 */
    bool ranks_have_it;        /* because it came from the terminal */
    bool is_in_a_hurry;        /* the user, or the timeout, wants the job gone */
    int64_t timeout_at;        /* or INT64_MAX */
    int64_t paused_since;      /* or 0 */
};

static int rank_with_pid(const struct run *run, pid_t pid)
{
    for (int rank = 0; rank < run->size; rank++)
        if (atomic_load_explicit(&run->ranks[rank].pid, memory_order_relaxed) == pid &&
            !run->ranks[rank].has_ended)
            return rank;
    return NO_RANK;
}

static void end_for_output(struct keeper *keeper, int failure)
{
    if (failure != EPIPE)
        verdict_give(&keeper->verdict, true, STATUS_FAILED, "cannot write the job's output: %s",
                     strerror(failure));
    else if (!keeper->verdict.ends_job) /* `| head` has had enough, which needs no comment */
        keeper->verdict = (struct verdict){true, STATUS_SIGNALLED + SIGPIPE, keeper->verdict.text};
}

static void reap(struct keeper *keeper)
{
    struct run *run = keeper->run;
    pid_t pid;
    for (int status; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        int rank = rank_with_pid(run, pid);
        if (rank == NO_RANK)
            continue;
        run->ranks[rank].has_ended = true;
        keeper->ended_ranks++;
        if (run->size == 1 && WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE)
            end_for_output(keeper, EPIPE); /* a lone rank writes its own output */
        verdict_on_exit(&keeper->verdict, run, rank, status);
    }
    keeper->has_children = pid == 0;
}

/* A wrapper script would die of the signal, so it goes to the MPI program where there is one. */
static void signal_programs(const struct run *run, int number)
{
    int count;
    pid_t *descendants = descendants_list(&count);
    for (int rank = 0; rank < run->size; rank++) {
        pid_t program = atomic_load_explicit(&run_record(run, rank)->pid, memory_order_relaxed);
        pid_t pid = atomic_load_explicit(&run->ranks[rank].pid, memory_order_relaxed);
        for (int i = 0; i < count && program != pid; i++)
            if (descendants[i] == program)
                pid = program;
        if (pid > 0 && !run->ranks[rank].has_ended)
            kill(pid, number);
    }
    free(descendants);
}

/* Only once the guard's queue is empty, so that a Ctrl-C never waits behind a storm of these. */
static void pass_on_user_signals(struct keeper *keeper)
{
    sigset_t pending;
    if ((!keeper->owes_usr1 && !keeper->owes_usr2) ||
        (sigpending(&pending) == 0 && sigismember(&pending, SIGNAL_RELAY)))
        return;
    if (keeper->owes_usr1)
        signal_programs(keeper->run, SIGUSR1);
    if (keeper->owes_usr2)
        signal_programs(keeper->run, SIGUSR2);
    keeper->owes_usr1 = keeper->owes_usr2 = false;
}

static void pause_or_resume(struct keeper *keeper, bool pauses)
{
    descendants_signal(pauses ? SIGSTOP : SIGCONT);
    if (keeper->paused_since && keeper->timeout_at != INT64_MAX)
        keeper->timeout_at += clock_now() - keeper->paused_since;
    keeper->paused_since = pauses ? clock_now() : 0;
}

static void take_signal(struct keeper *keeper, int number, bool from_terminal)
{
    if (number == SIGUSR1 || number == SIGUSR2) {
        *(number == SIGUSR1 ? &keeper->owes_usr1 : &keeper->owes_usr2) = true;
    } else if (number == SIGTSTP || number == SIGCONT) {
        pause_or_resume(keeper, number == SIGTSTP);
    } else if (!keeper->stop_signal) {
        keeper->stop_signal = number;
        keeper->ranks_have_it = from_terminal;
        keeper->is_in_a_hurry = true;
        /* The ranks' deaths from the same Ctrl-C may have been noticed first. */
        if (from_terminal || keeper->verdict.status == STATUS_SIGNALLED + number) {
            free(keeper->verdict.text);
            keeper->verdict = (struct verdict){0};
        }
        verdict_give(&keeper->verdict, true, STATUS_SIGNALLED + number,
                     "ended the job on signal %d (%s)", number, strsignal(number));
    }
}

static void hear_from_crews(struct keeper *keeper)
{
    struct run *run = keeper->run;
    keeper->has_started_all = !atomic_load_explicit(&run->crews_starting, memory_order_acquire);
    int rank = atomic_load_explicit(&run->unstarted_rank, memory_order_acquire);
    if (rank != NO_RANK)
        verdict_on_failed_start(&keeper->verdict, run, rank);
    if (output_failure())
        end_for_output(keeper, output_failure());
}

/* Waits for one event, or until the deadline, and brings the keeper up to date. */
static void attend(struct keeper *keeper, int64_t deadline)
{
    int64_t wait = max64(0, deadline - clock_now());
    siginfo_t info;
    int number =
        sigtimedwait(&keeper->awaited, &info, &(struct timespec){wait / SECOND, wait % SECOND});
    if (number == SIGNAL_RELAY)
        take_signal(keeper, info.si_int % FROM_TERMINAL, info.si_int >= FROM_TERMINAL);
    else if (number == SIGTERM)
        take_signal(keeper, number, false);
    pass_on_user_signals(keeper);
    keeper->is_guard_dead = getppid() != keeper->run->guard;
    hear_from_crews(keeper);
    reap(keeper);
    if (!keeper->paused_since && clock_now() >= keeper->timeout_at) {
        bool was_running = !keeper->verdict.ends_job;
        keeper->is_in_a_hurry = true;
        verdict_give(&keeper->verdict, true, STATUS_TIMED_OUT,
                     "the job timed out after %g seconds; raise --timeout if it needs longer",
                     keeper->run->options->timeout);
        if (was_running)
            deadlock_add_report(&keeper->verdict, keeper->run);
    }
}

static bool is_deserted(const struct keeper *keeper)
{
    return keeper->has_started_all && !keeper->has_children;
}

/* So that a SIGKILL for the whole group leaves someone to clear up. Ranks inherit it first. */
static void leave_process_group(struct keeper *keeper)
{
    if (keeper->has_started_all && !keeper->has_left_group)
        keeper->has_left_group = setsid() > 0;
}

static void watch_ranks(struct keeper *keeper)
{
    struct run *run = keeper->run;
    int64_t next_tick = clock_now() + FIRST_TICK;
    while (keeper->ended_ranks < run->size && !keeper->verdict.ends_job && !keeper->is_guard_dead) {
        attend(keeper, next_tick);
        if (clock_now() < next_tick)
            continue;
        leave_process_group(keeper);
        for (size_t i = 0;
             i < LENGTH_OF(checks) && !keeper->verdict.ends_job && !keeper->paused_since; i++)
            checks[i](&keeper->verdict, run);
        next_tick = clock_now() + min64((clock_now() - run->began) / 3, TICK);
    }
    verdict_check_absentees(&keeper->verdict, run);
}

static void wait_for_processes(struct keeper *keeper, int64_t time, bool stops_for_signal)
{
    int64_t deadline = clock_now() + time;
    while (!is_deserted(keeper) && !keeper->is_guard_dead && clock_now() < deadline &&
           !(stops_for_signal && keeper->is_in_a_hurry))
        attend(keeper, deadline);
}

/* This needs no /proc. */
static void signal_ranks(const struct run *run, int number)
{
    for (int rank = 0; rank < run->size; rank++) {
        pid_t pid = atomic_load_explicit(&run->ranks[rank].pid, memory_order_relaxed);
        if (pid > 0 && !run->ranks[rank].has_ended)
            kill(pid, number);
    }
}

/* A job that a rank has started, as MPI_Comm_spawn does, may run on after this one's ranks. */
static bool hosts_another_job(const struct keeper *keeper)
{
    return !is_deserted(keeper) && !keeper->verdict.ends_job && !keeper->is_guard_dead &&
           descendants_include(KEEPER_NAME);
}

static void let_processes_finish(struct keeper *keeper)
{
    do
        wait_for_processes(keeper, keeper->verdict.ends_job ? LAST_WORDS_TIME : LEFTOVER_TIME,
                           true);
    while (hosts_another_job(keeper));
}

static void end_processes(struct keeper *keeper)
{
    atomic_store_explicit(&keeper->run->is_ending, true, memory_order_relaxed);
    /* Their deaths from here on are the launcher's doing. */
    bool had_ended = keeper->verdict.ends_job;
    keeper->verdict.ends_job = true;
    if (!is_deserted(keeper) && !keeper->is_guard_dead && !keeper->ranks_have_it)
        descendants_signal(keeper->stop_signal ? keeper->stop_signal : SIGTERM);
    wait_for_processes(keeper, settings.grace_milliseconds * MILLISECOND, false);
    while (!is_deserted(keeper)) {
        signal_ranks(keeper->run, SIGKILL);
        bool is_any_mortal = descendants_signal(SIGKILL) > 0 || !keeper->has_started_all;
        for (int64_t end = clock_now() + TICK; !is_deserted(keeper) && clock_now() < end;)
            attend(keeper, end);
        if (!is_any_mortal) /* the rest have become another user's */
            break;
    }
    keeper->verdict.ends_job = had_ended;
    atomic_store_explicit(&keeper->run->is_deserted, true, memory_order_relaxed);
}

static void try_to_report(struct keeper *keeper)
{
    if (keeper->verdict.text && output_report(keeper->verdict.text, TICK)) {
        free(keeper->verdict.text);
        keeper->verdict.text = NULL;
    }
}

/* The report comes last if it can, but does not wait long for the reader of stdout. */
static void finish_output(struct keeper *keeper)
{
    int64_t impatient_at = clock_now() + DRAIN_TIME;
    for (;;) {
        bool is_drained = !atomic_load_explicit(&keeper->run->crews_relaying, memory_order_acquire);
        bool is_impatient = clock_now() >= impatient_at;
        hear_from_crews(keeper);
        if (is_drained || is_impatient)
            try_to_report(keeper);
        if ((is_drained && !keeper->verdict.text) ||
            (is_impatient && (keeper->is_in_a_hurry || keeper->is_guard_dead)))
            return;
        attend(keeper, clock_now() + TICK);
    }
}

static _Noreturn void leave(const struct keeper *keeper)
{
    if (keeper->stop_signal == SIGINT && keeper->verdict.status == STATUS_SIGNALLED + SIGINT) {
        sigset_t interrupt;
        sigemptyset(&interrupt);
        sigaddset(&interrupt, SIGINT);
        signal(SIGINT, SIG_DFL);
        pthread_sigmask(SIG_UNBLOCK, &interrupt, NULL);
        raise(SIGINT);
    }
    _exit(keeper->verdict.status);
}

void keeper_run(struct run *run)
{
    struct keeper keeper = {.run = run, .timeout_at = INT64_MAX};
    if (run->options->timeout > 0)
        keeper.timeout_at = clock_now() + (int64_t)(run->options->timeout * SECOND);
    const int awaited[] = {SIGCHLD, SIGTERM, SIGNAL_WAKE, SIGNAL_RELAY};
    sigemptyset(&keeper.awaited);
    for (size_t i = 0; i < LENGTH_OF(awaited); i++)
        sigaddset(&keeper.awaited, awaited[i]);
    run->keeper = getpid();
    prctl(PR_SET_NAME, KEEPER_NAME);
    prctl(PR_SET_PDEATHSIG, SIGNAL_WAKE);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    output_setup();
    out_of_memory_watch();

    crews_start(run);
    watch_ranks(&keeper);
    let_processes_finish(&keeper);
    end_processes(&keeper);
    finish_output(&keeper);
    leave(&keeper);
}

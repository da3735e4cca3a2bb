/* A job's life is the list of calls in supervisor_run. Each phase waits in attend(), which handles
 * signals and exits the same way throughout. */
#include "launch/run/supervisor.h"

#include "base/clock.h"
#include "base/settings.h"
#include "launch/run/attend.h"
#include "launch/run/deadlock.h"
#include "launch/run/descendants.h"
#include "launch/run/findings.h"
#include "launch/run/leftovers.h"
#include "launch/run/out_of_memory.h"
#include "launch/run/output.h"
#include "launch/run/signals.h"
#include "launch/run/spawn_thread.h"
#include "launch/run/turns.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>

enum {
    /* Ticks start close together and spread out. The shortest jobs are over before the first. */
    FIRST_TICK = 4 * MILLISECOND,
    TICK = 100 * MILLISECOND,
    /* After one rank fails, another is often about to print the reason. */
    LAST_WORDS_TIME = 100 * MILLISECOND,
    /* After a failure that lets the ranks finish, for what they leave running. */
    LEFTOVER_TIME = SECOND,
    /* Before the user is told what the launcher waits for. */
    CHECKPOINT_NOTICE_TIME = 300 * MILLISECOND,
    LEFTOVER_NOTICE_SECONDS = 3,
    /* A census reads all of /proc, so the supervisor rests this many times as long after it. */
    CENSUS_REST = 20,
    /* For a slow reader, once the user has asked to stop. */
    DRAIN_TIME = 300 * MILLISECOND,
};

/* Run at every tick, until one of them ends the job. */
static void (*const checks[])(struct exit_reason *, struct launch_run *) = {
    exit_reason_check_wrapped_ranks,
    exit_reason_check_absentees,
    exit_reason_check_foreign_mpi,
    deadlock_check,
};

static bool is_deserted(const struct supervisor *supervisor)
{
    return supervisor->has_started_all && !supervisor->has_children;
}

/* So that a SIGKILL for the whole group leaves someone to clear up. Ranks inherit it first. */
static void leave_process_group(struct supervisor *supervisor)
{
    if (supervisor->has_started_all && !supervisor->has_left_group)
        supervisor->has_left_group = setsid() > 0;
}

static void try_to_report(struct supervisor *supervisor)
{
    if (supervisor->reason.text && output_report(supervisor->reason.text, TICK)) {
        free(supervisor->reason.text);
        supervisor->reason.text = NULL;
    }
}

/* Takes the names that a census begun at `began` has found, or NULL. */
static void note_leftovers(struct supervisor *supervisor, int64_t began, char *names,
                           const char *reason)
{
    int64_t now = clock_now();
    supervisor->next_census = now + min64(CENSUS_REST * (now - began), SECOND);
    if (names && !supervisor->waiting_since)
        supervisor->waiting_since = now;
    if (names && !supervisor->reason.ends_job &&
        now - supervisor->waiting_since >= LEFTOVER_NOTICE_SECONDS * (int64_t)SECOND) {
        supervisor->waiting_since = INT64_MAX;
        exit_reason_note(&supervisor->reason, "waiting for %s, left running by the ranks, which %s",
                         names, reason);
        try_to_report(supervisor);
    }
    free(names);
}

static void follow_heirs(struct supervisor *supervisor)
{
    int64_t now = clock_now();
    if (supervisor->exited_ranks == supervisor->ended_ranks || now < supervisor->next_census)
        return;
    note_leftovers(supervisor, now, leftovers_find_heirs(supervisor->run),
                   "may yet call MPI_Init; start a daemon with setsid and output of its own");
    attend_to_heirs(supervisor);
}

static void watch_ranks(struct supervisor *supervisor)
{
    struct launch_run *run = supervisor->run;
    int64_t next_tick = clock_now() + FIRST_TICK, news_at = run->began;
    while (supervisor->ended_ranks < run->size && !supervisor->reason.ends_job &&
           !supervisor->is_front_dead) {
        attend(supervisor, next_tick);
        if (clock_now() < next_tick)
            continue;
        leave_process_group(supervisor);
        follow_heirs(supervisor);
        int verdicts = findings_count_verdicts();
        findings_judge(&supervisor->reason);
        for (size_t i = 0;
             i < LENGTH_OF(checks) && !supervisor->reason.ends_job && !supervisor->paused_since;
             i++)
            checks[i](&supervisor->reason, run);
        /* A rank may wait for each verdict, and findings come in bursts. */
        if (findings_count_verdicts() > verdicts && !supervisor->reason.ends_job) {
            try_to_report(supervisor);
            news_at = clock_now();
        }
        next_tick = clock_now() + min64((clock_now() - news_at) / 3, TICK);
    }
    exit_reason_check_absentees(&supervisor->reason, run);
}

static bool is_succeeding(const struct supervisor *supervisor)
{
    return !supervisor->reason.status && !supervisor->reason.ends_job && !supervisor->is_front_dead;
}

/* They begin again if a program that a script has left behind starts another turn. */
static bool have_ranks_ended(const struct supervisor *supervisor)
{
    return supervisor->ended_ranks == supervisor->run->size;
}

static bool is_relaying(const struct supervisor *supervisor)
{
    return atomic_load_explicit(&supervisor->run->spawn_threads_relaying, memory_order_acquire);
}

static bool has_awaited_leftovers(struct supervisor *supervisor)
{
    int64_t now = clock_now();
    char *names = leftovers_find_awaited(supervisor->run);
    bool has_some = names;
    note_leftovers(supervisor, now, names, "may yet write to the job's output");
    return has_some;
}

/* The end of the spawn threads' pipes is a surer sign than a census. But one may have been handed
 * to an outsider, so they count only for a while. */
static void wait_for_leftovers(struct supervisor *supervisor)
{
    int64_t pipes_count_until = clock_now() + SECOND;
    supervisor->next_census = 0;
    while (!is_deserted(supervisor) && is_succeeding(supervisor) && have_ranks_ended(supervisor)) {
        if (supervisor->has_started_all && clock_now() >= supervisor->next_census &&
            !has_awaited_leftovers(supervisor) &&
            (!is_relaying(supervisor) || clock_now() >= pipes_count_until))
            return;
        leave_process_group(supervisor);
        attend(supervisor, max64(supervisor->next_census, clock_now() + FIRST_TICK));
    }
}

static void wait_for_last_words(struct supervisor *supervisor)
{
    int64_t deadline =
        clock_now() + (supervisor->reason.ends_job ? LAST_WORDS_TIME : LEFTOVER_TIME);
    while (!is_deserted(supervisor) && !supervisor->is_front_dead && !supervisor->is_in_a_hurry &&
           clock_now() < deadline)
        attend(supervisor, deadline);
}

static void announce_checkpoint(struct supervisor *supervisor, struct stop *stop)
{
    char *names = stop_name_handlers(stop);
    supervisor->patient_until = supervisor->stopped_at + supervisor->run->checkpoint_time;
    if (names)
        exit_reason_note(&supervisor->reason,
                         "waiting up to %g seconds for %s to finish; a second signal kills at once",
                         (double)supervisor->run->checkpoint_time / SECOND, names);
    free(names);
    try_to_report(supervisor);
}

/* Ranks that catch the signal may wait for ever for those that have died of it. */
static void check_checkpoint(struct supervisor *supervisor)
{
    struct exit_reason trouble = {0};
    follow_heirs(supervisor);
    deadlock_check(&trouble, supervisor->run);
    free(trouble.text);
    if (trouble.ends_job)
        exit_reason_note(&supervisor->reason,
                         "the ranks that are left all wait, and none can go on");
    findings_judge(&supervisor->reason);
    trouble.ends_job |= findings_have_ended_job();
    for (int rank = 0; rank < supervisor->run->size; rank++)
        trouble.ends_job |= run_state(supervisor->run, rank) == RANK_ABORTED;
    supervisor->may_checkpoint &= !trouble.ends_job;
}

static void wait_for_checkpoint(struct supervisor *supervisor, struct stop *stop)
{
    int64_t next_check = clock_now() + TICK;
    while (supervisor->may_checkpoint && !supervisor->is_front_dead && !is_deserted(supervisor) &&
           stop_is_being_handled(stop)) {
        int64_t taken = clock_now() - supervisor->stopped_at;
        if (!supervisor->paused_since && taken >= supervisor->run->checkpoint_time)
            supervisor_lose_patience(supervisor);
        else if (!supervisor->patient_until && taken >= CHECKPOINT_NOTICE_TIME)
            announce_checkpoint(supervisor, stop);
        attend(supervisor, clock_now() + FIRST_TICK + min64(taken / 3, TICK));
        if (!supervisor->paused_since && clock_now() >= next_check) {
            check_checkpoint(supervisor);
            next_check = clock_now() + TICK;
        }
    }
}

static void note_chosen(struct supervisor *supervisor, const struct census *census,
                        const char *deed)
{
    char *names = census_name_chosen(census);
    if (names)
        exit_reason_note(&supervisor->reason, "%s %s", deed, names);
    free(names);
}

static void pass_on_stop(struct supervisor *supervisor)
{
    struct stop stop =
        signals_pass_stop(supervisor->run, supervisor->stop_signal, supervisor->group_has_it);
    note_chosen(supervisor, &stop.census, "passed the signal on to");
    wait_for_checkpoint(supervisor, &stop);
    stop_free(&stop);
}

/* When the reader has gone, those that write to it end in silence, as in a pipeline. */
static void signal_all(struct supervisor *supervisor, int number, const char *deed)
{
    struct census census = census_take(supervisor->run);
    if (supervisor->is_quiet && supervisor->has_started_all)
        leftovers_choose_awaited(supervisor->run, &census);
    FOR_EACH_MEMBER (member, &census)
        member->is_chosen = kill(member->pid, number) == 0 && !member->is_chosen;
    note_chosen(supervisor, &census, deed);
    census_free(&census);
}

/* This needs no /proc. */
static void kill_ranks(const struct launch_run *run)
{
    for (int rank = 0; rank < run->size; rank++) {
        pid_t pid = atomic_load_explicit(&run->ranks[rank].pid, memory_order_relaxed);
        if (pid > 0 && !run->ranks[rank].has_exited)
            kill(pid, SIGKILL);
    }
}

static void kill_all(struct supervisor *supervisor)
{
    signal_all(supervisor, SIGKILL,
               supervisor->is_front_dead ? "was itself killed, and so killed" : "killed");
    for (bool is_any_mortal = true; is_any_mortal && !is_deserted(supervisor);) {
        kill_ranks(supervisor->run);
        is_any_mortal = descendants_signal(SIGKILL) > 0 || !supervisor->has_started_all;
        for (int64_t end = clock_now() + TICK; !is_deserted(supervisor) && clock_now() < end;)
            attend(supervisor, end);
    }
    if (is_deserted(supervisor))
        return;
    struct census census = census_take(supervisor->run);
    FOR_EACH_MEMBER (member, &census)
        member->is_chosen = true;
    note_chosen(supervisor, &census, "has no permission to kill");
    census_free(&census);
}

static bool has_grace(const struct supervisor *supervisor)
{
    return !is_deserted(supervisor) && !supervisor->is_front_dead && !supervisor->is_out_of_grace;
}

static void end_processes(struct supervisor *supervisor)
{
    wait_for_last_words(supervisor);
    findings_judge(&supervisor->reason);
    atomic_store_explicit(&supervisor->run->is_ending, true, memory_order_relaxed);
    /* Their deaths from here on are the launcher's doing. */
    bool had_ended = supervisor->reason.ends_job;
    supervisor->reason.ends_job = true;
    if (supervisor->stop_signal && has_grace(supervisor))
        pass_on_stop(supervisor);
    supervisor->may_checkpoint = false;
    if (has_grace(supervisor))
        signal_all(supervisor, SIGTERM, "sent SIGTERM to");
    for (int64_t end = clock_now() + settings.grace_milliseconds * MILLISECOND;
         has_grace(supervisor) && clock_now() < end;)
        attend(supervisor, end);
    if (!is_deserted(supervisor))
        kill_all(supervisor);
    supervisor->reason.ends_job = had_ended;
}

/* The report comes last if it can, but does not wait long for the reader of stdout. */
static void finish_output(struct supervisor *supervisor)
{
    atomic_store_explicit(&supervisor->run->is_deserted, true, memory_order_relaxed);
    int64_t impatient_at = clock_now() + DRAIN_TIME;
    for (;;) {
        bool is_drained = !is_relaying(supervisor);
        bool is_impatient = clock_now() >= impatient_at;
        attend_to_spawn_threads(supervisor);
        if (is_drained || is_impatient)
            try_to_report(supervisor);
        if ((is_drained && !supervisor->reason.text) ||
            (is_impatient &&
             (supervisor->is_front_dead ||
              (supervisor->is_in_a_hurry && clock_now() >= supervisor->patient_until))))
            return;
        attend(supervisor, clock_now() + TICK);
    }
}

static _Noreturn void leave(const struct supervisor *supervisor)
{
    if (supervisor->stop_signal == SIGINT &&
        supervisor->reason.status == STATUS_SIGNALLED + SIGINT) {
        sigset_t interrupt;
        sigemptyset(&interrupt);
        sigaddset(&interrupt, SIGINT);
        signal(SIGINT, SIG_DFL);
        pthread_sigmask(SIG_UNBLOCK, &interrupt, NULL);
        raise(SIGINT);
    }
    _exit(!supervisor->reason.status && output_has_lost_errors() ? STATUS_FAILED
                                                                 : supervisor->reason.status);
}

void supervisor_run(struct launch_run *run)
{
    struct supervisor supervisor = {.run = run, .timeout_at = INT64_MAX};
    if (run->options->timeout > 0)
        supervisor.timeout_at = clock_now() + (int64_t)(run->options->timeout * SECOND);
    const int awaited[] = {SIGCHLD, SIGTERM, SIGNAL_WAKE, SIGNAL_RELAY};
    sigemptyset(&supervisor.awaited);
    for (size_t i = 0; i < LENGTH_OF(awaited); i++)
        sigaddset(&supervisor.awaited, awaited[i]);
    run->supervisor = getpid();
    prctl(PR_SET_NAME, SUPERVISOR_NAME);
    prctl(PR_SET_PDEATHSIG, SIGNAL_WAKE);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    output_setup();

    turns_begin(run);
    spawn_threads_start(run);
    out_of_memory_watch(); /* takes a tenth of a millisecond, which the ranks need not wait for */
    do {
        watch_ranks(&supervisor);
        wait_for_leftovers(&supervisor);
    } while (is_succeeding(&supervisor) && !have_ranks_ended(&supervisor));
    if (!is_succeeding(&supervisor))
        end_processes(&supervisor);
    findings_sum_up(&supervisor.reason);
    finish_output(&supervisor);
    leave(&supervisor);
}

/* A job's life is the list of calls in keeper_run. Each phase waits in attend(), which handles
 * signals and exits the same way throughout. */
#include "launch/run/keeper.h"

#include "base/clock.h"
#include "base/settings.h"
#include "launch/run/attend.h"
#include "launch/run/crew.h"
#include "launch/run/deadlock.h"
#include "launch/run/descendants.h"
#include "launch/run/leftovers.h"
#include "launch/run/out_of_memory.h"
#include "launch/run/output.h"
#include "launch/run/signals.h"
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
    /* A census reads all of /proc, so the keeper rests for this many times as long between two. */
    CENSUS_REST = 20,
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

static void try_to_report(struct keeper *keeper)
{
    if (keeper->verdict.text && output_report(keeper->verdict.text, TICK)) {
        free(keeper->verdict.text);
        keeper->verdict.text = NULL;
    }
}

/* Takes the names that a census begun at `began` has found, or NULL. */
static void note_leftovers(struct keeper *keeper, int64_t began, char *names, const char *reason)
{
    int64_t now = clock_now();
    keeper->next_census = now + min64(CENSUS_REST * (now - began), SECOND);
    if (names && !keeper->waiting_since)
        keeper->waiting_since = now;
    if (names && !keeper->verdict.ends_job &&
        now - keeper->waiting_since >= LEFTOVER_NOTICE_SECONDS * (int64_t)SECOND) {
        keeper->waiting_since = INT64_MAX;
        verdict_note(&keeper->verdict, "waiting for %s, left running by the ranks, which %s", names,
                     reason);
        try_to_report(keeper);
    }
    free(names);
}

static void follow_heirs(struct keeper *keeper)
{
    int64_t now = clock_now();
    if (keeper->exited_ranks == keeper->ended_ranks || now < keeper->next_census)
        return;
    note_leftovers(keeper, now, leftovers_find_heirs(keeper->run),
                   "may yet call MPI_Init; start a daemon with setsid and output of its own");
    attend_to_heirs(keeper);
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
        follow_heirs(keeper);
        for (size_t i = 0;
             i < LENGTH_OF(checks) && !keeper->verdict.ends_job && !keeper->paused_since; i++)
            checks[i](&keeper->verdict, run);
        next_tick = clock_now() + min64((clock_now() - run->began) / 3, TICK);
    }
    verdict_check_absentees(&keeper->verdict, run);
}

static bool is_succeeding(const struct keeper *keeper)
{
    return !keeper->verdict.status && !keeper->verdict.ends_job && !keeper->is_guard_dead;
}

/* They begin again if a program that a script has left behind starts another turn. */
static bool have_ranks_ended(const struct keeper *keeper)
{
    return keeper->ended_ranks == keeper->run->size;
}

static bool is_relaying(const struct keeper *keeper)
{
    return atomic_load_explicit(&keeper->run->crews_relaying, memory_order_acquire);
}

static bool has_awaited_leftovers(struct keeper *keeper)
{
    int64_t now = clock_now();
    char *names = leftovers_find_awaited(keeper->run);
    bool has_some = names;
    note_leftovers(keeper, now, names, "may yet write to the job's output");
    return has_some;
}

/* The end of the crews' pipes is a surer sign than a census. But one may have been handed to an
 * outsider, so they count only for a while. */
static void wait_for_leftovers(struct keeper *keeper)
{
    int64_t pipes_count_until = clock_now() + SECOND;
    keeper->next_census = 0;
    while (!is_deserted(keeper) && is_succeeding(keeper) && have_ranks_ended(keeper)) {
        if (keeper->has_started_all && clock_now() >= keeper->next_census &&
            !has_awaited_leftovers(keeper) &&
            (!is_relaying(keeper) || clock_now() >= pipes_count_until))
            return;
        leave_process_group(keeper);
        attend(keeper, max64(keeper->next_census, clock_now() + FIRST_TICK));
    }
}

static void wait_for_last_words(struct keeper *keeper)
{
    int64_t deadline = clock_now() + (keeper->verdict.ends_job ? LAST_WORDS_TIME : LEFTOVER_TIME);
    while (!is_deserted(keeper) && !keeper->is_guard_dead && !keeper->is_in_a_hurry &&
           clock_now() < deadline)
        attend(keeper, deadline);
}

static void announce_checkpoint(struct keeper *keeper, struct stop *stop)
{
    char *names = stop_name_handlers(stop);
    keeper->patient_until = keeper->stopped_at + keeper->run->checkpoint_time;
    if (names)
        verdict_note(&keeper->verdict,
                     "waiting up to %g seconds for %s to finish; a second signal kills at once",
                     (double)keeper->run->checkpoint_time / SECOND, names);
    free(names);
    try_to_report(keeper);
}

/* Ranks that catch the signal may wait for ever for those that have died of it. */
static void check_checkpoint(struct keeper *keeper)
{
    struct verdict trouble = {0};
    follow_heirs(keeper);
    deadlock_check(&trouble, keeper->run);
    free(trouble.text);
    if (trouble.ends_job)
        verdict_note(&keeper->verdict, "the ranks that are left all wait, and none can go on");
    for (int rank = 0; rank < keeper->run->size; rank++)
        trouble.ends_job |= run_state(keeper->run, rank) == RANK_ABORTED;
    keeper->may_checkpoint &= !trouble.ends_job;
}

static void wait_for_checkpoint(struct keeper *keeper, struct stop *stop)
{
    int64_t next_check = clock_now() + TICK;
    while (keeper->may_checkpoint && !keeper->is_guard_dead && !is_deserted(keeper) &&
           stop_is_being_handled(stop)) {
        int64_t taken = clock_now() - keeper->stopped_at;
        if (!keeper->paused_since && taken >= keeper->run->checkpoint_time)
            keeper_lose_patience(keeper);
        else if (!keeper->patient_until && taken >= CHECKPOINT_NOTICE_TIME)
            announce_checkpoint(keeper, stop);
        attend(keeper, clock_now() + FIRST_TICK + min64(taken / 3, TICK));
        if (!keeper->paused_since && clock_now() >= next_check) {
            check_checkpoint(keeper);
            next_check = clock_now() + TICK;
        }
    }
}

static void note_chosen(struct keeper *keeper, const struct census *census, const char *deed)
{
    char *names = census_name_chosen(census);
    if (names)
        verdict_note(&keeper->verdict, "%s %s", deed, names);
    free(names);
}

static void pass_on_stop(struct keeper *keeper)
{
    struct stop stop = signals_pass_stop(keeper->run, keeper->stop_signal, keeper->group_has_it);
    note_chosen(keeper, &stop.census, "passed the signal on to");
    wait_for_checkpoint(keeper, &stop);
    stop_free(&stop);
}

/* When the reader has gone, those that write to it end in silence, as in a pipeline. */
static void signal_all(struct keeper *keeper, int number, const char *deed)
{
    struct census census = census_take(keeper->run);
    if (keeper->is_quiet && keeper->has_started_all)
        leftovers_choose_awaited(keeper->run, &census);
    FOR_EACH_MEMBER (member, &census)
        member->is_chosen = kill(member->pid, number) == 0 && !member->is_chosen;
    note_chosen(keeper, &census, deed);
    census_free(&census);
}

/* This needs no /proc. */
static void kill_ranks(const struct run *run)
{
    for (int rank = 0; rank < run->size; rank++) {
        pid_t pid = atomic_load_explicit(&run->ranks[rank].pid, memory_order_relaxed);
        if (pid > 0 && !run->ranks[rank].has_exited)
            kill(pid, SIGKILL);
    }
}

static void kill_all(struct keeper *keeper)
{
    signal_all(keeper, SIGKILL,
               keeper->is_guard_dead ? "was itself killed, and so killed" : "killed");
    for (bool is_any_mortal = true; is_any_mortal && !is_deserted(keeper);) {
        kill_ranks(keeper->run);
        is_any_mortal = descendants_signal(SIGKILL) > 0 || !keeper->has_started_all;
        for (int64_t end = clock_now() + TICK; !is_deserted(keeper) && clock_now() < end;)
            attend(keeper, end);
    }
    if (is_deserted(keeper))
        return;
    struct census census = census_take(keeper->run);
    FOR_EACH_MEMBER (member, &census)
        member->is_chosen = true;
    note_chosen(keeper, &census, "has no permission to kill");
    census_free(&census);
}

static bool has_grace(const struct keeper *keeper)
{
    return !is_deserted(keeper) && !keeper->is_guard_dead && !keeper->is_out_of_grace;
}

static void end_processes(struct keeper *keeper)
{
    wait_for_last_words(keeper);
    atomic_store_explicit(&keeper->run->is_ending, true, memory_order_relaxed);
    /* Their deaths from here on are the launcher's doing. */
    bool had_ended = keeper->verdict.ends_job;
    keeper->verdict.ends_job = true;
    if (keeper->stop_signal && has_grace(keeper))
        pass_on_stop(keeper);
    keeper->may_checkpoint = false;
    if (has_grace(keeper))
        signal_all(keeper, SIGTERM, "sent SIGTERM to");
    for (int64_t end = clock_now() + settings.grace_milliseconds * MILLISECOND;
         has_grace(keeper) && clock_now() < end;)
        attend(keeper, end);
    if (!is_deserted(keeper))
        kill_all(keeper);
    keeper->verdict.ends_job = had_ended;
}

/* The report comes last if it can, but does not wait long for the reader of stdout. */
static void finish_output(struct keeper *keeper)
{
    atomic_store_explicit(&keeper->run->is_deserted, true, memory_order_relaxed);
    int64_t impatient_at = clock_now() + DRAIN_TIME;
    for (;;) {
        bool is_drained = !is_relaying(keeper);
        bool is_impatient = clock_now() >= impatient_at;
        attend_to_crews(keeper);
        if (is_drained || is_impatient)
            try_to_report(keeper);
        if ((is_drained && !keeper->verdict.text) ||
            (is_impatient && (keeper->is_guard_dead ||
                              (keeper->is_in_a_hurry && clock_now() >= keeper->patient_until))))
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
    _exit(!keeper->verdict.status && output_has_lost_errors() ? STATUS_FAILED
                                                              : keeper->verdict.status);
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

    turns_begin(run);
    crews_start(run);
    do {
        watch_ranks(&keeper);
        wait_for_leftovers(&keeper);
    } while (is_succeeding(&keeper) && !have_ranks_ended(&keeper));
    if (!is_succeeding(&keeper))
        end_processes(&keeper);
    finish_output(&keeper);
    leave(&keeper);
}

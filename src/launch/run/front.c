#include "launch/run/front.h"

#include "base/clock.h"
#include "launch/run/census.h"
#include "launch/run/descendants.h"
#include "launch/run/profile_request.h"
#include "launch/run/supervisor.h"
#include "launch/run/witness.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* And the real-time signals. From SIGUSR1 on, they are what schedulers and scripts warn with. */
static const int relayed_signals[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,   SIGTSTP,
                                      SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGURG,
                                      SIGXCPU, SIGXFSZ, SIGPWR,  SIGABRT};

enum {
    /* The shortest jobs are spared the cost of a witness. */
    WITNESS_DELAY = 20 * MILLISECOND,
    /* One request to stop often comes twice: to mpiexec and to its group, or through a wrapper. */
    ECHO_TIME = 150 * MILLISECOND,
};

struct front {
    struct launch_run *run;
    pid_t witness;
    int64_t asked_to_stop_at; /* or 0 */
    bool was_asked_by_terminal;
};

static void raise_unblocked(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
}

/* A blocked signal arrives even if it is ignored. nohup ignores SIGHUP, and a script ignores the
 * terminal's signals for its background jobs; but a SIGINT sent by `kill` is meant. */
static bool is_unwanted(int number, bool from_terminal)
{
    struct sigaction action;
    sigaction(number, NULL, &action);
    return action.sa_handler == SIG_IGN && (number == SIGHUP || from_terminal);
}

static bool is_repeat(struct front *front, bool from_terminal)
{
    if (front->asked_to_stop_at)
        return (from_terminal && front->was_asked_by_terminal) ||
               clock_now() - front->asked_to_stop_at >= ECHO_TIME;
    front->asked_to_stop_at = clock_now();
    front->was_asked_by_terminal = from_terminal;
    return false;
}

static void relay(struct front *front, int number, bool from_terminal)
{
    pid_t supervisor = front->run->supervisor;
    /* A hang-up goes to the session's leader alone. */
    bool ranks_have_it = from_terminal && number != SIGHUP;
    union sigval value = {.sival_int = number + front->witness * RELAY_WITNESS};
    if (ranks_have_it)
        value.sival_int += RELAY_FROM_TERMINAL;
    if (signal_ends_job(number) && is_repeat(front, ranks_have_it))
        value.sival_int += RELAY_IS_REPEAT;
    /* Beyond `ulimit -i` no value can be queued, but the job must still be stoppable. */
    if (sigqueue(supervisor, SIGNAL_RELAY, value) != 0 && signal_ends_job(number))
        kill(supervisor, SIGTERM);
    if (number != SIGTSTP)
        return;
    /* The kernel drops SIGTSTP if there is no shell to resume the job, which suits Ctrl-Z. */
    raise_unblocked(from_terminal ? SIGTSTP : SIGSTOP);
    relay(front, SIGCONT, false);
}

/* Returns the supervisor's wait status. */
static int wait_for_supervisor(struct launch_run *run, const sigset_t *awaited)
{
    struct front front = {.run = run};
    const struct timespec *until_witness = &(struct timespec){.tv_nsec = WITNESS_DELAY};
    for (;;) {
        siginfo_t info;
        int number = sigtimedwait(awaited, &info, until_witness), status;
        if (number < 0 && errno == EAGAIN) {
            front.witness = witness_start();
            until_witness = NULL;
        }
        if (number == SIGCHLD && waitpid(run->supervisor, &status, WNOHANG) == run->supervisor) {
            witness_dismiss(front.witness);
            return status;
        }
        if (number > 0 && number != SIGCHLD && !is_unwanted(number, info.si_code == SI_KERNEL))
            relay(&front, number, info.si_code == SI_KERNEL);
    }
}

static void kill_what_is_left(const struct launch_run *run, int supervisor_signal)
{
    struct census census = census_take(run);
    FOR_EACH_MEMBER (member, &census)
        member->is_chosen = true;
    char *names = census_name_chosen(&census);
    census_free(&census);
    while (descendants_signal(SIGKILL)) {
        nanosleep(&(struct timespec){.tv_nsec = 5 * MILLISECOND}, NULL);
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
    }
    complain("the launcher's second process was killed by signal %d (%s), and the ranks with it",
             supervisor_signal, strsignal(supervisor_signal));
    if (names)
        complain("killed %s", names);
    free(names);
}

static sigset_t block_signals(struct launch_run *run)
{
    sigset_t awaited, blocked;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < LENGTH_OF(relayed_signals); i++)
        sigaddset(&awaited, relayed_signals[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&awaited, number);
    /* The supervisor inherits the mask, and so sees SIGPIPE and SIGXFSZ as failed writes. */
    blocked = awaited;
    sigaddset(&blocked, SIGPIPE);
    sigprocmask(SIG_BLOCK, &blocked, &run->signal_mask);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, exit statuses would be thrown away */
    return awaited;
}

int front_run(struct launch_run *run)
{
    sigset_t awaited = block_signals(run);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    run->supervisor = fork();
    if (run->supervisor == 0)
        supervisor_run(run);
    if (run->supervisor < 0) {
        complain("cannot start a process: %s; check `ulimit -u`", strerror(errno));
        return STATUS_FAILED;
    }
    int status = wait_for_supervisor(run, &awaited);
    if (WIFEXITED(status))
        return profile_deliver(run, WEXITSTATUS(status));
    if (WTERMSIG(status) == SIGINT) {
        profile_deliver(run, STATUS_SIGNALLED + SIGINT);
        signal(SIGINT, SIG_DFL);
        raise_unblocked(SIGINT);
    } else {
        kill_what_is_left(run, WTERMSIG(status));
    }
    return STATUS_SIGNALLED + WTERMSIG(status);
}

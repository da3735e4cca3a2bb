#include "launch/run/guard.h"

#include "base/clock.h"
#include "launch/profile/request.h"
#include "launch/run/descendants.h"
#include "launch/run/keeper.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static const int relayed_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP};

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

static bool ends_job(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

static void relay(const struct run *run, int number, bool from_terminal)
{
    /* A hang-up goes to the session's leader alone. */
    bool ranks_have_it = from_terminal && number != SIGHUP;
    union sigval value = {.sival_int = number + (ranks_have_it ? FROM_TERMINAL : 0)};
    /* Beyond `ulimit -i` no value can be queued, but the job must still be stoppable. */
    if (sigqueue(run->keeper, SIGNAL_RELAY, value) != 0 && ends_job(number))
        kill(run->keeper, SIGTERM);
    if (number != SIGTSTP)
        return;
    /* The kernel drops SIGTSTP if there is no shell to resume the job, which suits Ctrl-Z. */
    raise_unblocked(from_terminal ? SIGTSTP : SIGSTOP);
    relay(run, SIGCONT, false);
}

/* Returns the keeper's wait status. */
static int wait_for_keeper(const struct run *run, const sigset_t *awaited)
{
    for (;;) {
        siginfo_t info;
        int number = sigwaitinfo(awaited, &info), status;
        if (number == SIGCHLD && waitpid(run->keeper, &status, WNOHANG) == run->keeper)
            return status;
        if (number > 0 && number != SIGCHLD && !is_unwanted(number, info.si_code == SI_KERNEL))
            relay(run, number, info.si_code == SI_KERNEL);
    }
}

static void kill_what_is_left(void)
{
    while (descendants_signal(SIGKILL)) {
        nanosleep(&(struct timespec){.tv_nsec = 5 * MILLISECOND}, NULL);
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
    }
}

static sigset_t block_signals(struct run *run)
{
    sigset_t awaited, blocked;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < LENGTH_OF(relayed_signals); i++)
        sigaddset(&awaited, relayed_signals[i]);
    blocked = awaited;
    /* The keeper inherits the mask, and sees the last two as failed writes. */
    const int others[] = {SIGNAL_WAKE, SIGNAL_RELAY, SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < LENGTH_OF(others); i++)
        sigaddset(&blocked, others[i]);
    sigprocmask(SIG_BLOCK, &blocked, &run->signal_mask);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, exit statuses would be thrown away */
    return awaited;
}

int guard_run(struct run *run)
{
    sigset_t awaited = block_signals(run);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    run->keeper = fork();
    if (run->keeper == 0)
        keeper_run(run);
    if (run->keeper < 0) {
        complain("cannot start a process: %s; check `ulimit -u`", strerror(errno));
        return STATUS_FAILED;
    }
    int status = wait_for_keeper(run, &awaited);
    if (WIFEXITED(status))
        return profile_deliver(run, WEXITSTATUS(status));
    if (WTERMSIG(status) == SIGINT) {
        profile_deliver(run, STATUS_SIGNALLED + SIGINT);
        signal(SIGINT, SIG_DFL);
        raise_unblocked(SIGINT);
    } else {
        kill_what_is_left();
        complain("the launcher's second process was killed by signal %d (%s), so the job has ended",
                 WTERMSIG(status), strsignal(WTERMSIG(status)));
    }
    return STATUS_SIGNALLED + WTERMSIG(status);
}

#include "launch/run/witness.h"

#include "base/clock.h"
#include "launch/run/inspect.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOOKS = 10, LOOK_INTERVAL = 3 * MILLISECOND };

static _Noreturn void sleep_in_group(pid_t front)
{
    sigset_t blocked;
    sigfillset(&blocked);
    /* Those that the job survives would pile up, to the user's limit of queued signals. */
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
        signal(number, SIG_IGN);
        sigdelset(&blocked, number);
    }
    sigdelset(&blocked, SIGTSTP);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    prctl(PR_SET_NAME, WITNESS_NAME);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (getppid() == front)
        pause();
    _exit(0);
}

pid_t witness_start(void)
{
    pid_t front = getpid(), witness = fork();
    if (witness == 0)
        sleep_in_group(front);
    return witness > 0 ? witness : 0;
}

void witness_dismiss(pid_t witness)
{
    if (witness && kill(witness, SIGKILL) == 0)
        waitpid(witness, NULL, 0);
}

bool witness_has_seen(pid_t witness, int number)
{
    for (int look = 0; witness && look < LOOKS; look++) {
        if (inspect_signal(witness, number).is_pending)
            return true;
        nanosleep(&(struct timespec){.tv_nsec = LOOK_INTERVAL}, NULL);
    }
    return false;
}

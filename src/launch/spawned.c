#include "launch/spawned.h"

#include "base/clock.h"
#include "launch/status.h"
#include "launch/text.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int64_t parents_origin;

static void close_inherited_files(void)
{
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return;
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != dirfd(descriptors))
            close(fd);
    }
    closedir(descriptors);
}

static _Noreturn void stand_in_for(pid_t launcher, const sigset_t *awaited)
{
    int status;
    while (waitpid(launcher, &status, WNOHANG) != launcher)
        if (sigwaitinfo(awaited, NULL) == SIGTERM)
            kill(launcher, SIGTERM);
    _exit(WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status));
}

char **spawned_detach(char **words)
{
    if (!words[0] || strcmp(words[0], "--spawned") != 0 || !words[1])
        return words;
    parents_origin = strtoll(words[1], NULL, 10);
    close_inherited_files();
    sigset_t awaited, before;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    pid_t launcher = fork();
    if (launcher > 0)
        stand_in_for(launcher, &awaited);
    if (launcher < 0) {
        complain("cannot start a process: %s; check `ulimit -u`", strerror(errno));
        _exit(STATUS_FAILED);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return words + 2;
}

int64_t spawned_clock_origin(void)
{
    return parents_origin ? parents_origin : clock_now() - clock_offset();
}

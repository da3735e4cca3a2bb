#include "base/error.h"
#include "base/settings.h"
#include "shm/job.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void set_number(const char *name, int value)
{
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    setenv(name, text, 1);
}

int main(int argc, char **argv)
{
    if (argc < 4 || (strcmp(argv[1], "-n") != 0 && strcmp(argv[1], "-np") != 0))
        die("usage: mpiexec -n RANKS PROGRAM [ARGUMENT...]");
    int size = atoi(argv[2]), error = settings_load(true);
    struct job *job;
    if (error || (error = job_create(size, &job)))
        die("%s", error_detail(error));
    char locator[JOB_LOCATOR_BYTES];
    job->header->launcher_pid = getpid();
    job_write_locator(job, locator);
    fcntl(job->fd, F_SETFD, 0);
    setenv("HEARTH_JOB", locator, 1);
    set_number("HEARTH_SIZE", size);
    for (int rank = 0; rank < size; rank++) {
        set_number("HEARTH_RANK", rank);
        if (fork() == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            execvp(argv[3], argv + 3);
            die("cannot run %s: %m", argv[3]);
        }
    }
    for (int status; wait(&status) > 0;)
        if (status)
            return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return 0;
}

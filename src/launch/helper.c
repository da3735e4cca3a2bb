#include "launch/helper.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/status.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define HELPER "hearth"

static int start_helper(char *const words[], int output, pid_t *pid)
{
    char path[PATH_MAX + sizeof HELPER] = "";
    char *slash = readlink("/proc/self/exe", path, PATH_MAX) > 0 ? strrchr(path, '/') : NULL;
    memcpy(slash ? slash + 1 : path, HELPER, sizeof HELPER);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the exit status would be thrown away */
    int failure = posix_spawnp(pid, path, &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        return fail(MPI_ERR_OTHER, "cannot run %.200s: %s; it must lie beside mpiexec", path,
                    strerror(failure));
    return MPI_SUCCESS;
}

/* The text ends with a NUL, which is not counted. */
static char *read_to_end(int fd, size_t *bytes)
{
    enum { PIECE = 16 * KIB };
    char *text = NULL;
    *bytes = 0;
    for (ssize_t got = 1; got > 0 || (got < 0 && errno == EINTR); *bytes += max64(got, 0)) {
        text = memory_resize(text, *bytes + PIECE + 1, 1);
        got = read(fd, text + *bytes, PIECE);
    }
    text[*bytes] = '\0';
    return text;
}

static int wait_for_helper(pid_t pid, const char *subcommand, const char *answer)
{
    int status = -1;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status == 0)
        return MPI_SUCCESS;
    if (!WIFEXITED(status) || !*answer)
        return fail(MPI_ERR_OTHER, "`" HELPER " %s` failed; see whether `" HELPER " info` works",
                    subcommand);
    return fail(WEXITSTATUS(status) == STATUS_USAGE ? MPI_ERR_ARG : MPI_ERR_OTHER, "%s", answer);
}

int helper_ask(char *const words[], char **answer, size_t *bytes)
{
    int ends[2];
    pid_t pid;
    *answer = NULL;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(MPI_ERR_OTHER, "cannot make a pipe: %s; check `ulimit -n`", strerror(errno));
    int error = start_helper(words, ends[1], &pid);
    close(ends[1]);
    if (!error) {
        *answer = read_to_end(ends[0], bytes);
        error = wait_for_helper(pid, words[1], *answer);
    }
    close(ends[0]);
    return error;
}

/* Running the trials. */
#include "base/clock.h"
#include "base/error.h"
#include "launch/status.h"
#include "tool/sweep/sweep.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define LAUNCHER "mpiexec"
#define CLEAR_LINE "\r\033[K"

enum { BAR_WIDTH = 24, LAST_WORDS_BYTES = 600 };

struct runner {
    struct sweep *sweep;
    char launcher[PATH_MAX + sizeof LAUNCHER];
    sigset_t awaited, inherited_mask;
    bool has_terminal;
    int64_t began;
};

static void show_progress(const struct runner *runner, int done, const struct trial *trial)
{
    int total = runner->sweep->rounds * runner->sweep->trial_count;
    char bar[BAR_WIDTH + 1] = "", left[32] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < done * BAR_WIDTH / total ? '#' : '.';
    if (done)
        snprintf(left, sizeof left, ", %.0f s left",
                 (double)(clock_now() - runner->began) / SECOND / done * (total - done));
    if (runner->has_terminal)
        fprintf(stderr, CLEAR_LINE "[%s] %d/%d%s  %.28s", bar, done + 1, total, left, trial->label);
    else if (done % runner->sweep->trial_count == 0)
        fprintf(stderr, "[%s] round %d of %d%s\n", bar, done / runner->sweep->trial_count + 1,
                runner->sweep->rounds, left);
}

static void clear_progress(const struct runner *runner)
{
    if (runner->has_terminal)
        fputs(CLEAR_LINE, stderr);
}

static void append_all(struct strings *words, char **more)
{
    for (; more && *more; more++)
        strings_append(words, *more);
}

static int start(const struct runner *runner, const struct trial *trial, int errors, pid_t *pid)
{
    struct strings words = {0};
    strings_append(&words, LAUNCHER);
    append_all(&words, runner->sweep->common.items);
    append_all(&words, trial->words.items);
    append_all(&words, runner->sweep->command);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &runner->inherited_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int failure = posix_spawnp(pid, runner->launcher, &actions, &attributes, words.items, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    free(words.items);
    if (failure)
        return fail(MPI_ERR_OTHER, "cannot run %.200s: %s; it must lie beside hearth",
                    runner->launcher, strerror(failure));
    return MPI_SUCCESS;
}

/* Returns the exit status. A signal to stop is noted, and ends the run. */
static int await(const struct runner *runner, pid_t pid)
{
    int status;
    while (waitpid(pid, &status, WNOHANG) != pid) {
        int number = sigwaitinfo(&runner->awaited, NULL);
        if (number > 0 && number != SIGCHLD) {
            runner->sweep->stop_signal = number;
            kill(pid, SIGTERM);
        }
    }
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT)
        runner->sweep->stop_signal = SIGINT;
    return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
}

/* The last whole lines that fit. */
static char *describe_failure(int status, int errors)
{
    char text[LAST_WORDS_BYTES + 1] = "";
    off_t from = max64(0, lseek(errors, 0, SEEK_END) - LAST_WORDS_BYTES);
    for (ssize_t length = pread(errors, text, LAST_WORDS_BYTES, from);
         length > 0 && text[length - 1] == '\n';)
        text[--length] = '\0';
    text_make_printable(text);
    const char *words = from && strchr(text, '\n') ? strchr(text, '\n') + 1 : text;
    return text_format("status %d%s%s", status, *words ? ": " : "", words);
}

static void note_failure(const struct runner *runner, struct trial *trial, int status, int errors)
{
    char *failure = describe_failure(status, errors);
    if (!trial->failure || strcmp(failure, trial->failure) != 0) {
        clear_progress(runner);
        complain("a run of '%s' failed with %s", trial->label, failure);
    }
    if (trial->failure_count++)
        free(failure);
    else
        trial->failure = failure;
}

static int run_once(const struct runner *runner, struct trial *trial)
{
    int errors = memfd_create("errors", MFD_CLOEXEC);
    if (errors < 0)
        return fail(MPI_ERR_OTHER, "cannot make a file: %s; check `ulimit -n`", strerror(errno));
    pid_t pid;
    int64_t began = clock_now();
    int error = start(runner, trial, errors, &pid);
    int status = error ? 0 : await(runner, pid);
    if (!error && !runner->sweep->stop_signal) {
        if (status)
            note_failure(runner, trial, status, errors);
        else
            trial->seconds[trial->run_count++] = (double)(clock_now() - began) / SECOND;
    }
    close(errors);
    return error;
}

static void find_launcher(char *path)
{
    char *slash = readlink("/proc/self/exe", path, PATH_MAX) > 0 ? strrchr(path, '/') : NULL;
    memcpy(slash ? slash + 1 : path, LAUNCHER, sizeof LAUNCHER);
}

/* They stay blocked, so that a second Ctrl-C cannot cost the results. */
static void block_signals(struct runner *runner)
{
    struct sigaction hang_up;
    sigaction(SIGHUP, NULL, &hang_up);
    sigemptyset(&runner->awaited);
    sigaddset(&runner->awaited, SIGCHLD);
    sigaddset(&runner->awaited, SIGINT);
    sigaddset(&runner->awaited, SIGTERM);
    if (hang_up.sa_handler != SIG_IGN) /* as under nohup */
        sigaddset(&runner->awaited, SIGHUP);
    sigprocmask(SIG_BLOCK, &runner->awaited, &runner->inherited_mask);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, exit statuses would be thrown away */
}

int sweep_run(struct sweep *sweep)
{
    struct runner runner = {
        .sweep = sweep, .has_terminal = isatty(STDERR_FILENO), .began = clock_now()};
    find_launcher(runner.launcher);
    block_signals(&runner);
    int error = MPI_SUCCESS, count = sweep->trial_count;
    for (int done = 0; done < sweep->rounds * count && !error && !sweep->stop_signal; done++) {
        /* Each round starts one trial later, so that none is always first. */
        struct trial *trial = &sweep->trials[(done + done / count) % count];
        show_progress(&runner, done, trial);
        error = run_once(&runner, trial);
    }
    clear_progress(&runner);
    return error;
}

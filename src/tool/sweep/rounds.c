/* Running the trials. */
#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "launch/status.h"
#include "tool/profile/document.h"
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
#include <sys/stat.h>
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
    int round; /* below 0 while warming up */
    int done, done_in_round;
};

/* Where a run's results go. */
struct run_files {
    int output, errors;
    char *profile; /* or NULL */
};

static int count_running(const struct sweep *sweep)
{
    int count = 0;
    for (int i = 0; i < sweep->trial_count; i++)
        count += !sweep->trials[i].is_dropped;
    return count;
}

static void show_progress(const struct runner *runner, const struct trial *trial)
{
    const struct sweep *sweep = runner->sweep;
    int done = runner->done, running = count_running(sweep);
    int total = done - runner->done_in_round + (sweep->rounds - runner->round) * running;
    char bar[BAR_WIDTH + 1] = "", left[32] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < done * BAR_WIDTH / total ? '#' : '.';
    if (done)
        snprintf(left, sizeof left, ", %.0f s left",
                 (double)(clock_now() - runner->began) / SECOND / done * (total - done));
    if (runner->has_terminal)
        fprintf(stderr, CLEAR_LINE "[%s] %d/%d%s  %.28s", bar, done + 1, total, left, trial->label);
    else if (!runner->done_in_round && runner->round < 0)
        fprintf(stderr, "[%s] warming up%s\n", bar, left);
    else if (!runner->done_in_round)
        fprintf(stderr, "[%s] round %d of %d%s\n", bar, runner->round + 1, sweep->rounds, left);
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

static int start(const struct runner *runner, const struct trial *trial,
                 const struct run_files *files, pid_t *pid)
{
    struct strings words = {0};
    strings_append(&words, LAUNCHER);
    append_all(&words, runner->sweep->common.items);
    append_all(&words, trial->words.items);
    if (files->profile)
        append_all(&words, (char *[]){"--profile", files->profile, NULL});
    append_all(&words, runner->sweep->command);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, files->errors, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, files->output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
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

/* Takes over the text. */
static void note_failure(const struct runner *runner, struct trial *trial, char *failure)
{
    if (!trial->failure || strcmp(failure, trial->failure) != 0) {
        clear_progress(runner);
        complain("a run of '%s' failed with %s", trial->label, failure);
    }
    if (trial->failure_count++)
        free(failure);
    else
        trial->failure = failure;
}

static void note_run(const struct runner *runner, struct trial *trial,
                     const struct run_files *files, double seconds)
{
    const struct metric *metric = &runner->sweep->metric;
    double *figure = trial->figures ? &trial->figures[trial->run_count] : NULL;
    enum reading reading = figure ? metric_find(metric, files->output, figure) : READ_FIGURE;
    if (reading == READ_NOTHING)
        reading = metric_find(metric, files->errors, figure);
    if (reading != READ_FIGURE)
        note_failure(runner, trial, memory_copy_string(metric_fault(reading)));
    else
        trial->seconds[trial->run_count++] = seconds;
}

static char *kept_path(const struct runner *runner, const struct trial *trial, const char *ending)
{
    return text_format("%s/%d.%d.%s", runner->sweep->kept_folder, trial->number + 1,
                       runner->round + 1, ending);
}

static int open_kept(const struct runner *runner, const struct trial *trial, const char *ending)
{
    char *path = kept_path(runner, trial, ending);
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    free(path);
    return fd;
}

static int open_files(const struct runner *runner, const struct trial *trial,
                      struct run_files *files)
{
    if (runner->sweep->kept_folder && runner->round >= 0)
        *files =
            (struct run_files){open_kept(runner, trial, "out"), open_kept(runner, trial, "err"),
                               kept_path(runner, trial, "json")};
    else
        *files = (struct run_files){trial->figures ? memfd_create("output", MFD_CLOEXEC)
                                                   : open("/dev/null", O_WRONLY | O_CLOEXEC),
                                    memfd_create("errors", MFD_CLOEXEC), NULL};
    if (files->output < 0 || files->errors < 0)
        return fail(MPI_ERR_OTHER, "cannot make a file for a run's output: %s%s", strerror(errno),
                    error_remedy(errno));
    return MPI_SUCCESS;
}

static int run_once(const struct runner *runner, struct trial *trial)
{
    struct run_files files;
    pid_t pid;
    int error = open_files(runner, trial, &files);
    int64_t began = clock_now();
    if (!error)
        error = start(runner, trial, &files, &pid);
    int status = error ? 0 : await(runner, pid);
    if (!error && !runner->sweep->stop_signal && runner->round >= 0) {
        if (status)
            note_failure(runner, trial, describe_failure(status, files.errors));
        else
            note_run(runner, trial, &files, (double)(clock_now() - began) / SECOND);
    }
    if (files.output >= 0)
        close(files.output);
    if (files.errors >= 0)
        close(files.errors);
    free(files.profile);
    return error;
}

/* Each round starts one trial later, so that none is always first. */
static int run_round(struct runner *runner)
{
    struct sweep *sweep = runner->sweep;
    runner->done_in_round = 0;
    for (int i = 0; i < sweep->trial_count && !sweep->stop_signal; i++) {
        struct trial *trial = &sweep->trials[(i + max64(0, runner->round)) % sweep->trial_count];
        if (trial->is_dropped)
            continue;
        show_progress(runner, trial);
        TRY(run_once(runner, trial));
        runner->done++;
        runner->done_in_round++;
    }
    if (sweep->is_automatic && !sweep->stop_signal && runner->round >= 0 &&
        runner->round + 1 < sweep->rounds)
        sweep_drop_losers(sweep);
    return MPI_SUCCESS;
}

/* The list tells which trial has which number. */
static int make_kept_folder(const struct sweep *sweep)
{
    if (mkdir(sweep->kept_folder, 0777) != 0 && errno != EEXIST)
        return fail(MPI_ERR_ARG, "--keep: cannot make the folder '%.200s': %s", sweep->kept_folder,
                    strerror(errno));
    char *path = text_format("%s/commands.txt", sweep->kept_folder);
    FILE *out;
    int error = output_open(path, &out);
    for (int i = 0; i < sweep->trial_count && !error; i++) {
        char *line = sweep_command_line(sweep, &sweep->trials[i]);
        fprintf(out, "%d: %s\n", i + 1, line);
        free(line);
    }
    if (!error)
        error = output_close(path, out);
    free(path);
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
    int error = sweep->kept_folder ? make_kept_folder(sweep) : MPI_SUCCESS;
    for (runner.round = -sweep->warm_up_rounds;
         runner.round < sweep->rounds && !error && !sweep->stop_signal; runner.round++)
        error = run_round(&runner);
    clear_progress(&runner);
    return error;
}

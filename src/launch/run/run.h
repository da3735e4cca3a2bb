/* A running job, and the processes that run it.
 *
 *     front process          mpiexec as the user started it: passes signals on, returns the status
 *      |- witness            sleeps, and shows which signals were for the whole process group
 *      `- supervisor         reaps ranks, decides when and why the job ends
 *          |- spawn thread   starts up to 128 ranks and relays their output
 *          |   |- rank
 *          |   `- rank
 *          `- spawn thread ...
 *
 * Front process and supervisor each adopt orphans, and kill all their descendants if the other
 * dies. So nothing outlives a SIGKILL, whatever wrappers, process groups and sessions lie between.
 * Only a job that has succeeded leaves anything running: see leftovers.h.
 *
 * Ranks stay in the front process's process group, where they read the terminal and get its signals
 * just as a plain program does. Only spawn threads write their output, so a slow reader never
 * delays the supervisor. */
#ifndef HEARTH_LAUNCH_RUN_RUN_H
#define HEARTH_LAUNCH_RUN_RUN_H

#include "launch/options/options.h"
#include "launch/place/plan.h"
#include "launch/run/inspect.h"
#include "launch/status.h"
#include "shm/door.h"
#include "shm/job.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

/* A program of the command line, ready to be started. */
struct run_command {
    const struct program *program;
    char *path;
    struct strings environment; /* without what differs from rank to rank */
    struct strings owned;       /* the variables that were made for it */
};

/* The process that the launcher starts for a rank. It may be a wrapper around the MPI program. */
struct rank_process {
    const struct run_command *command;
    _Atomic pid_t pid; /* the kernel sets it before the process runs */
    /* Why it did not start. The supervisor reads these after its exit or run.unstarted_rank. */
    const char *failed_step;
    int failed_errno;
    struct file_id
        outputs[2]; /* its stdout and stderr; run.spawn threads_starting publishes them */
    /* The supervisor's. A rank may go on after this process has exited: see leftovers.h. */
    bool has_exited, has_heir, has_ended;
    int wait_status;
    int64_t exited_at;
    int64_t lost_since; /* when the program behind the wrapper was first missed, or 0 */
};

struct launch_run {
    const struct options *options;
    const struct plan *plan;
    struct job *job;    /* the latest: see turns.h */
    char *job_variable; /* the value of HEARTH_JOB, which names the first */
    int size;
    struct run_command *commands;
    struct rank_process *ranks;
    int64_t began;
    int64_t checkpoint_time; /* for ranks that catch a signal which ends the job */
    pid_t front, supervisor;
    bool has_foreign_pids; /* some rank is in another pid namespace */

    /* The launcher changes these for itself, and ranks get them back. */
    sigset_t signal_mask;
    struct rlimit file_limit;
    bool has_raised_file_limit;

    /* From the spawn threads to the supervisor. */
    _Atomic int spawn_threads_starting, spawn_threads_relaying;
    _Atomic int unstarted_rank; /* NO_RANK unless one could not be given a process */
    /* From the supervisor to the spawn threads. */
    _Atomic bool is_ending;   /* start no more ranks */
    _Atomic bool is_deserted; /* none that holds the output is left, so wait for no more output */
};

/* Runs the job to its end, and returns the launcher's exit status. */
int run_job(const struct options *options, const struct plan *plan);

/* The supervisor waits for signals alone. This one only makes it look around. */
#define SIGNAL_WAKE SIGRTMIN
/* From the front process. Its value is a signal that the user sent, plus the flags, plus the
 * witness's pid times RELAY_WITNESS. */
#define SIGNAL_RELAY (SIGRTMIN + 1)
enum {
    RELAY_FROM_TERMINAL = 128, /* which has sent it to the ranks too */
    RELAY_IS_REPEAT = 256,     /* the user has asked to stop before */
    RELAY_WITNESS = 512,
};

static inline bool signal_ends_job(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

static inline void run_wake_supervisor(const struct launch_run *run)
{
    kill(run->supervisor, SIGNAL_WAKE);
}

static inline struct rank_record *run_record(const struct launch_run *run, int rank)
{
    return &run->job->header->ranks[rank];
}

static inline enum rank_state run_state(const struct launch_run *run, int rank)
{
    /* Pairs with the rank's release store, which follows its pid and abort code. */
    return atomic_load_explicit(&run_record(run, rank)->state, memory_order_acquire);
}

static inline bool run_is_in_limbo(const struct launch_run *run, int rank)
{
    return run->ranks[rank].has_exited && !run->ranks[rank].has_ended;
}

#endif

#include "launch/run/exit_reason.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/signal_name.h"
#include "launch/abi.h"
#include "launch/run/descendants.h"
#include "launch/run/out_of_memory.h"
#include "launch/run/suspects.h"
#include "launch/run/turns.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* For a wrapper to pass on the status of a program that has died. */
enum { WRAPPER_TIME = 200 * MILLISECOND };

static void add_sentence(struct exit_reason *reason, const char *format, va_list arguments)
{
    char sentence[2 * KIB], *earlier = reason->text;
    vsnprintf(sentence, sizeof sentence, format, arguments);
    text_make_printable(sentence);
    reason->text =
        text_format("%s%s: %s\n", earlier ? earlier : "", program_invocation_short_name, sentence);
    free(earlier);
}

void exit_reason_give(struct exit_reason *reason, bool ends_job, int status, const char *format,
                      ...)
{
    if (reason->ends_job || (reason->status && !ends_job))
        return;
    reason->ends_job = ends_job;
    if (!reason->status)
        reason->status = status;
    va_list arguments;
    va_start(arguments, format);
    add_sentence(reason, format, arguments);
    va_end(arguments);
}

void exit_reason_note(struct exit_reason *reason, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_sentence(reason, format, arguments);
    va_end(arguments);
}

void exit_reason_add_lines(struct exit_reason *reason, const char *lines)
{
    char *earlier = reason->text;
    reason->text = text_format("%s%s", earlier ? earlier : "", lines);
    free(earlier);
}

static const char *name_of(const struct launch_run *run, int rank)
{
    return run->ranks[rank].command->program->arguments.items[0];
}

static const char *remedy_for(int failure)
{
    switch (failure) {
    case EMFILE:
        return "; use fewer ranks, or raise `ulimit -n`";
    case ENOENT:
        return "; check that the interpreter in its #! line exists, and that the line has no CR";
    case EPERM:
        return "; a container may need CAP_SYS_NICE";
    default:
        return error_remedy(failure);
    }
}

void exit_reason_on_failed_start(struct exit_reason *reason, struct launch_run *run, int rank)
{
    const struct rank_process *process = &run->ranks[rank];
    exit_reason_give(
        reason, true, process->failed_errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN,
        "rank %d (%.200s) did not start: cannot %s: %s%s", rank, name_of(run, rank),
        process->failed_step, strerror(process->failed_errno), remedy_for(process->failed_errno));
}

static void give_for_abort(struct exit_reason *reason, const struct launch_run *run, int rank)
{
    int code = run_record(run, rank)->abort_code, status = (uint8_t)code;
    exit_reason_give(reason, true, code && !status ? STATUS_FAILED : status,
                     "rank %d (%.200s) aborted the job with code %d, by MPI_Abort or a fatal error",
                     rank, name_of(run, rank), code);
}

static const char *memory_note(void)
{
    return out_of_memory_has_struck()
               ? "; the machine or the cgroup ran out of memory, and the kernel's out-of-memory "
                 "killer struck: use fewer ranks or a smaller problem"
               : "";
}

void exit_reason_on_exit(struct exit_reason *reason, struct launch_run *run, int rank,
                         int wait_status)
{
    enum rank_state state = run_state(run, rank);
    /* After MPI_Finalize nobody waits for the rank, so the others may finish their work. */
    bool ends_job = state != RANK_FINALIZED;
    const char *when = state == RANK_FINALIZED ? " after MPI_Finalize" : "";
    int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    int status = signal ? STATUS_SIGNALLED + signal : WEXITSTATUS(wait_status);
    const char *note =
        status == STATUS_SIGNALLED + SIGKILL && !reason->ends_job ? memory_note() : "";
    char suspects[SUSPECTS_BYTES];
    if (!*note) {
        suspects_describe(status, state != RANK_LAUNCHED, suspects);
        note = suspects;
    }
    if (run->ranks[rank].failed_step)
        exit_reason_on_failed_start(reason, run, rank);
    else if (state == RANK_ABORTED || run_record(run, rank)->abort_code)
        give_for_abort(reason, run, rank);
    else if (signal)
        exit_reason_give(reason, ends_job, status,
                         "rank %d (%.200s) was killed by signal %d (SIG%s, %s)%s%s%s", rank,
                         name_of(run, rank), signal, signal_abbreviation(signal), strsignal(signal),
                         when, WCOREDUMP(wait_status) ? ", and dumped core" : "", note);
    else if (state == RANK_RUNNING)
        exit_reason_give(reason, true, status ? status : STATUS_FAILED,
                         "rank %d (%.200s) exited with status %d without calling MPI_Finalize%s",
                         rank, name_of(run, rank), status, note);
    else if (status)
        exit_reason_give(reason, ends_job, status, "rank %d (%.200s) exited with status %d%s%s",
                         rank, name_of(run, rank), status, when, note);
}

/* Looks ever more rarely, since a job that does not use MPI would be searched for ever. */
void exit_reason_check_foreign_mpi(struct exit_reason *reason, struct launch_run *run)
{
    static int64_t next_look;
    int64_t now = clock_now();
    pid_t pid = atomic_load_explicit(&run->ranks[0].pid, memory_order_relaxed);
    if (run->size == 1 || now < next_look || pid <= 0 || run->ranks[0].has_exited ||
        run_state(run, 0) != RANK_LAUNCHED)
        return;
    next_look = now + min64((now - run->began) / 4, 2 * (int64_t)SECOND);
    int error = abi_check_process(pid, run->ranks[0].command->environment.items);
    if (error)
        exit_reason_give(reason, true, STATUS_FAILED, "%s", error_detail(error));
}

void exit_reason_check_absentees(struct exit_reason *reason, struct launch_run *run)
{
    int absent = NO_RANK, present = NO_RANK;
    for (int rank = run->size; rank-- > 0;)
        if (run_state(run, rank) != RANK_LAUNCHED)
            present = rank;
        else if (run->ranks[rank].has_ended)
            absent = rank;
    if (absent != NO_RANK && present != NO_RANK)
        exit_reason_give(
            reason, true, STATUS_FAILED,
            "rank %d (%.200s) exited without calling MPI_Init, which rank %d has called; "
            "%s",
            absent, name_of(run, absent), present,
            run->job == turns_first()->job
                ? "either all ranks of a job use MPI, or none does"
                : "all ranks must run equally many MPI programs, so unset HEARTH_JOB for "
                  "one that runs alone");
}

/* If not, the pid in a rank's record may be one from inside a container, which means nothing here.
 */
static bool all_share_pid_namespace(void)
{
    struct stat own, other;
    int count;
    pid_t *pids = descendants_list(&count);
    bool all_share = stat("/proc/self/ns/pid", &own) == 0;
    for (int i = 0; i < count && all_share; i++) {
        char path[32];
        snprintf(path, sizeof path, "/proc/%d/ns/pid", pids[i]);
        all_share = stat(path, &other) == 0 ? other.st_ino == own.st_ino : errno == ENOENT;
    }
    free(pids);
    return all_share;
}

/* Whether the MPI program has gone in mid-run, while the wrapper that started it lives on. */
static bool has_lost_program(const struct launch_run *run, int rank)
{
    if (run->ranks[rank].has_ended || run_state(run, rank) != RANK_RUNNING)
        return false;
    pid_t pid = atomic_load_explicit(&run_record(run, rank)->pid, memory_order_relaxed);
    return pid != atomic_load_explicit(&run->ranks[rank].pid, memory_order_relaxed) &&
           kill(pid, 0) != 0 && errno == ESRCH && run_state(run, rank) == RANK_RUNNING;
}

void exit_reason_check_wrapped_ranks(struct exit_reason *reason, struct launch_run *run)
{
    for (int rank = 0; rank < run->size && !reason->ends_job; rank++) {
        struct rank_process *process = &run->ranks[rank];
        if (run_state(run, rank) == RANK_ABORTED) {
            give_for_abort(reason, run, rank);
        } else if (run->has_foreign_pids || !has_lost_program(run, rank)) {
            process->lost_since = 0;
        } else if (!process->lost_since) {
            process->lost_since = clock_now();
        } else if (clock_now() - process->lost_since >= WRAPPER_TIME) {
            run->has_foreign_pids = !all_share_pid_namespace();
            if (!run->has_foreign_pids)
                exit_reason_give(reason, true, STATUS_FAILED,
                                 "rank %d's program, which %.200s started, died or exited without "
                                 "calling MPI_Finalize%s",
                                 rank, name_of(run, rank), memory_note());
        }
    }
}

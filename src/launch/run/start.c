/* The child borrows the launcher's memory until it runs the program, as after vfork, so no page
 * table is copied. It may make system calls and little else. posix_spawn does the same, but cannot
 * bind a process or tie its life to its parent's. */
#include "launch/run/start.h"

#include "base/memory.h"
#include "launch/run/command.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>

enum { STACK_BYTES = 64 * KIB };

struct birth {
    const struct launch_run *run;
    int rank;
    const int *streams;
    char **environment;
};

/* Returns the step that failed. */
static const char *take_place(const struct plan *plan, int rank)
{
    if (plan->machine.is_simulated)
        return NULL;
    if (plan->cpus && sched_setaffinity(0, sizeof *plan->cpus, (cpu_set_t *)&plan->cpus[rank]) != 0)
        return "bind it to its CPUs";
    /* With one node every policy is the same, and a container's refusal does not matter. */
    if (plan->memory && plan->memory[rank].mode != MEMORY_DEFAULT &&
        memory_policy_adopt(&plan->memory[rank]) != 0 && plan->machine.node_count > 1)
        return "set its memory policy";
    return NULL;
}

/* Returns only on failure, with the step that failed. */
static const char *become_rank(const struct birth *birth)
{
    const struct launch_run *run = birth->run;
    const struct run_command *command = run->ranks[birth->rank].command;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != run->supervisor)
        return "find the launcher";
    for (int fd = 0; fd < 3; fd++)
        if (birth->streams[fd] >= 0 && dup2(birth->streams[fd], fd) < 0)
            return "connect its input and output";
    if (command->program->directory && chdir(command->program->directory) != 0)
        return "enter its folder";
    const char *failed_step = take_place(run->plan, birth->rank);
    if (failed_step)
        return failed_step;
    if (run->has_raised_file_limit)
        setrlimit(RLIMIT_NOFILE, &run->file_limit);
    sigprocmask(SIG_SETMASK, &run->signal_mask, NULL);
    execvpe(command->path, command->program->arguments.items, birth->environment);
    return "run the program";
}

static int child_main(void *argument)
{
    const struct birth *birth = argument;
    struct rank_process *process = &birth->run->ranks[birth->rank];
    process->failed_step = become_rank(birth);
    process->failed_errno = errno;
    return process->failed_errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

bool start_rank(struct launch_run *run, int rank, const int streams[3])
{
    struct rank_process *process = &run->ranks[rank];
    struct birth birth = {run, rank, streams, command_environment(run, rank)};
    /* For a script with no #! line, execvpe copies the arguments to the stack. */
    size_t stack_bytes =
        round_up(STACK_BYTES + process->command->program->arguments.count * sizeof(char *), 16);
    char *stack = memory_new(stack_bytes);
    pid_t pid =
        clone(child_main, stack + stack_bytes,
              CLONE_VM | CLONE_VFORK | CLONE_PARENT_SETTID | SIGCHLD, &birth, &process->pid);
    int failure = errno;
    free(stack);
    free(birth.environment);
    errno = failure;
    return pid > 0;
}

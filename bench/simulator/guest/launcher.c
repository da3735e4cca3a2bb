/* mpiexec runs as it is, up to where it would start processes. The linker's --wrap leads here. */
#include "guest/start.h"

#include "base/error.h"
#include "launch/run/command.h"
#include "launch/run/run.h"

#include <sched.h>

int __wrap_machine_fetch(struct machine *machine);
int __wrap_front_run(struct launch_run *run);

static const struct launch_run *running;

/* Only a static mpiexec needs another program to ask hwloc. */
int __wrap_machine_fetch(struct machine *machine)
{
    return machine_read(machine);
}

static bool is_inside_mpi(int rank)
{
    uint32_t state = atomic_load_explicit(&run_record(running, rank)->state, memory_order_relaxed);
    return state == RANK_RUNNING || state == RANK_ABORTED;
}

static void warn_of_idle_options(const struct options *options)
{
    if (options->timeout > 0 || options->tag_style != TAG_NONE || options->output_files[0] ||
        options->output_files[1] || options->profiles.count || options->stdin_rank != 0 ||
        options->programs->directory)
        warn("options for time limits, input, output, folders and profiles have no effect here");
}

int __wrap_front_run(struct launch_run *run)
{
    if (run->options->program_count > 1)
        return status_after_error(
            fail(MPI_ERR_ARG, "a simulated job has one program; leave out the colon"));
    warn_of_idle_options(run->options);
    for (int rank = 0; rank < run->size; rank++) {
        sched_setaffinity(0, sizeof(struct id_set), (const cpu_set_t *)plan_cpus(run->plan, rank));
        if (run->plan->memory)
            memory_policy_adopt(&run->plan->memory[rank]);
        simulator_start_rank(run->options->programs->arguments.items,
                             command_environment(run, rank));
    }
    running = run;
    return simulator_run_ranks(is_inside_mpi);
}

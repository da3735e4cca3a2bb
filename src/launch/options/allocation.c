/* What Slurm, PBS and Grid Engine tell a job's script. */
#include "launch/options/environment.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/text_file.h"

#include <stdlib.h>
#include <string.h>

struct grant {
    const char *scheduler;
    int machines;
    struct allocation allocation;
};

/* The number that the variable starts with, as in "4(x2)"; or 0. */
static int number_in(const char *name)
{
    const char *value = getenv(name);
    return value ? (int)min64(max64(0, strtol(value, NULL, 10)), MAX_RANKS) : 0;
}

static int first_number_in(const char *name, const char *other_name)
{
    return number_in(name) ? number_in(name) : number_in(other_name);
}

static struct grant read_slurm(void)
{
    return (struct grant){"Slurm",
                          first_number_in("SLURM_JOB_NUM_NODES", "SLURM_NNODES"),
                          {first_number_in("SLURM_NTASKS", "SLURM_TASKS_PER_NODE"),
                           (int)min64(number_in("SLURM_CPUS_PER_TASK"), MAX_IDS)}};
}

struct node_file {
    char *previous;
    int lines, machines;
};

/* A line for each task, with those of one machine together. */
static int count_node(void *context, char *line)
{
    struct node_file *file = context;
    file->lines++;
    file->machines += !file->previous || strcmp(file->previous, line) != 0;
    free(file->previous);
    file->previous = memory_copy_string(line);
    return MPI_SUCCESS;
}

static struct grant read_pbs(struct options *options, const char *path)
{
    struct node_file file = {0};
    int error = text_file_read("PBS node file", path, count_node, &file);
    free(file.previous);
    if (error)
        options_warn(options, text_format("ignoring PBS_NODEFILE: %s", error_detail(error)));
    int tasks = (int)min64(file.lines, MAX_RANKS);
    return (struct grant){"PBS", file.machines, {tasks, tasks ? number_in("NCPUS") / tasks : 0}};
}

struct allocation allocation_read(struct options *options)
{
    struct grant grant = {0};
    const char *node_file = getenv("PBS_NODEFILE");
    if (getenv("SLURM_JOB_ID") || getenv("SLURM_JOBID"))
        grant = read_slurm();
    else if (node_file && *node_file)
        grant = read_pbs(options, node_file);
    else if (getenv("PE_HOSTFILE"))
        grant = (struct grant){"Grid Engine", number_in("NHOSTS"), {number_in("NSLOTS"), 0}};
    if (grant.machines <= 1)
        return grant.allocation;
    options_warn(options,
                 text_format("%s has granted %d machines, but Hearth runs on this one alone; ask "
                             "for one, or see docs/clusters.md",
                             grant.scheduler, grant.machines));
    return (struct allocation){0};
}

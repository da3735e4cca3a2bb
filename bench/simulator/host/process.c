#include "host/process.h"

#include "guest/simulator.h"
#include "host/loader.h"
#include "host/report.h"
#include "host/scheduler.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STACK_BYTES = 8 << 20 };

struct fabric fabric;
struct process *current, *ranks[MOST_RANKS];
int rank_count;

struct exit_handler {
    void (*function)(void *), *argument;
    struct exit_handler *next;
};

static struct image program;
static const char *program_name;
static int job_status, running_ranks;
static bool (*awaits_finalize)(int rank);

EXPORTED __typeof__(simulator_start_rank) simulator_start_rank;
EXPORTED __typeof__(simulator_run_ranks) simulator_run_ranks;

void give_up(int status, const char *format, ...)
{
    fflush(NULL);
    va_list arguments;
    va_start(arguments, format);
    fputs("simulate: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(status);
}

static struct process *create_process(int rank)
{
    struct process *process = zeroed(1, sizeof *process);
    process->rank = rank;
    process->place = -1;
    process->core.fabric = &fabric;
    process->core.cycle = fabric.hardware.cycle;
    memory_open(&process->space, rank);
    return process;
}

static int count_of(char **strings)
{
    int count = 0;
    while (strings[count])
        count++;
    return count;
}

static _Noreturn void run_rank(void)
{
    simulator_report(false);
    image_construct(&program, current->image);
    simulator_report(true);
    int status =
        image_run(&program, current->image, count_of(current->arguments), current->arguments);
    process_exit(status, true);
}

/* Output is buffered by rank, so that lines stay whole. */
static FILE *open_stream(int fd, const char *mode)
{
    FILE *stream = fd < 0 ? NULL : fdopen(fd, mode);
    if (!stream)
        give_up(1, "cannot open a rank's input and output; raise `ulimit -n`");
    setvbuf(stream, NULL, _IOLBF, 0);
    return stream;
}

void simulator_start_rank(char **arguments, char **environment)
{
    if (rank_count == MOST_RANKS)
        give_up(2, "the simulator runs at most %d ranks; give a smaller -n", MOST_RANKS);
    struct process *process = ranks[rank_count] = create_process(rank_count);
    process->affinity = current->affinity;
    process->space.policy = current->space.policy;
    process->arguments = zeroed(count_of(arguments) + 1, sizeof *arguments);
    for (int i = 0; arguments[i]; i++)
        process->arguments[i] = strdup(i ? arguments[i] : program_name);
    process->variables = (struct libc_variables){
        .option_index = 1,
        .environment = environment,
        .input = rank_count ? open_stream(open("/dev/null", O_RDONLY), "r") : stdin,
        .output = open_stream(dup(STDOUT_FILENO), "w")};
    process->image = image_load(&program, &process->space);
    char *stack = memory_map_private(&process->space, STACK_BYTES);
    scheduler_add(process, stack + STACK_BYTES, run_rank);
    process->cache = &fabric.cores[process->cpu / fabric.hardware.threads_per_core].cache;
    rank_count++;
}

int simulator_run_ranks(bool (*is_inside_mpi)(int rank))
{
    awaits_finalize = is_inside_mpi;
    running_ranks = rank_count;
    scheduler_run();
    report_write();
    return job_status;
}

int process_run_job(const char *program_path, char **arguments)
{
    struct image launcher;
    image_open(&launcher, arguments[0]);
    image_open(&program, program_path);
    program_name = basename(program_path);
    current = create_process(LAUNCHER);
    for (int cpu = 0; cpu < hardware_cpus(&fabric.hardware); cpu++)
        CPU_SET(cpu, &current->affinity);
    current->image = image_load(&launcher, &current->space);
    image_construct(&launcher, current->image);
    return image_run(&launcher, current->image, count_of(arguments), arguments);
}

void process_at_exit(void (*handler)(void *), void *argument)
{
    struct exit_handler *added = zeroed(1, sizeof *added);
    *added = (struct exit_handler){handler, argument, current->exit_handlers};
    current->exit_handlers = added;
}

static void run_exit_handlers(void)
{
    for (struct exit_handler *handler; (handler = current->exit_handlers); free(handler)) {
        current->exit_handlers = handler->next;
        handler->function(handler->argument);
    }
}

void process_exit(int status, bool runs_handlers)
{
    if (current->rank == LAUNCHER)
        exit(status);
    if (runs_handlers)
        run_exit_handlers();
    fflush(NULL);
    core_finish_all(&current->core);
    schedule(0);
    current->has_ended = true;
    status %= 256;
    if (awaits_finalize(current->rank)) {
        fprintf(stderr, "simulate: rank %d ended with status %d, and without MPI_Finalize\n",
                current->rank, status);
        job_status = status ? status : 1;
        scheduler_stop();
    }
    job_status = job_status ? job_status : status;
    if (--running_ranks == 0)
        scheduler_stop();
    scheduler_leave();
}

/* The machine with no MPI in the way: two pinned processes that write and check their data in
 * shared memory, and copy nothing.
 *
 * usage: floor CPU CPU SECONDS WORKLOAD:BYTES:0...   times pingpong, stream or barrier
 *        floor COUNT                                 starts COUNT programs that do nothing */
#include "common/data.h"
#include "common/sampling.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LINE = 128 };

/* A small message shares a cache line with its counter. */
struct slot {
    atomic_long count;
    char data[];
};

static struct shared {
    struct bounce_lines lines;
    struct {
        _Alignas(LINE) atomic_long count;
    } arrived[2];
    double seconds;
} * shared;

static int me;
static size_t bytes, slot_bytes;
static char *slots;
static long meetings, rounds_done;
static void (*step)(long round);

static void require(bool condition, const char *complaint)
{
    if (condition)
        return;
    fprintf(stderr, "floor: %s\n", complaint);
    exit(1);
}

static void meet(void)
{
    atomic_store_explicit(&shared->arrived[me].count, ++meetings, memory_order_release);
    await_count(&shared->arrived[!me].count, meetings);
}

static void transfer(int index, int sender, long round)
{
    struct slot *slot = (struct slot *)(slots + index * slot_bytes);
    if (me == sender) {
        data_write(slot->data, bytes, stamp_of(round, index));
        atomic_store_explicit(&slot->count, round, memory_order_release);
    } else {
        await_count(&slot->count, round);
        require(data_is(slot->data, bytes, stamp_of(round, index)), "wrong data arrived");
    }
}

static void pingpong(long round)
{
    transfer(0, 0, round);
    transfer(1, 1, round);
}

static void stream(long round)
{
    for (int i = 0, count = messages_in_flight(bytes); i < count; i++)
        transfer(i, 0, round);
    meet();
}

static void barrier(long round)
{
    (void)round;
    meet();
}

static double time_rounds(long rounds)
{
    meet();
    double start = seconds_now();
    for (long i = 0; i < rounds; i++)
        step(++rounds_done);
    if (me == 0)
        shared->seconds = seconds_now() - start;
    meet();
    return shared->seconds;
}

/* Chooses the step, and returns its operations per round. Each has a slot of its own. */
static int choose(const struct request *request)
{
    bytes = request->bytes;
    slot_bytes = (sizeof(struct slot) + bytes + LINE - 1) / LINE * LINE;
    if (strcmp(request->workload, "pingpong") == 0) {
        step = pingpong;
        return 2;
    }
    if (strcmp(request->workload, "stream") == 0) {
        step = stream;
        return messages_in_flight(bytes);
    }
    require(strcmp(request->workload, "barrier") == 0, "WORKLOAD is pingpong, stream or barrier");
    step = barrier;
    return 1;
}

static void *map_shared(size_t length)
{
    void *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "out of memory");
    return memory;
}

static void await_children(void)
{
    for (int status; wait(&status) > 0;)
        require(status == 0, "a process failed");
}

static void take_side(const char *cpu, double seconds, const struct request *request, int count)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(atoi(cpu), &set);
    require(sched_setaffinity(0, sizeof set, &set) == 0, "that CPU is not available");
    sample_case(&(struct sampler){me, seconds, &shared->lines, time_rounds}, request, count);
    exit(0);
}

/* The parent only watches, so that one side's failure ends the other. */
static void run_case(char **cpus, double seconds, const char *text)
{
    struct request request;
    require(request_parse(text, &request), "a case is WORKLOAD:BYTES:0, of at most 1 GiB");
    int count = choose(&request);
    shared = map_shared(sizeof *shared);
    slots = map_shared(count * slot_bytes);
    for (me = 0; me < 2; me++) {
        pid_t child = fork();
        require(child >= 0, "cannot start a process");
        if (child == 0)
            take_side(cpus[me], seconds, &request, count);
    }
    await_children();
    munmap(slots, count * slot_bytes);
    munmap(shared, sizeof *shared);
}

static void start_programs(int count)
{
    for (int i = 0; i < count; i++) {
        pid_t child;
        char *arguments[] = {"floor", "0", NULL};
        require(posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ) == 0,
                "cannot start a process");
    }
    await_children();
}

int main(int argc, char **argv)
{
    require(argc == 2 || (argc > 4 && atof(argv[3]) > 0),
            "usage: floor CPU CPU SECONDS WORKLOAD:BYTES:0..., or floor COUNT");
    if (argc == 2)
        start_programs(atoi(argv[1]));
    for (int i = 4; i < argc; i++)
        run_case(argv + 1, atof(argv[3]), argv[i]);
    return 0;
}

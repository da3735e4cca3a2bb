/* Times workloads on any MPI. bench/run.py builds and launches it.
 *
 * usage: mpiexec -n N workloads [SECONDS FILE WORKLOAD:BYTES:THREADS...]
 *
 * SECONDS is the length of a sample. FILE is a page of zeros through which ranks 0 and 1 measure
 * the distance of their cores, or "-" if ranks share cores. THREADS above 0 asks for
 * MPI_THREAD_MULTIPLE. Without arguments, it only starts and ends. */
#include "../common/sampling.h"
#include "workload.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FIRST_CASE = 3 };

int rank, ranks, left, right, bytes, threads;
char *out, *in;

static const struct workload *running;
static long rounds_done;

void give_up(const char *complaint)
{
    fprintf(stderr, "workloads: rank %d: %s\n", rank, complaint);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

void *allocate(size_t length)
{
    void *memory = calloc(length + 1, 1);
    require(memory, "out of memory");
    return memory;
}

void make_buffers(int messages)
{
    out = allocate((size_t)messages * bytes);
    in = allocate((size_t)messages * bytes);
}

int prepare_single(void)
{
    make_buffers(1);
    return 1;
}

int square_edge(void)
{
    size_t edge = 0;
    while ((edge + 1) * (edge + 1) * sizeof(uint64_t) <= (size_t)bytes)
        edge++;
    return (int)edge;
}

static const struct workload *find_workload(const char *name)
{
    const struct workload *lists[] = {message_workloads, collective_workloads, window_workloads,
                                      overlap_workloads, thread_workloads,     stencil_workloads,
                                      dynamic_workloads, datatype_workloads,   fresh_workloads,
                                      relative_workloads};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        for (const struct workload *workload = lists[i]; workload->name; workload++)
            if (strcmp(workload->name, name) == 0)
                return workload;
    give_up("no such workload; bench/driver/cases.py lists them");
}

static double time_rounds(long rounds)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = seconds_now();
    if (running->steps)
        running->steps(rounds_done, rounds);
    else
        for (long i = 0; i < rounds; i++)
            running->step(rounds_done + i);
    double seconds = seconds_now() - start;
    rounds_done += rounds;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static void run_case(const struct sampler *sampler, const char *text)
{
    struct request request;
    require(request_parse(text, &request), "a case is WORKLOAD:BYTES:THREADS, of at most 1 GiB");
    bytes = (int)request.bytes;
    threads = request.threads;
    if (strcmp(request.workload, "memory") == 0) {
        double mebibytes = memory_per_rank();
        if (rank == 0)
            sample_print(&request, mebibytes, 0, 0);
    } else {
        running = find_workload(request.workload);
        rounds_done = 0;
        int operations = running->prepare();
        if (running->is_timed_once)
            sample_once(sampler, &request, operations);
        else
            sample_case(sampler, &request, operations);
        if (running->finish)
            running->finish();
    }
    free(out);
    free(in);
    out = in = NULL;
}

static struct bounce_lines *map_lines(const char *path)
{
    if (strcmp(path, "-") == 0 || ranks < 2)
        return NULL;
    int file = open(path, O_RDWR);
    require(file >= 0 && lseek(file, 0, SEEK_END) >= (off_t)sizeof(struct bounce_lines),
            "FILE must be a page of zeros, or -");
    void *lines =
        mmap(NULL, sizeof(struct bounce_lines), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    require(lines != MAP_FAILED, "FILE cannot be mapped");
    close(file);
    return lines;
}

static int thread_level(int argc, char **argv)
{
    struct request request;
    for (int i = FIRST_CASE; i < argc; i++)
        if (request_parse(argv[i], &request) && request.threads > 0)
            return MPI_THREAD_MULTIPLE;
    return MPI_THREAD_SINGLE;
}

int main(int argc, char **argv)
{
    int wanted = thread_level(argc, argv), provided;
    MPI_Init_thread(&argc, &argv, wanted, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    left = (rank + ranks - 1) % ranks;
    right = (rank + 1) % ranks;
    require(provided >= wanted, "this MPI lacks MPI_THREAD_MULTIPLE");
    if (argc > 1) {
        require(argc > FIRST_CASE && atof(argv[1]) > 0,
                "usage: workloads [SECONDS FILE WORKLOAD:BYTES:THREADS...]");
        struct sampler sampler = {rank, atof(argv[1]), map_lines(argv[2]), time_rounds};
        for (int i = FIRST_CASE; i < argc; i++)
            run_case(&sampler, argv[i]);
    } else if (rank == 0) {
        static char version[MPI_MAX_LIBRARY_VERSION_STRING];
        MPI_Get_library_version(version, &(int){0});
        printf("ranks %d version %.*s\n", ranks, (int)strcspn(version, ",\n"), version);
    }
    MPI_Finalize();
    return 0;
}

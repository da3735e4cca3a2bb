/* usage: sample CASE [ARGUMENT...]. programs.sh runs it in the simulator. */
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <simulator.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 1000 };

static int rank, size;

static int print_own_state(int argc, char **argv)
{
    static int calls;
    static volatile int letters;
    int seed = 0;
    for (int letter; (letter = getopt(argc, argv, "abs:")) != -1;) {
        seed = letter == 's' ? (int)strtol(optarg, NULL, 10) : seed;
        for (int i = 0; i < 10000; i++) /* long enough for another rank's turn */
            letters += letter;
    }
    srandom(seed + rank);
    seed48((unsigned short[]){1, 2, rank});
    printf("%d %ld, ", letters, lrand48());
    printf("rank %d of %d: %s", rank, size, getenv("WORD") ? getenv("WORD") : "none");
    MPI_Barrier(MPI_COMM_WORLD);
    printf(", %d call, %ld, %s\n", ++calls, random(), getenv("PMI_RANK"));
    return seed && rank == 1 ? 3 : 0;
}

static char *shared_zeros(void)
{
    MPI_Win window;
    char *base;
    MPI_Win_allocate_shared(rank ? 0 : 4096, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    MPI_Win_shared_query(window, 0, &(MPI_Aint){0}, &(int){0}, &base);
    if (rank == 0)
        memset(base, 0, 4096);
    MPI_Barrier(MPI_COMM_WORLD);
    return base;
}

static void write_flags(long distance)
{
    simulator_report(false);
    atomic_long *flag = (atomic_long *)(shared_zeros() + rank * distance);
    simulator_align();
    simulator_report(true);
    for (int step = 0; step < STEPS; step++) {
        atomic_store_explicit(flag, step, memory_order_release); /* the planted fault */
        simulator_compute(300e-9);
    }
    simulator_report(false);
}

static void hand_over(void)
{
    atomic_long *count = (atomic_long *)shared_zeros();
    atomic_fetch_add(count, 0);
    double start = simulator_align();
    for (long turn = rank; turn < STEPS; turn += 2)
        while (!atomic_compare_exchange_strong(count, &(long){turn}, turn + 1))
            continue;
    double seconds = simulator_align() - start;
    if (rank == 0)
        printf("%.0f\n", seconds / STEPS * 1e9);
}

static void compute(void)
{
    double start = simulator_align();
    simulator_compute(0.01);
    double seconds = simulator_align() - start;
    if (rank == 0)
        printf("%.0f\n", seconds * 1e3);
}

/* Prints the nanoseconds that barriers take beyond their last rank's delay. */
static void come_late(void)
{
    static const double delays[] = {20e-6, 1e-3, 8e-3};
    double seconds = 0;
    for (int i = 0; i < 100; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    for (size_t i = 0; i < sizeof delays / sizeof *delays; i++) {
        double start = simulator_align();
        simulator_compute(rank ? 0 : delays[i]);
        MPI_Barrier(MPI_COMM_WORLD);
        seconds += simulator_align() - start - delays[i];
    }
    if (rank == 0)
        printf("%.0f\n", seconds * 1e9);
}

/* Prints the most nanoseconds that a yielding rank took to see a store, whenever in its turn. */
static void await_news(void)
{
    atomic_int *flag = (atomic_int *)shared_zeros();
    double longest = 0;
    for (int step = 1; step <= 40; step++) {
        double start = simulator_align(), delay = 200e-6 + step * 310e-9;
        if (rank == 0) {
            simulator_compute(delay);
            atomic_store(flag, step);
        }
        while (atomic_load(flag) != step)
            sched_yield();
        double seconds = simulator_align() - start - delay;
        longest = seconds > longest ? seconds : longest;
    }
    if (rank == 0)
        printf("%.0f\n", longest * 1e9);
}

static void *do_nothing(void *argument)
{
    return argument;
}

int main(int argc, char **argv)
{
    int status = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const char *name = argc > 1 ? argv[1] : "";
    if (strcmp(name, "own") == 0)
        status = print_own_state(argc - 1, argv + 1);
    else if (strcmp(name, "flags") == 0)
        write_flags(strtol(argv[2], NULL, 10));
    else if (strcmp(name, "handover") == 0)
        hand_over();
    else if (strcmp(name, "compute") == 0)
        compute();
    else if (strcmp(name, "late") == 0)
        come_late();
    else if (strcmp(name, "news") == 0)
        await_news();
    else if (strcmp(name, "thread") == 0)
        pthread_create(&(pthread_t){0}, NULL, do_nothing, NULL);
    else if (rank == 1 && strcmp(name, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    else if (rank == 1 && strcmp(name, "crash") == 0)
        abort();
    else
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return status;
}

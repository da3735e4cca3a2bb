/* What the library holds after every rank has sent to every other, for bench/scale.py.
 *
 * usage: all_pairs once|late|rounds|alltoallv|alltoall BYTES
 *
 * Prints the KiB per rank after the traffic and a second's rest. The program's own buffers are
 * unmapped by then. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MANY_ROUNDS = 12, MOST_DESCRIPTORS = 1024 };
/* A buffer is this much memory, mapped over and over: 512 ranks would otherwise need 50 GB for
 * 100 KB a pair. Every byte of every message is the same, so blocks may overlap. */
enum { REAL_BYTES = 2 << 20 };

static int rank, ranks, bytes;
static char *out, *in;

static void require(int holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "all_pairs: rank %d: %s\n", rank, what);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static size_t buffer_bytes(void)
{
    return ((size_t)ranks * bytes + REAL_BYTES - 1) / REAL_BYTES * REAL_BYTES;
}

static char *map_buffer(int value)
{
    int fd = memfd_create("buffer", 0);
    char *buffer = mmap(NULL, buffer_bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(fd >= 0 && ftruncate(fd, REAL_BYTES) == 0 && buffer != MAP_FAILED, "no memory");
    for (size_t at = 0; at < buffer_bytes(); at += REAL_BYTES)
        require(mmap(buffer + at, REAL_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd,
                     0) != MAP_FAILED,
                "no memory");
    close(fd);
    return memset(buffer, value, REAL_BYTES);
}

/* Within the first mapping, which spares the page faults of the others. */
static int block_of(int step)
{
    return step % (REAL_BYTES / bytes) * bytes;
}

static void post_receives(MPI_Request *requests)
{
    for (int step = 0; step < ranks; step++)
        MPI_Irecv(in + block_of(step), bytes, MPI_BYTE, (rank + step) % ranks, 0, MPI_COMM_WORLD,
                  &requests[step]);
}

static void exchange(int is_late)
{
    MPI_Request *requests = calloc(2 * (size_t)ranks, sizeof(MPI_Request));
    if (!is_late)
        post_receives(requests);
    for (int step = 0; step < ranks; step++)
        MPI_Isend(out + block_of(step), bytes, MPI_BYTE, (rank + step) % ranks, 0, MPI_COMM_WORLD,
                  &requests[ranks + step]);
    if (is_late) {
        for (int source = 0; source < ranks; source++)
            MPI_Probe(source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        post_receives(requests);
    }
    MPI_Waitall(2 * ranks, requests, MPI_STATUSES_IGNORE);
    free(requests);
}

static void all_to_all_v(void)
{
    int *counts = calloc(2 * (size_t)ranks, sizeof *counts), *places = counts + ranks;
    for (int other = 0; other < ranks; other++) {
        counts[other] = bytes;
        places[other] = block_of(other);
    }
    MPI_Alltoallv(out, counts, places, MPI_BYTE, in, counts, places, MPI_BYTE, MPI_COMM_WORLD);
    free(counts);
}

/* Fewer than `wanted` where that would move more than 8 GiB. */
static int rounds_of(int wanted, int least)
{
    long long affordable = (8LL << 30) / ranks / ranks / bytes;
    return affordable > wanted ? wanted : affordable < least ? least : (int)affordable;
}

static void make_traffic(const char *pattern)
{
    out = map_buffer(1);
    in = map_buffer(0);
    if (strcmp(pattern, "alltoall") == 0)
        for (int round = rounds_of(2, 1); round > 0; round--)
            MPI_Alltoall(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, MPI_COMM_WORLD);
    else if (strcmp(pattern, "alltoallv") == 0)
        for (int round = rounds_of(2, 1); round > 0; round--)
            all_to_all_v();
    else if (strcmp(pattern, "rounds") == 0)
        for (int round = rounds_of(MANY_ROUNDS, 2); round > 0; round--)
            exchange(0);
    else
        exchange(strcmp(pattern, "late") == 0);
    require(memcmp(in, out, block_of(ranks - 1) + bytes) == 0, "wrong data");
    munmap(out, buffer_bytes());
    munmap(in, buffer_bytes());
}

/* 0 if the kernel does not give it. */
static double number_in(const char *path, const char *label)
{
    FILE *file = fopen(path, "r");
    double found = 0;
    for (char line[256]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0)
            found = atof(line + strlen(label));
    require(file && fclose(file) == 0, "cannot read /proc/self");
    return found;
}

static double kibibytes_in_job_file(void)
{
    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++) {
        char path[32], target[64] = "";
        struct stat file;
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, "memfd:hearth") &&
            fstat(fd, &file) == 0)
            return (double)file.st_blocks / 2;
    }
    require(0, "the job's shared memory is not open");
    return 0;
}

/* Pss leaves out the shared pages that no rank maps just now, so the job's file is counted whole.
 */
static void report(void)
{
    double used[] = {number_in("/proc/self/smaps_rollup", "Pss:") -
                         number_in("/proc/self/smaps_rollup", "Pss_Shmem:"),
                     rank == 0 ? kibibytes_in_job_file() : 0,
                     number_in("/proc/self/status", "VmPTE:")};
    MPI_Allreduce(MPI_IN_PLACE, used, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("memory %.0f (private %.0f, shared %.0f, page tables %.0f)\n",
               (used[0] + used[1] + used[2]) / ranks, used[0] / ranks, used[1] / ranks,
               used[2] / ranks);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    bytes = argc == 3 ? atoi(argv[2]) : 0;
    require(bytes > 0 && bytes <= REAL_BYTES, "give a pattern, and up to 2 MiB a pair");
    MPI_Barrier(MPI_COMM_WORLD);
    make_traffic(argv[1]);
    MPI_Barrier(MPI_COMM_WORLD);
    sleep(1);
    report();
    return MPI_Finalize();
}

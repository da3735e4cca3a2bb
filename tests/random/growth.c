#include "growth.h"

#include "../mpi/heap_info.h"
#include "../mpi/trim_thread.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LEAST_WARM_UP_LAPS = 8, MOST_STRETCHES = 4 };
enum { LANES = 8, USUAL_FRAGMENT = 32 * KIB, LARGE_FRAGMENTS_BYTES = 3 * MIB };
enum { FILLING_WINDOW = 32, FILLING_ROUNDS = 3, FILLING_DEPTH = 2000 };

enum figure {
    HEAP,     /* bytes that a rank has allocated and not freed */
    RESIDENT, /* its private pages, which include any that bypass malloc */
    SHARED,   /* the pages of the job's shared memory, divided by the ranks */
    FIGURES
};

static const char *const names[FIGURES] = {"heap", "resident", "shared"};

/* What a stretch may add for each rank: the pools' peaks depend on timing, so that a late lap can
 * still set a record. These do not grow with the run, so a longer one finds a smaller leak. */
static const int64_t allowances[FIGURES] = {64 * KIB, MIB, 256 * KIB};

struct footprint {
    int64_t bytes[FIGURES];
};

static const struct label label = {0, "measuring memory"};

static int64_t resident_private_bytes(void)
{
    static const char field[] = "RssAnon:";
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, field, strlen(field)) == 0) {
            fclose(status);
            return strtoll(line + strlen(field), NULL, 10) * KIB;
        }
    wrong(label, "/proc/self/status has no %s", field);
}

/* The kernel's count of the blocks in the job's memfd owes nothing to the library's bookkeeping. */
static int64_t shared_bytes(void)
{
    static const char prefix[] = "/memfd:hearth";
    DIR *descriptors = opendir("/proc/self/fd");
    for (struct dirent *entry; descriptors && (entry = readdir(descriptors));) {
        char target[sizeof prefix] = "";
        struct stat file;
        if (readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target - 1) > 0 &&
            strcmp(target, prefix) == 0 &&
            fstatat(dirfd(descriptors), entry->d_name, &file, 0) == 0) {
            closedir(descriptors);
            return (int64_t)file.st_blocks * 512;
        }
    }
    wrong(label, "no descriptor leads to %s", prefix);
}

/* Below its share a rank keeps idle pages, and touches new ones as its blocks move about. Freeing
 * more than that share makes it give them all back, so that only what is still taken counts. */
static void have_idle_memory_trimmed(void)
{
    enum { OVER_A_SHARE = 24 * MIB, NAP_MICROSECONDS = 100000 };
    void *block;
    MPI_Alloc_mem(OVER_A_SHARE, MPI_INFO_NULL, &block);
    MPI_Free_mem(block);
    do
        usleep(NAP_MICROSECONDS);
    while (has_trim_thread());
}

static struct footprint measure(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    have_idle_memory_trimmed();
    MPI_Barrier(MPI_COMM_WORLD);
    malloc_trim(0);
    struct mallinfo2 heap = mallinfo2();
    struct footprint footprint = {{[HEAP] = (int64_t)(heap.uordblks + heap.hblkhd),
                                   [RESIDENT] = resident_private_bytes(),
                                   [SHARED] = shared_bytes() / world_size}};
    MPI_Barrier(MPI_COMM_WORLD);
    return footprint;
}

static struct footprint largest_of_ranks(struct footprint own)
{
    MPI_Allreduce(MPI_IN_PLACE, own.bytes, FIGURES, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    return own;
}

/* Returns a bit for each figure that grew by more than its allowance on some rank. */
static unsigned judge(int laps, struct footprint before, struct footprint after)
{
    struct footprint growth;
    for (enum figure figure = 0; figure < FIGURES; figure++)
        growth.bytes[figure] = after.bytes[figure] - before.bytes[figure];
    growth = largest_of_ranks(growth);
    after = largest_of_ranks(after);
    unsigned excessive = 0;
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        if (growth.bytes[figure] > allowances[figure])
            excessive |= 1U << figure;
        if (world_rank == 0)
            printf("laps %d %s %" PRId64 " grew %" PRId64 "\n", 2 * laps, names[figure],
                   after.bytes[figure], growth.bytes[figure]);
    }
    fflush(stdout);
    return excessive;
}

static void exchange_window(MPI_Comm comm, char *room, int bytes)
{
    MPI_Request requests[2 * FILLING_WINDOW];
    int next = (world_rank + 1) % world_size, previous = (world_rank + world_size - 1) % world_size;
    for (int i = 0; i < FILLING_WINDOW; i++)
        MPI_Irecv(room + (i + 1) * bytes, bytes, MPI_BYTE, previous, 0, comm, &requests[i]);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < FILLING_WINDOW; i++)
        MPI_Isend(room, bytes, MPI_BYTE, next, 0, comm, &requests[FILLING_WINDOW + i]);
    MPI_Waitall(2 * FILLING_WINDOW, requests, MPI_STATUSES_IGNORE);
}

/* One message at a time, since an exchange keeps its pipelines short. */
static void pass_round_the_ring(MPI_Comm comm, char *room, int bytes)
{
    for (int from = 0; from < world_size && world_size > 1; from++) {
        int to = (from + 1) % world_size;
        if (world_rank == from)
            MPI_Send(room, bytes, MPI_BYTE, to, 0, comm);
        if (world_rank == to)
            MPI_Recv(room, bytes, MPI_BYTE, from, 0, comm, MPI_STATUS_IGNORE);
    }
}

/* Messages to the rank itself, taken newest first, so that the queue has to be searched. */
static void deepen_queues(MPI_Comm comm, int source)
{
    MPI_Request *requests = allocate(FILLING_DEPTH, sizeof *requests);
    for (int tag = 0; tag < FILLING_DEPTH; tag++)
        MPI_Isend(NULL, 0, MPI_BYTE, world_rank, tag, comm, &requests[tag]);
    for (int tag = FILLING_DEPTH; tag-- > 0;)
        MPI_Recv(NULL, 0, MPI_BYTE, source, tag, comm, MPI_STATUS_IGNORE);
    MPI_Waitall(FILLING_DEPTH, requests, MPI_STATUSES_IGNORE);
    for (int tag = 0; tag < FILLING_DEPTH; tag++)
        MPI_Irecv(NULL, 0, MPI_BYTE, source, tag, comm, &requests[tag]);
    for (int tag = FILLING_DEPTH; tag-- > 0;)
        MPI_Send(NULL, 0, MPI_BYTE, world_rank, tag, comm);
    MPI_Waitall(FILLING_DEPTH, requests, MPI_STATUSES_IGNORE);
    free(requests);
}

/* Unexpected messages of all sizes at once, since each size takes slabs of its own. */
static void leave_messages_waiting(MPI_Comm comm, char *room)
{
    int count = 0;
    MPI_Request *requests = allocate(FILLING_DEPTH, sizeof *requests);
    for (int round = 0; round < FILLING_WINDOW; round++)
        for (int bytes = 64; bytes <= USUAL_FRAGMENT; bytes *= 2)
            MPI_Isend(room, bytes, MPI_BYTE, world_rank, 0, comm, &requests[count++]);
    MPI_Sendrecv(NULL, 0, MPI_BYTE, world_rank, 1, NULL, 0, MPI_BYTE, world_rank, 1, comm,
                 MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++)
        MPI_Recv(room + USUAL_FRAGMENT, USUAL_FRAGMENT, MPI_BYTE, world_rank, 0, comm,
                 MPI_STATUS_IGNORE);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    free(requests);
}

/* Each lane has its own queues, and a pool of cells for each size. A lap's deepest queue falls in a
 * different lane each time, and most pools see few messages, so laps would fill them very slowly.
 */
static void fill_pools(void)
{
    char *room = allocate(LARGE_FRAGMENTS_BYTES, 1);
    for (int lane = 0; lane < LANES; lane++) {
        MPI_Comm comm;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        for (int bytes = 64; bytes <= USUAL_FRAGMENT; bytes *= 2)
            for (int round = 0; round < FILLING_ROUNDS; round++)
                exchange_window(comm, room, bytes);
        for (int round = 0; round < FILLING_ROUNDS; round++)
            pass_round_the_ring(comm, room, LARGE_FRAGMENTS_BYTES);
        leave_messages_waiting(comm, room);
        deepen_queues(comm, world_rank);
        deepen_queues(comm, MPI_ANY_SOURCE);
        MPI_Comm_free(&comm);
    }
    free(room);
}

static int warm_up(double seconds, void (*run_lap)(void))
{
    double end = MPI_Wtime() + seconds;
    int laps = 0;
    fill_pools();
    for (int goes_on = true; goes_on;) {
        run_lap();
        goes_on = ++laps < LEAST_WARM_UP_LAPS || MPI_Wtime() < end;
        MPI_Bcast(&goes_on, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    return laps;
}

void growth_prepare(void)
{
    mallopt(M_ARENA_MAX, 1); /* malloc_trim leaves free pages in the others */
}

void growth_check(double warm_up_seconds, void (*run_lap)(void))
{
    int laps = warm_up(warm_up_seconds, run_lap);
    struct footprint before = measure();
    unsigned earlier = 0;
    for (int stretch = 1;; stretch++, laps *= 2) {
        for (int lap = 0; lap < laps; lap++)
            run_lap();
        struct footprint after = measure();
        /* A leak doubles with the laps, so once it shows, it shows in each later stretch. */
        unsigned excessive = judge(laps, before, after), lasting = excessive & earlier;
        if (!excessive || (stretch == MOST_STRETCHES && !lasting))
            return;
        if (stretch == MOST_STRETCHES && world_rank == 0)
            wrong(label, "%s memory is still growing after %d laps", names[__builtin_ctz(lasting)],
                  2 * laps);
        earlier = excessive;
        before = after;
    }
}

/* A manager does not keep the memory of the jobs that it has spawned. */
/* ranks: 1 */
#include "observe.h"

enum { JOBS = 4, MESSAGES = 500, BYTES = 16384 };

static char data[BYTES];

/* Of the files that this process maps, whoever has touched it. An ended job's is no longer open. */
static int64_t mapped_job_bytes(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    int64_t bytes = 0;
    for (char line[512], *rest; fgets(line, sizeof line, maps);)
        if (strstr(line, "memfd:hearth")) {
            uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, NULL, 16);
            unsigned char *present = test_allocate((end - start) / getpagesize());
            if (mincore((void *)start, end - start, present) == 0) /* it may have just gone */
                for (size_t page = 0; page < (end - start) / getpagesize(); page++)
                    bytes += (int64_t)(present[page] & 1) * getpagesize();
            free(present);
        }
    fclose(maps);
    return bytes;
}

static void part(MPI_Comm *comm, bool disconnects)
{
    (disconnects ? MPI_Comm_disconnect : MPI_Comm_free)(comm);
}

/* It ends with a burst just received, and with a block that it never frees if it disconnects. */
static void be_worker(MPI_Comm parent)
{
    int disconnects;
    char *block;
    MPI_Recv(&disconnects, 1, MPI_INT, 0, 1, parent, MPI_STATUS_IGNORE);
    MPI_Alloc_mem(8 * MIB, MPI_INFO_NULL, &block);
    memset(block, 1, 8 * MIB);
    MPI_Send(block, 8 * MIB, MPI_BYTE, 0, 0, parent);
    MPI_Recv(NULL, 0, MPI_BYTE, 0, 1, parent, MPI_STATUS_IGNORE);
    for (int i = 0; i < MESSAGES; i++)
        MPI_Recv(data, BYTES, MPI_BYTE, 0, 0, parent, MPI_STATUS_IGNORE);
    if (!disconnects)
        MPI_Free_mem(block);
    part(&parent, disconnects);
}

static void run_worker(const char *program, int disconnects)
{
    static char received[8 * MIB];
    MPI_Comm worker;
    MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &worker,
                   MPI_ERRCODES_IGNORE);
    MPI_Send(&disconnects, 1, MPI_INT, 0, 1, worker);
    MPI_Recv(received, sizeof received, MPI_BYTE, 0, 0, worker, MPI_STATUS_IGNORE);
    CHECK(mapped_job_bytes() >= 8 * MIB);
    for (int i = 0; i < MESSAGES; i++)
        MPI_Send(data, BYTES, MPI_BYTE, 0, 0, worker);
    MPI_Send(NULL, 0, MPI_BYTE, 0, 1, worker);
    part(&worker, disconnects);
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    CHECK(argc == 1);
    test_start();
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        be_worker(parent);
        return test_finish();
    }
    for (int disconnects = 0; disconnects <= 1; disconnects++) {
        for (int i = 0; i < JOBS; i++)
            run_worker(argv[0], disconnects);
        CHECK_SOON(mapped_job_bytes() - job_bytes() < JOBS * MIB);
    }
    return test_finish();
}

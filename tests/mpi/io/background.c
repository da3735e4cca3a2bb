/* Nonblocking accesses go on outside MPI, outlive their threads, and do without io_uring. */
/* ranks: 2 */
#include "deny.h"
#include "files.h"

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/resource.h>

enum { THREADS = 4, RECORDS = 200, RECORD_INTS = 64, BYTES = 3 * MIB };

static MPI_File file;

/* A call that returned only when the data was written would pass too; one that put the work off
 * until MPI_Wait would stay here for good. */
static void progresses_outside_mpi(void)
{
    char *data = test_allocate(BYTES), name[32];
    pattern_fill(data, BYTES, 1);
    snprintf(name, sizeof name, "own%d", world_rank);
    MPI_File own = open_on(MPI_COMM_SELF, name, MPI_MODE_CREATE | MPI_MODE_RDWR);
    OK(MPI_File_set_size(own, 0));
    MPI_Request request;
    OK(MPI_File_iwrite(own, data, BYTES, MPI_BYTE, &request));
    for (struct stat status; stat(name, &status) == 0 && status.st_size < BYTES;)
        usleep(1000);
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    memset(data, 0, BYTES);
    OK(MPI_File_iread_at(own, 0, data, BYTES, MPI_BYTE, &request));
    OK(MPI_File_close(&own));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(pattern_holds(data, BYTES, 1));
    free(data);
}

/* Each read picks a few bytes from a range of 16 MB. */
static void strided_reads_stage_little(void)
{
    enum { READS = 100, ROWS = 4000, ROW_BYTES = 4000, MOST_GROWTH = 48 * MIB };
    static int columns[READS][ROWS];
    MPI_Request requests[READS];
    struct rusage before, after;
    file = open_scratch("matrix");
    MPI_Datatype column = spaced(1, MPI_INT, ROW_BYTES);
    OK(MPI_File_set_view(file, world_rank * sizeof(int), MPI_INT, column, "native", MPI_INFO_NULL));
    MPI_Type_free(&column);
    pattern_fill(columns[0], sizeof columns[0], world_rank);
    OK(MPI_File_write(file, columns[0], ROWS, MPI_INT, MPI_STATUS_IGNORE));
    memset(columns, 0, sizeof columns);
    getrusage(RUSAGE_SELF, &before);
    for (int i = 0; i < READS; i++)
        OK(MPI_File_iread_at(file, 0, columns[i], ROWS, MPI_INT, &requests[i]));
    OK(MPI_Waitall(READS, requests, MPI_STATUSES_IGNORE));
    getrusage(RUSAGE_SELF, &after);
    CHECK((after.ru_maxrss - before.ru_maxrss) * KIB < MOST_GROWTH);
    for (int i = 0; i < READS; i++)
        CHECK(pattern_holds(columns[i], sizeof columns[i], world_rank));
    OK(MPI_File_close(&file));
}

static void check_wait_is_not_interrupted(void)
{
    int poller = epoll_create1(0);
    CHECK_EQUAL(epoll_wait(poller, &(struct epoll_event){0}, 1, 100), 0);
    close(poller);
}

static void leaves_own_waits_alone(void)
{
    char *data = test_allocate(BYTES);
    MPI_Request request;
    file = open_scratch("interrupting");
    OK(MPI_File_iwrite_at(file, (MPI_Offset)world_rank * BYTES, data, BYTES, MPI_BYTE, &request));
    check_wait_is_not_interrupted();
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    OK(MPI_File_close(&file));
    free(data);
}

static struct writer {
    int records[RECORDS][RECORD_INTS];
    MPI_Request requests[RECORDS];
} writers[THREADS];

static void *start_writes(void *argument)
{
    struct writer *writer = argument;
    for (int i = 0; i < RECORDS; i++) {
        for (int j = 0; j < RECORD_INTS; j++)
            writer->records[i][j] = (world_rank * THREADS + (int)(writer - writers)) * RECORDS + i;
        OK(MPI_File_iwrite_shared(file, writer->records[i], RECORD_INTS, MPI_INT,
                                  &writer->requests[i]));
    }
    return NULL;
}

static void threads_share_the_pointer(void)
{
    file = open_scratch("records");
    MPI_Datatype halves = spaced(RECORD_INTS / 2, MPI_INT, RECORD_INTS * sizeof(int));
    OK(MPI_File_set_view(file, 0, MPI_INT, halves, "native", MPI_INFO_NULL));
    MPI_Type_free(&halves);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, start_writes, &writers[i]);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        OK(MPI_Waitall(RECORDS, writers[i].requests, MPI_STATUSES_IGNORE));
    }
    MPI_Barrier(MPI_COMM_WORLD);

    int total = world_size * THREADS * RECORDS, record[RECORD_INTS];
    bool *seen = test_allocate(total);
    for (int i = 0; i < total; i++) {
        OK(MPI_File_read(file, record, RECORD_INTS, MPI_INT, MPI_STATUS_IGNORE));
        CHECK(!memcmp(record, record + 1, sizeof record - sizeof *record));
        CHECK(record[0] >= 0 && record[0] < total && !seen[record[0]]);
        seen[record[0]] = true;
    }
    free(seen);
    OK(MPI_File_close(&file));
}

int main(void)
{
    test_start_threads(MPI_THREAD_MULTIPLE);
    if (world_rank == 1)
        deny(SYS_io_uring_setup);
    leaves_own_waits_alone();
    strided_reads_stage_little();
    progresses_outside_mpi();
    threads_share_the_pointer();
    deny(SYS_io_uring_enter); /* now rank 0 loses a ring that it has been using */
    progresses_outside_mpi();
    threads_share_the_pointer();
    test_finish();
    check_wait_is_not_interrupted();
    return 0;
}

/* usage: buffers [whole]
 *
 * Gives MPI each kind of buffer, on two ranks. With one byte of it forbidden, AddressSanitizer or
 * Memcheck must report; with only its gaps and surroundings forbidden, they must not. The tool has
 * to go on after a report. `whole` says that receives are checked beyond their messages. */
#include "check.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>

static _Atomic int report_count;

void __asan_on_error(void) /* NOLINT(bugprone-reserved-identifier) */
{
    report_count++;
}

#define REPORT_COUNT report_count
#define FORBID ASAN_POISON_MEMORY_REGION
#define ALLOW ASAN_UNPOISON_MEMORY_REGION
#else
#include <valgrind/memcheck.h>
#define REPORT_COUNT ((int)VALGRIND_COUNT_ERRORS)
#define FORBID VALGRIND_MAKE_MEM_NOACCESS
#define ALLOW VALGRIND_MAKE_MEM_DEFINED
#endif

#define W MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

enum { LARGEST = 6000 };

/* Each use gives rank 1's `it` to MPI as `count` of `type`, which are as many doubles. */
static double *it, *plain, *spare;
static int count, other;
static MPI_Datatype type;
static MPI_Request request;
static MPI_Win win;
static MPI_File file;
static MPI_Comm pair;
static double *late; /* to be forbidden once the operation has started */

static void finish(void)
{
    if (late)
        FORBID((char *)late + 7, 1);
    MPI_Wait(&request, IGNORE);
}

static void run_persistent(void)
{
    MPI_Start(&request);
    finish();
    MPI_Request_free(&request);
}

static void send(void)
{
    MPI_Sendrecv(it, count, type, other, 0, plain, count, MPI_DOUBLE, other, 0, W, IGNORE);
}

static void receive(void)
{
    MPI_Sendrecv(plain, count, MPI_DOUBLE, other, 0, it, count, type, other, 0, W, IGNORE);
}

static void replace(void)
{
    MPI_Sendrecv_replace(it, count, type, other, 0, other, 0, W, IGNORE);
}

static void receive_matched(void)
{
    MPI_Message message;
    MPI_Isend(plain, count, MPI_DOUBLE, other, 0, W, &request);
    MPI_Mprobe(other, 0, W, &message, IGNORE);
    MPI_Mrecv(it, count, type, &message, IGNORE);
    MPI_Wait(&request, IGNORE);
}

static void start_send(void)
{
    MPI_Isend(it, count, type, other, 0, W, &request);
    MPI_Recv(plain, count, MPI_DOUBLE, other, 0, W, IGNORE);
    finish();
}

static void start_receive(void)
{
    MPI_Irecv(it, count, type, other, 0, W, &request);
    MPI_Send(plain, count, MPI_DOUBLE, other, 0, W);
    finish();
}

static void start_persistent_receive(void)
{
    MPI_Recv_init(it, count, type, other, 0, W, &request);
    MPI_Start(&request);
    MPI_Send(plain, count, MPI_DOUBLE, other, 0, W);
    finish();
    MPI_Request_free(&request);
}

static void start_partitions(bool sends)
{
    if (sends)
        MPI_Psend_init(it, 2, count / 2, type, other, 0, W, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(it, 2, count / 2, type, other, 0, W, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (sends)
        MPI_Pready_range(0, 1, request);
    finish();
    MPI_Request_free(&request);
}

static void start_partitioned_send(void)
{
    start_partitions(world_rank == 1);
}

static void start_partitioned_receive(void)
{
    start_partitions(world_rank == 0);
}

static void broadcast_from(void)
{
    MPI_Bcast(it, count, type, 1, W);
}

static void start_broadcast_to(void)
{
    MPI_Ibcast(it, count, type, 0, W, &request);
    finish();
}

static void gather_listed(void)
{
    MPI_Gatherv(plain, count / 2, MPI_DOUBLE, it, INTS(count / 2, count / 2), INTS(count / 2, 0),
                type, 1, W);
}

static void start_persistent_scatter(void)
{
    MPI_Scatter_init(it, count / 2, type, plain, count / 2, MPI_DOUBLE, 1, W, MPI_INFO_NULL,
                     &request);
    run_persistent();
}

static void allgather_in_place(void)
{
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, it, count / 2, type, W);
}

static void alltoall_in_place(void)
{
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, it, count / 2, type, W);
}

/* Rank 1's second neighbour is MPI_PROC_NULL, so its forbidden second block is not touched. */
static void receive_from_neighbours(void)
{
    MPI_Neighbor_allgather(plain, world_rank == 0 ? count : 0, MPI_DOUBLE, it,
                           world_rank == 1 ? count : 0, type, pair);
}

static void reduce_from(void)
{
    MPI_Reduce(it, plain, count, type, MPI_SUM, 0, W);
}

static void allreduce_to(void)
{
    MPI_Allreduce(plain, it, count, type, MPI_SUM, W);
}

static void reduce_scatter_in_place(void)
{
    MPI_Reduce_scatter_block(MPI_IN_PLACE, it, count / 2, type, MPI_SUM, W);
}

static void reduce_locally(void)
{
    MPI_Reduce_local(plain, it, count, type, MPI_SUM);
}

static void end_epoch(void)
{
    if (late)
        FORBID((char *)late + 7, 1);
    MPI_Win_fence(0, win);
}

static void start_put(void)
{
    MPI_Put(it, count, type, other, 0, count, MPI_DOUBLE, win);
    end_epoch();
}

static void start_get(void)
{
    MPI_Get(it, count, type, other, 0, count, MPI_DOUBLE, win);
    end_epoch();
}

static void start_fetch(void)
{
    MPI_Get_accumulate(plain, count, MPI_DOUBLE, it, count, type, other, 0, count, MPI_DOUBLE,
                       MPI_SUM, win);
    end_epoch();
}

static void expose(void)
{
    MPI_Win own;
    MPI_Win_create(it, count * (MPI_Aint)sizeof *it, 1, MPI_INFO_NULL, W, &own);
    MPI_Win_free(&own);
}

static void write_file(void)
{
    MPI_File_write_at_all(file, world_rank * LARGEST * sizeof *it, it, count, type, IGNORE);
}

static void read_file(void)
{
    MPI_File_read_at(file, 0, it, count, type, IGNORE);
}

static void start_read(void)
{
    MPI_File_iread_at(file, 0, it, count, type, &request);
    finish();
}

static void read_split(void)
{
    MPI_File_read_at_all_begin(file, 0, it, count, type);
    MPI_File_read_at_all_end(file, it, IGNORE);
}

static void pack_from(void)
{
    MPI_Pack(it, count, type, plain, LARGEST * sizeof *it, INTS(0), W);
}

static void unpack_external_to(void)
{
    MPI_Unpack_external("external32", plain, LARGEST * sizeof *it, &(MPI_Aint){0}, it, count, type);
}

static void pack_to(void)
{
    MPI_Pack(plain, count - 1, MPI_DOUBLE, it, LARGEST * sizeof *it, INTS(sizeof *it), W);
}

static void pass_array(void)
{
    MPI_Datatype made;
    MPI_Type_create_hindexed_block(count, 1, (MPI_Aint *)it, MPI_INT, &made);
    MPI_Type_free(&made);
}

#define USE(function, takes_gaps) #function, function, takes_gaps
static const struct use {
    const char *name;
    void (*run)(void);
    bool takes_gaps;
} uses[] = {
    {USE(send, true)},
    {USE(receive, true)},
    {USE(replace, true)},
    {USE(receive_matched, true)},
    {USE(start_send, true)},
    {USE(start_receive, true)},
    {USE(start_persistent_receive, true)},
    {USE(start_partitioned_send, true)},
    {USE(start_partitioned_receive, true)},
    {USE(broadcast_from, true)},
    {USE(start_broadcast_to, true)},
    {USE(gather_listed, true)},
    {USE(start_persistent_scatter, true)},
    {USE(allgather_in_place, true)},
    {USE(alltoall_in_place, true)},
    {USE(receive_from_neighbours, true)},
    {USE(reduce_from, false)},
    {USE(allreduce_to, false)},
    {USE(reduce_scatter_in_place, false)},
    {USE(reduce_locally, false)},
    {USE(start_put, true)},
    {USE(start_get, true)},
    {USE(start_fetch, true)},
    {USE(expose, false)},
    {USE(write_file, true)},
    {USE(read_file, true)},
    {USE(start_read, true)},
    {USE(read_split, true)},
    {USE(pack_from, true)},
    {USE(unpack_external_to, true)},
    {USE(pack_to, false)},
    {USE(pass_array, false)},
};

enum fault { NO_FAULT, FAULT_AT_START, FAULT_IN_FLIGHT };

static bool is_reported(void (*run)(void), int step, enum fault fault)
{
    size_t bytes = (2 * LARGEST + 2) * sizeof *spare;
    ALLOW(spare, bytes);
    memset(spare, 0, bytes);
    it = spare + 1;
    double *last = it + (size_t)(count - 1) * step;
    FORBID(spare, bytes);
    for (double *at = it; at <= last; at += step)
        ALLOW(at, sizeof *at);
    if (world_rank == 1 && fault == FAULT_AT_START)
        FORBID((char *)last + 7, 1);
    late = world_rank == 1 && fault == FAULT_IN_FLIGHT ? last : NULL;
    int before = REPORT_COUNT;
    run();
    ALLOW(spare, bytes);
    return REPORT_COUNT > before;
}

static void try_use(const struct use *use, int step)
{
    enum fault last = strncmp(use->name, "start_", 6) == 0 ? FAULT_IN_FLIGHT : FAULT_AT_START;
    for (enum fault fault = NO_FAULT; fault <= last; fault++)
        if (is_reported(use->run, step, fault) != (world_rank == 1 && fault != NO_FAULT)) {
            printf("%s of %d with step %d and fault %d\n", use->name, count, step, fault);
            CHECK(!"the tool reports exactly the faults");
        }
}

static void receive_less(void)
{
    MPI_Sendrecv(plain, count - 1, MPI_DOUBLE, other, 0, it, count, type, other, 0, W, IGNORE);
}

int main(int argc, char **argv)
{
    static double exposed[LARGEST];
    MPI_Datatype spaced;
    test_start();
    other = !world_rank;
    plain = calloc(LARGEST, sizeof *plain);
    spare = calloc(2 * LARGEST + 2, sizeof *spare);
    MPI_Type_create_resized(MPI_DOUBLE, 0, 2 * sizeof(double), &spaced);
    MPI_Type_commit(&spaced);
    MPI_Cart_create(W, 1, INTS(2), INTS(false), false, &pair);
    MPI_Win_create(exposed, sizeof exposed, sizeof *exposed, MPI_INFO_NULL, W, &win);
    MPI_Win_fence(0, win);
    OK(MPI_File_open(W, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
    OK(MPI_File_set_size(file, 2 * sizeof exposed));

    static const int counts[] = {2, 100, LARGEST};
    for (int i = 0; i < LENGTH_OF(uses) * LENGTH_OF(counts); i++) {
        const struct use *use = &uses[i / LENGTH_OF(counts)];
        count = counts[i % LENGTH_OF(counts)];
        type = MPI_DOUBLE;
        try_use(use, 1);
        type = spaced;
        if (use->takes_gaps)
            try_use(use, 2);
    }
    bool is_whole = argc > 1 && strcmp(argv[1], "whole") == 0;
    CHECK_EQUAL(is_reported(receive_less, 2, FAULT_AT_START), world_rank == 1 && is_whole);

    MPI_File_close(&file);
    MPI_Win_free(&win);
    MPI_Comm_free(&pair);
    MPI_Type_free(&spaced);
    free(plain);
    free(spare);
    return test_finish();
}

/* On two ranks, each function breaks one rule of --check and works by luck. check_rules.sh has the
 * findings that must come of it. */
#include "check.h"

#include <pthread.h>
#include <sys/mman.h>

#define W MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int in[64], out[64], exposed[64], other;
static MPI_Request requests[2];
static MPI_Win win;
static MPI_File file;

/* NOLINTBEGIN(clang-analyzer-*): the mistakes are the point */

static MPI_Datatype every(int step)
{
    MPI_Datatype type;
    MPI_Type_vector(4, 1, step, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

static void send_and_wait(int messages)
{
    for (int i = 0; i < messages; i++)
        MPI_Send(out, 4, MPI_INT, other, 0, W);
    MPI_Waitall(messages, requests, MPI_STATUSES_IGNORE);
}

static void overlap_receives(void)
{
    MPI_Irecv(in, 4, MPI_INT, other, 0, W, &requests[0]);
    MPI_Irecv(in + 3, 4, MPI_INT, other, 0, W, &requests[1]);
    send_and_wait(2);
}

/* They meet only in the last element of both. */
static void overlap_columns(void)
{
    MPI_Recv_init(in, 1, every(4), other, 0, W, &requests[0]);
    MPI_Recv_init(in + 9, 1, every(1), other, 0, W, &requests[1]);
    MPI_Startall(2, requests);
    send_and_wait(2);
}

static void overlap_type(void)
{
    MPI_Sendrecv(out, 4, MPI_INT, other, 0, in, 1, every(0), other, 0, W, IGNORE);
}

static void overlap_send(void)
{
    MPI_Irecv(in, 4, MPI_INT, other, 0, W, &requests[0]);
    MPI_Send(in + 1, 1, MPI_INT, other, 0, W);
    MPI_Wait(&requests[0], IGNORE);
}

static void overlap_blocks(void)
{
    MPI_Gatherv(out, 2, MPI_INT, in, INTS(2, 2), INTS(0, 1), MPI_INT, 0, W);
}

static void overlap_collectives(void)
{
    MPI_Iallreduce(out, in, 2, MPI_INT, MPI_SUM, W, &requests[0]);
    MPI_Iallreduce(out, in, 2, MPI_INT, MPI_SUM, W, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void change_column(void)
{
    int index;
    MPI_Isend(out, 1, every(5), other, 0, W, &requests[0]);
    MPI_Recv(in, 4, MPI_INT, other, 0, W, IGNORE);
    out[15]++;
    MPI_Waitany(1, requests, &index, IGNORE);
}

static void change_in_second_round(void)
{
    MPI_Allreduce_init(out, in, 64, MPI_INT, MPI_SUM, W, MPI_INFO_NULL, &requests[0]);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&requests[0]);
        out[41] += round;
        for (int is_done = false; !is_done;)
            MPI_Test(&requests[0], &is_done, IGNORE);
    }
}

static void unmap_sent(void)
{
    int *page = mmap(NULL, 4, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Ibsend(page, 1, MPI_INT, other, 0, W, &requests[0]);
    MPI_Recv(in, 1, MPI_INT, other, 0, W, IGNORE);
    munmap(page, 4);
    MPI_Wait(&requests[0], IGNORE);
}

/* Its first element lies too deep for later calls to come near. */
static __attribute__((noinline, no_sanitize_address)) void receive_into_local(void)
{
    int local[100000];
    MPI_Irecv(local, 4, MPI_INT, other, 0, W, &requests[0]);
}

static void return_early(void)
{
    receive_into_local();
    send_and_wait(1);
}

static void partitions(int sent, MPI_Datatype received_as, int change)
{
    if (world_rank == 0)
        MPI_Psend_init(out, 2, sent, MPI_INT, 1, 0, W, MPI_INFO_NULL, &requests[0]);
    else
        MPI_Precv_init(in, 1, 4, received_as, 0, 0, W, MPI_INFO_NULL, &requests[0]);
    MPI_Start(&requests[0]);
    if (world_rank == 0)
        MPI_Pready_list(2, INTS(1, 0), requests[0]);
    out[3] += change;
    MPI_Wait(&requests[0], IGNORE);
}

static void partition_types(void)
{
    partitions(2, MPI_FLOAT, 0);
}

static void partition_sizes(void)
{
    partitions(1, MPI_INT, 0);
}

static void partition_changed(void)
{
    partitions(2, MPI_INT, 1);
}

/* The receive is made in time, but started too late. */
static void send_early(void)
{
    MPI_Recv_init(in, 1, MPI_INT, other, 0, W, &requests[0]);
    MPI_Barrier(W);
    MPI_Irsend(out, 1, MPI_INT, other, 0, W, &requests[1]);
    MPI_Barrier(W);
    MPI_Start(&requests[0]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void *call_in_thread(void *unused)
{
    MPI_Barrier(MPI_COMM_SELF);
    return unused;
}

static void second_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, call_in_thread, NULL);
    pthread_join(thread, NULL);
}

static void conflict_of_origins(void)
{
    MPI_Put(out, 4, MPI_INT, 0, world_rank ? 9 : 0, 1, every(world_rank ? 1 : 4), win);
    MPI_Win_fence(0, win);
}

static void conflict_of_elements(void)
{
    MPI_Datatype type = world_rank ? MPI_INT : MPI_SHORT;
    MPI_Accumulate(out, 1, type, 0, 0, 1, type, MPI_SUM, win);
    MPI_Win_fence(0, win);
}

/* The first origin has completed before the second starts, but the target's epoch is the same. */
static void conflict_in_exposure(void)
{
    MPI_Group all, first;
    MPI_Win_get_group(win, &all);
    MPI_Group_incl(all, 1, INTS(0), &first);
    if (world_rank == 0)
        MPI_Win_post(all, 0, win);
    for (int turn = 0; turn < 2; MPI_Barrier(W), turn++)
        if (turn == world_rank) {
            MPI_Win_start(first, 0, win);
            MPI_Put(out, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
            MPI_Win_complete(win);
        }
    if (world_rank == 0)
        MPI_Win_wait(win);
}

static void conflict_after_local_flush(void)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, other, 0, win);
    MPI_Put(out, 2, MPI_INT, other, 0, 2, MPI_INT, win);
    MPI_Win_flush_local(other, win);
    MPI_Get(in, 1, MPI_INT, other, 1, 1, MPI_INT, win);
    MPI_Win_unlock(other, win);
}

static void get_other_types(void)
{
    MPI_Get(in, 2, MPI_FLOAT, other, 0, 1, MPI_DOUBLE, win);
    MPI_Win_fence(0, win);
}

static void change_result(void)
{
    MPI_Get(in, 4, MPI_INT, other, 0, 4, MPI_INT, win);
    in[2]++;
    MPI_Win_fence(0, win);
}

static void assert_none_precede(void)
{
    MPI_Put(out, 1, MPI_INT, other, 0, 1, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
}

static void assert_no_put(void)
{
    MPI_Win_fence(world_rank ? MPI_MODE_NOPUT : 0, win);
    MPI_Put(out, 1, MPI_INT, other, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
}

static void assert_alone(void)
{
    MPI_Win_fence(world_rank ? MPI_MODE_NOSUCCEED : 0, win);
}

static void expose_nothing(void)
{
    MPI_Win own;
    MPI_Win_create((void *)8, 8, 1, MPI_INFO_NULL, W, &own);
    MPI_Win_free(&own);
}

static void differ_in_views(void)
{
    MPI_Datatype etype = world_rank ? MPI_INT : MPI_SHORT;
    MPI_File_set_view(file, 0, etype, etype, "native", MPI_INFO_NULL);
}

static void write_other_types(void)
{
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_at(file, world_rank, out, 1, MPI_FLOAT, IGNORE);
}

static void change_written(void)
{
    MPI_File_write_at_all_begin(file, world_rank, out, 1, MPI_INT);
    out[0]++;
    MPI_File_write_at_all_end(file, out, IGNORE);
}

static void sync_early(void)
{
    MPI_File_iwrite_at(file, world_rank, out, 1, MPI_INT, &requests[0]);
    MPI_File_sync(file);
    MPI_Wait(&requests[0], IGNORE);
}

static void leave_window(void)
{
    MPI_Win_create(exposed, sizeof exposed, sizeof *exposed, MPI_INFO_NULL, W, &win);
}

static void leave_file(void)
{
    OK(MPI_File_open(W, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
}

static void free_receive(void)
{
    MPI_Irecv(in, 1, MPI_INT, other, 9, W, &requests[0]);
    MPI_Request_free(&requests[0]);
}

/* NOLINTEND(clang-analyzer-*) */

int main(void)
{
    static void (*const mistakes[])(void) = {overlap_receives,
                                             overlap_columns,
                                             overlap_type,
                                             overlap_send,
                                             overlap_blocks,
                                             overlap_collectives,
                                             change_column,
                                             change_in_second_round,
                                             unmap_sent,
                                             return_early,
                                             partition_types,
                                             partition_sizes,
                                             partition_changed,
                                             send_early,
                                             second_thread,
                                             conflict_of_origins,
                                             conflict_of_elements,
                                             conflict_in_exposure,
                                             conflict_after_local_flush,
                                             get_other_types,
                                             change_result,
                                             assert_none_precede,
                                             assert_no_put,
                                             assert_alone,
                                             expose_nothing,
                                             differ_in_views,
                                             write_other_types,
                                             change_written,
                                             sync_early};
    test_start();
    other = !world_rank;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    leave_window();
    leave_file();
    for (int i = 0; i < LENGTH_OF(mistakes); i++) {
        MPI_Win_fence(0, win);
        mistakes[i]();
    }
    free_receive();
    return test_finish();
}

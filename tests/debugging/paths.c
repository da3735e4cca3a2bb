/* A correct program of two ranks or more that takes data along every path, and branches on each
 * byte that arrives.
 *
 * Receive buffers start uninitialised. Each path first carries *junk*: uninitialised bytes that
 * nobody looks at, as the padding of a struct is. A checker must not hold those against what comes
 * through the same memory later. */
#include "check.h"

enum { LARGEST = 160 * 1024, ROUNDS = 3 };
static const int sizes[] = {8, 40, 5000, LARGEST};
static int left, right;
static char *junk;

static char *unset(size_t bytes)
{
    char *memory = malloc(bytes);
    CHECK(memory);
    return memory;
}

static char *filled(size_t bytes, int seed)
{
    char *memory = unset(bytes);
    pattern_fill(memory, bytes, seed);
    return memory;
}

static void pass_on(const char *out, char *in, int bytes)
{
    MPI_Sendrecv(out, bytes, MPI_BYTE, right, 0, in, bytes, MPI_BYTE, left, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static void exchange(char *out, char *in, int bytes)
{
    memcpy(out, junk, bytes);
    pass_on(out, in, bytes);
    memcpy(in, junk, bytes);
    pattern_fill(out, bytes, world_rank);
    pass_on(out, in, bytes);
    CHECK(pattern_holds(in, bytes, left));
}

/* Within one call of rank 0, junk goes out and an answer comes back, perhaps in the same memory. */
static void answer_junk(int bytes)
{
    for (int round = 0; round < ROUNDS && world_rank < 2; round++) {
        char *out = filled(bytes, round), *in = unset(bytes);
        if (world_rank == 0) {
            MPI_Sendrecv(junk, bytes, MPI_BYTE, 1, 0, in, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
            CHECK(pattern_holds(in, bytes, round));
        } else {
            MPI_Recv(in, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Send(out, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        }
        free(out);
        free(in);
    }
}

static void messages(int bytes)
{
    char *out = unset(bytes), *in = unset(bytes), *shared_out, *shared_in;
    MPI_Alloc_mem(bytes, MPI_INFO_NULL, &shared_out);
    MPI_Alloc_mem(bytes, MPI_INFO_NULL, &shared_in);
    exchange(out, in, bytes);
    exchange(out, shared_in, bytes);
    exchange(shared_out, in, bytes);
    exchange(shared_out, shared_in, bytes);
    MPI_Free_mem(shared_out);
    MPI_Free_mem(shared_in);
    free(out);
    free(in);
}

static void padded_pairs(MPI_Comm comm, int count)
{
    struct {
        double value;
        int rank;
    } *own = (void *)unset(count * sizeof *own), *best = (void *)unset(count * sizeof *best);
    for (int i = 0; i < count; i++) {
        own[i].value = (world_rank + world_size - i % world_size) % world_size;
        own[i].rank = world_rank;
    }
    MPI_Allreduce(own, best, count, MPI_DOUBLE_INT, MPI_MINLOC, comm);
    for (int i = 0; i < count; i++)
        CHECK(best[i].value == 0 && best[i].rank == i % world_size);
    free(own);
    free(best);
}

/* The communicator is new, so its slots lie in memory that earlier ones have used. */
static void collectives(int bytes)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    char *own = filled(bytes, world_rank), *all = unset((size_t)bytes * world_size);
    for (int root = 0; root < world_size; root++) {
        MPI_Request request;
        MPI_Iallgather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(pattern_holds(all + (size_t)root * bytes, bytes, root));
        memcpy(all, junk, bytes);
        MPI_Bcast(root == world_rank ? own : all, bytes, MPI_BYTE, root, comm);
        CHECK(root == world_rank || pattern_holds(all, bytes, root));
        padded_pairs(comm, bytes / 16 + 1);
        MPI_Allgather(junk, bytes, MPI_BYTE, all, bytes, MPI_BYTE, comm);
    }
    free(own);
    free(all);
    MPI_Comm_free(&comm);
}

/* The window's memory is at `own` here, and at `there` in the next rank. */
static void access_window(MPI_Win win, char *own, MPI_Aint there, int bytes)
{
    char *out = filled(bytes, world_rank), *in = unset(bytes);
    MPI_Win_fence(0, win);
    MPI_Put(junk, bytes, MPI_BYTE, right, there, bytes, MPI_BYTE, win);
    MPI_Win_fence(0, win);
    for (int accumulates = 0; accumulates < 2; accumulates++) {
        memcpy(own, junk, bytes);
        MPI_Win_fence(0, win);
        if (accumulates)
            MPI_Accumulate(out, bytes, MPI_BYTE, right, there, bytes, MPI_BYTE, MPI_REPLACE, win);
        else
            MPI_Put(out, bytes, MPI_BYTE, right, there, bytes, MPI_BYTE, win);
        MPI_Win_fence(0, win);
        CHECK(pattern_holds(own, bytes, left));
    }
    MPI_Get(in, bytes, MPI_BYTE, right, there, bytes, MPI_BYTE, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(pattern_holds(in, bytes, world_rank));

    memcpy(in, junk, bytes);
    MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win);
    MPI_Get_accumulate(junk, bytes, MPI_BYTE, in, bytes, MPI_BYTE, right, there, bytes, MPI_BYTE,
                       MPI_REPLACE, win);
    MPI_Win_unlock(right, win);
    CHECK(pattern_holds(in, bytes, world_rank));
    MPI_Win_free(&win);
    free(out);
    free(in);
}

static void windows(int bytes)
{
    MPI_Win win;
    char *own = unset(bytes), *allocated;
    MPI_Win_create(own, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    access_window(win, own, 0, bytes);

    MPI_Aint here, there;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_attach(win, own, bytes);
    MPI_Get_address(own, &here);
    MPI_Sendrecv(&here, 1, MPI_AINT, left, 0, &there, 1, MPI_AINT, right, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    access_window(win, own, there, bytes);
    free(own);

    MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &allocated, &win);
    access_window(win, allocated, 0, bytes);
}

/* The ranks' fragments of 8 bytes take turns in the file. */
static void files(int bytes)
{
    MPI_Datatype fragment, spaced;
    MPI_Type_contiguous(8, MPI_BYTE, &fragment);
    MPI_Type_create_resized(fragment, 0, (MPI_Aint)8 * world_size, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, (MPI_Offset)8 * world_rank, MPI_BYTE, spaced, "native", MPI_INFO_NULL);
    char *out = filled(bytes, world_rank), *in = unset(bytes);
    MPI_File_write_at_all(file, 0, out, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(file, 0, in, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    CHECK(pattern_holds(in, bytes, world_rank));

    MPI_Request request;
    memcpy(in, junk, bytes);
    MPI_File_iread_at(file, 0, in, bytes, MPI_BYTE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(pattern_holds(in, bytes, world_rank));
    MPI_File_close(&file);
    MPI_Type_free(&fragment);
    MPI_Type_free(&spaced);
    free(out);
    free(in);
}

int main(void)
{
    test_start();
    left = (world_rank + world_size - 1) % world_size;
    right = (world_rank + 1) % world_size;
    junk = unset(LARGEST);
    for (int i = 0; i < LENGTH_OF(sizes); i++) {
        messages(sizes[i]);
        answer_junk(sizes[i]);
        collectives(sizes[i]);
        windows(sizes[i]);
    }
    files(20000);
    free(junk);
    return test_finish();
}

/* A checked tour of every chapter that asks the kernel for something. Rank 0 ends by printing "tour
 * complete". With the argument "storm", signals interrupt every process from start to end. */
#include "check.h"

#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    LARGE = 1 << 20,
    SHARED = 20 << 20,
    FRAGMENT = 64,
    FRAGMENTS = 512,
    STORM_MICROSECONDS = 60
};

static char sent[LARGE], received[LARGE];
static volatile sig_atomic_t interruptions;

/* The handler sets the next alarm, so even a slow machine gets some work done between two. */
static void interrupt(int number)
{
    (void)number;
    interruptions = 1;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = STORM_MICROSECONDS}, NULL);
}

static void start_storm(void)
{
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL) == 0);
    interrupt(SIGALRM);
    interruptions = 0;
}

static int next_rank(void)
{
    return (world_rank + 1) % world_size;
}

static int previous_rank(void)
{
    return (world_rank + world_size - 1) % world_size;
}

static void messages(void)
{
    for (int bytes = 1; bytes <= LARGE; bytes *= 16) {
        pattern_fill(sent, bytes, world_rank + bytes);
        MPI_Sendrecv(sent, bytes, MPI_BYTE, next_rank(), 0, received, bytes, MPI_BYTE,
                     previous_rank(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK(pattern_holds(received, bytes, previous_rank() + bytes));
    }
}

static void collectives(void)
{
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (int bytes = 16; bytes <= LARGE; bytes *= 256) {
        memset(sent, 1, bytes);
        MPI_Allreduce(sent, received, bytes, MPI_INT8_T, MPI_SUM, comm);
        CHECK(received[0] == world_size && !memcmp(received, received + 1, bytes - 1));
        pattern_fill(received, bytes, world_rank);
        MPI_Ibcast(received, bytes, MPI_BYTE, 0, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(pattern_holds(received, bytes, 0));
    }
    MPI_Comm_free(&comm);
}

static void use_window(MPI_Win window, const char *memory)
{
    pattern_fill(sent, LARGE, world_rank);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next_rank(), 0, window);
    MPI_Put(sent, LARGE, MPI_BYTE, next_rank(), 0, LARGE, MPI_BYTE, window);
    MPI_Win_unlock(next_rank(), window);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_fence(0, window);
    CHECK(pattern_holds(memory, LARGE, previous_rank()));
    MPI_Win_free(&window);
}

static void windows(void)
{
    MPI_Win window;
    char *memory;
    MPI_Win_create(received, LARGE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    use_window(window, received);
    MPI_Win_allocate(world_rank ? LARGE : SHARED, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory,
                     &window);
    if (world_rank == 0)
        memset(memory + LARGE, 1, SHARED - LARGE);
    use_window(window, memory);
}

/* The ranks' small fragments take turns in the file. */
static void interleave(MPI_File file)
{
    MPI_Datatype fragment, turn;
    MPI_Type_contiguous(FRAGMENT, MPI_BYTE, &fragment);
    MPI_Type_create_resized(fragment, 0, (MPI_Aint)FRAGMENT * world_size, &turn);
    MPI_Type_commit(&turn);
    MPI_File_set_view(file, (MPI_Offset)FRAGMENT * world_rank, MPI_BYTE, turn, "native",
                      MPI_INFO_NULL);
    MPI_File_write_all(file, sent, FRAGMENT * FRAGMENTS, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    memset(received, 0, LARGE);
    MPI_File_read_at(file, 0, received, FRAGMENT * FRAGMENTS, MPI_BYTE, MPI_STATUS_IGNORE);
    CHECK(pattern_holds(received, (size_t)FRAGMENT * FRAGMENTS, world_rank));
    MPI_Type_free(&fragment);
    MPI_Type_free(&turn);
}

/* The file is sparse, and reaches further than the job's shared memory does. */
static void files(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_Offset offset = (MPI_Offset)8 * SHARED + (MPI_Offset)LARGE * world_rank;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_preallocate(file, LARGE);
    pattern_fill(sent, LARGE, world_rank);
    MPI_File_iwrite_at(file, offset, sent, LARGE, MPI_BYTE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, offset, received, LARGE, MPI_BYTE, MPI_STATUS_IGNORE);
    CHECK(pattern_holds(received, LARGE, world_rank));
    MPI_File_set_size(file, 0);
    interleave(file);
    MPI_File_close(&file);
}

/* The two jobs' first ranks swap a large message, and then the jobs part. */
static void talk_across(MPI_Comm other, bool is_child)
{
    if (world_rank == 0) {
        pattern_fill(sent, LARGE, is_child);
        MPI_Sendrecv(sent, LARGE, MPI_BYTE, 0, 0, received, LARGE, MPI_BYTE, 0, 0, other,
                     MPI_STATUS_IGNORE);
        CHECK(pattern_holds(received, LARGE, !is_child));
    }
    MPI_Barrier(other);
    MPI_Comm_disconnect(&other);
}

static void be_parent(char **argv)
{
    char port[MPI_MAX_PORT_NAME] = "", service[32];
    MPI_Comm children, clients;
    snprintf(service, sizeof service, "tour-%d", getpid());
    if (world_rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name(service, MPI_INFO_NULL, port);
    }
    MPI_Comm_spawn(argv[0], argv + 1, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                   MPI_ERRCODES_IGNORE);
    MPI_Bcast(service, sizeof service, MPI_CHAR, world_rank ? MPI_PROC_NULL : MPI_ROOT, children);
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &clients);
    talk_across(clients, false);
    talk_across(children, false);
}

static void be_child(MPI_Comm parent)
{
    char port[MPI_MAX_PORT_NAME], service[32];
    MPI_Comm server;
    MPI_Bcast(service, sizeof service, MPI_CHAR, 0, parent);
    MPI_Lookup_name(service, MPI_INFO_NULL, port);
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &server);
    talk_across(server, true);
    talk_across(parent, true);
}

int main(int argc, char **argv)
{
    bool has_storm = argc > 1 && !strcmp(argv[1], "storm");
    if (has_storm)
        start_storm();
    MPI_Comm parent;
    test_start();
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        be_child(parent);
        return test_finish();
    }
    messages();
    collectives();
    windows();
    files();
    be_parent(argv);
    test_finish();
    CHECK_EQUAL(interruptions, has_storm);
    if (world_rank == 0)
        puts("tour complete");
    return 0;
}

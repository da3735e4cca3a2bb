/* usage: bugs NAME
 *
 * A program of two ranks, in which rank 1 makes the mistake of that name. */
#include "check.h"

#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>

enum { COUNT = 100 };

/* NOLINTBEGIN(clang-analyzer-*): the mistakes are the point */

static void receive(int *numbers, int count)
{
    MPI_Recv(numbers, count, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void read_beyond_message(void)
{
    int *numbers = malloc((COUNT + 1) * sizeof *numbers);
    receive(numbers, COUNT + 1);
    if (numbers[COUNT] == 1)
        puts("one");
    free(numbers);
}

static void receive_into_short_buffer(void)
{
    int *numbers = malloc((COUNT - 1) * sizeof *numbers);
    receive(numbers, COUNT);
    free(numbers);
}

static void receive_into_short_block(void)
{
    int *numbers;
    MPI_Alloc_mem((COUNT - 1) * sizeof *numbers, MPI_INFO_NULL, &numbers);
    receive(numbers, COUNT);
    MPI_Free_mem(numbers);
}

static void send_far_beyond_mapping(void)
{
    void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Send_c(page, (MPI_Count)1 << 44, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

/* The message arrives before the wait, and would overwrite the request. */
static void receive_over_request(void)
{
    int numbers[2], sent[30] = {0};
    MPI_Request request;
    MPI_Irecv(numbers, 30, MPI_INT, 1, 1, MPI_COMM_WORLD, &request);
    MPI_Send(sent, 30, MPI_INT, 1, 1, MPI_COMM_WORLD);
    MPI_Sendrecv_replace(sent, 1, MPI_INT, 1, 2, 1, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void read_freed_buffer(void)
{
    int *numbers = malloc(COUNT * sizeof *numbers), *volatile alias = numbers;
    receive(numbers, COUNT);
    free(numbers);
    printf("%d\n", alias[0]);
}

static void leak_buffers(void)
{
    receive(malloc(COUNT * sizeof(int)), COUNT);
    for (int i = 0; i < COUNT; i++) /* more than stale pointers can keep in reach */
        MPI_Recv(malloc(1), 1, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void overflow_received(void)
{
    int numbers[COUNT];
    receive(numbers, COUNT);
    printf("%d\n", numbers[0] + numbers[1]);
}

static void *count_up(void *counter)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    *(int *)counter += rank;
    return NULL;
}

static void race_after_call(void)
{
    int numbers[COUNT], counter = 0;
    pthread_t thread;
    pthread_create(&thread, NULL, count_up, &counter);
    receive(numbers, COUNT);
    counter += numbers[1];
    pthread_join(thread, NULL);
}

static void crash(void)
{
    static const int read_only[COUNT] = {1};
    receive((int *)read_only, COUNT);
}

static void use_bad_rank(void)
{
    MPI_Send(NULL, 0, MPI_INT, world_size, 0, MPI_COMM_WORLD);
}

/* NOLINTEND(clang-analyzer-*) */

#define NAMED(function) #function, function
static const struct {
    const char *name;
    void (*make)(void);
} mistakes[] = {
    {NAMED(read_beyond_message)},
    {NAMED(receive_into_short_buffer)},
    {NAMED(receive_into_short_block)},
    {NAMED(send_far_beyond_mapping)},
    {NAMED(receive_over_request)},
    {NAMED(read_freed_buffer)},
    {NAMED(leak_buffers)},
    {NAMED(overflow_received)},
    {NAMED(race_after_call)},
    {NAMED(crash)},
    {NAMED(use_bad_rank)},
};

int main(int count, char **arguments)
{
    test_start_threads(MPI_THREAD_MULTIPLE);
    CHECK(count == 2);
    int numbers[COUNT] = {INT_MAX, 1};
    if (world_rank == 0)
        MPI_Send(numbers, COUNT, MPI_INT, 1, 0, MPI_COMM_WORLD);
    for (int i = 0; i < LENGTH_OF(mistakes); i++)
        if (world_rank == 1 && !strcmp(arguments[1], mistakes[i].name))
            mistakes[i].make();
    return test_finish();
}

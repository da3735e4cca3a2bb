/* Order and wildcards with deep queues, floods, and more senders than a new poll set holds. */
/* ranks: 1 3 13 */
/* settings: HEARTH_RING_SLOTS=2 HEARTH_EAGER_BUDGET=20K */
#include "check.h"

enum { DEPTH = 600, TAGS = 7 };

static MPI_Request sends[DEPTH];

/* Each rank sends rank 0 the numbers 0, 1, 2, ... with tags that cycle. */
static void send_numbers(void)
{
    static int numbers[DEPTH];
    for (int i = 0; i < DEPTH; i++) {
        numbers[i] = i;
        MPI_Isend(&numbers[i], 1, MPI_INT, 0, i % TAGS, MPI_COMM_WORLD, &sends[i]);
    }
}

static void receive_tag_by_tag(void)
{
    for (int tag = TAGS - 1; tag >= 0; tag--)
        for (int source = world_size - 1; source >= 0; source--)
            for (int i = tag, number; i < DEPTH; i += TAGS) {
                MPI_Recv(&number, 1, MPI_INT, source, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
                CHECK_EQUAL(number, i);
            }
}

static void receive_from_anyone(void)
{
    int total = world_size * DEPTH;
    int *numbers = test_allocate(total * sizeof(int)),
        *expected = test_allocate(world_size * sizeof(int));
    MPI_Request *requests = test_allocate(total * sizeof *requests);
    MPI_Status *statuses = test_allocate(total * sizeof *statuses);
    for (int i = 0; i < total; i++)
        MPI_Irecv(&numbers[i], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                  &requests[i]);
    MPI_Waitall(total, requests, statuses);
    for (int i = 0; i < total; i++) {
        CHECK_EQUAL(numbers[i], expected[statuses[i].MPI_SOURCE]++);
        CHECK_EQUAL(statuses[i].MPI_TAG, numbers[i] % TAGS);
    }
    free(numbers);
    free(expected);
    free(requests);
    free(statuses);
}

static void gather_numbers(void (*receive)(void))
{
    send_numbers();
    if (world_rank == 0)
        receive();
    MPI_Waitall(DEPTH, sends, MPI_STATUSES_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* The busy neighbours change from phase to phase, so rings join the poll set and leave it. */
static void shift_in_phases(void)
{
    for (int round = 0; round < 40 * world_size; round++) {
        int distance = (round / 20 + round % 2) % world_size, value = -1;
        MPI_Sendrecv(&round, 1, MPI_INT, (world_rank + distance) % world_size, round, &value, 1,
                     MPI_INT, MPI_ANY_SOURCE, round, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQUAL(value, round);
    }
}

int main(void)
{
    test_start();
    gather_numbers(receive_tag_by_tag);
    gather_numbers(receive_from_anyone);
    shift_in_phases();
    return test_finish();
}

/* More bytes than an int can count, and more live requests than any fixed pool would hold. */
/* ranks: 2 */
/* standard ABI only */
#include "check.h"

#define BYTES (((MPI_Count)1 << 31) + 8)
enum { MARK_SPACING = 1000003, PAIRS = 300000 };

/* The sender leaves most pages untouched, so that it needs little memory. */
static void past_two_gibibytes(void)
{
    unsigned char *data = test_allocate(BYTES);
    MPI_Status status;
    MPI_Count count;
    int narrow;
    if (world_rank == 0) {
        for (MPI_Count at = BYTES - 1; at >= 0; at -= MARK_SPACING)
            data[at] = pattern_byte(1, at) | 1;
        MPI_Send_c(data, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv_c(data, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &status);
        MPI_Get_count_c(&status, MPI_BYTE, &count);
        MPI_Get_count(&status, MPI_BYTE, &narrow);
        CHECK(count == BYTES && narrow == MPI_UNDEFINED);
        for (MPI_Count at = BYTES - 1; at >= 0; at -= MARK_SPACING)
            CHECK_EQUAL(data[at], pattern_byte(1, at) | 1);
    }
    free(data);
}

static void many_requests(void)
{
    static int sent[PAIRS], received[PAIRS];
    static MPI_Request requests[PAIRS][2];
    pattern_fill(sent, sizeof sent, world_rank);
    for (int i = 0; i < PAIRS; i++) {
        MPI_Irecv(&received[i], 1, MPI_INT, !world_rank, 0, MPI_COMM_WORLD, &requests[i][0]);
        MPI_Isend(&sent[i], 1, MPI_INT, !world_rank, 0, MPI_COMM_WORLD, &requests[i][1]);
    }
    MPI_Waitall(2 * PAIRS, requests[0], MPI_STATUSES_IGNORE);
    CHECK(pattern_holds(received, sizeof received, !world_rank));
}

int main(void)
{
    test_start();
    past_two_gibibytes();
    many_requests();
    return test_finish();
}

/* A sender prepares a piece before its message is matched. The message may then be received whole,
 * cut short anywhere, fetched behind the sender's back, or cancelled. */
/* ranks: 2 3 */
/* settings: HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=2 */
/* settings: HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=2 HEARTH_LARGE_PATH=pipeline */
#include "check.h"

#include <stddef.h>
#include <unistd.h>

enum { KIB = 1024, MOST_BYTES = 900 * KIB, GUARD = 0xee, ABSENCE_MICROSECONDS = 3000 };

static unsigned char out[MOST_BYTES], in[MOST_BYTES + 1];

struct trip {
    int from, to, bytes, room, seed;
};

static void receive(struct trip trip)
{
    int class, kept = trip.bytes < trip.room ? trip.bytes : trip.room;
    memset(in, GUARD, sizeof in);
    int error = MPI_Recv(in, trip.room, MPI_BYTE, trip.from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Error_class(error, &class);
    CHECK_EQUAL(class, kept < trip.bytes ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    CHECK(pattern_holds(in, kept, trip.seed));
    CHECK_EQUAL(in[kept], GUARD);
}

static void cancel_a_send(struct trip trip)
{
    MPI_Request request;
    MPI_Status status;
    int cancelled;
    pattern_fill(out, trip.bytes, -trip.seed);
    MPI_Isend(out, trip.bytes, MPI_BYTE, trip.to, 1, MPI_COMM_WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
}

/* Sends the pattern's bytes from every other place of a longer buffer. */
static void start_spread_send(struct trip trip, MPI_Request *request)
{
    static unsigned char spread[2 * MOST_BYTES];
    MPI_Datatype type;
    for (ptrdiff_t i = 0; i < trip.bytes; i++)
        spread[2 * i] = out[i];
    MPI_Type_vector(trip.bytes, 1, 2, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    MPI_Isend(spread, 1, type, trip.to, 0, MPI_COMM_WORLD, request);
    MPI_Type_free(&type);
}

static void send(struct trip trip)
{
    MPI_Request request;
    if (trip.seed % 3 == 0)
        cancel_a_send(trip);
    pattern_fill(out, trip.bytes, trip.seed);
    if (trip.seed % 7 < 2)
        start_spread_send(trip, &request);
    else
        MPI_Isend(out, trip.bytes, MPI_BYTE, trip.to, 0, MPI_COMM_WORLD, &request);
    if (trip.seed % 5 == 0)
        usleep(ABSENCE_MICROSECONDS);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Every rank both receives and sends, so each has gifts at hand. */
static void pass_round_the_ring(int bytes, int room)
{
    static int seed;
    for (int from = 0; from < world_size; from++) {
        struct trip trip = {from, (from + 1) % world_size, bytes, room, ++seed};
        if (world_rank == trip.from)
            send(trip);
        if (world_rank == trip.to)
            receive(trip);
    }
}

int main(void)
{
    static const int sizes[] = {32 * KIB + 1, 48 * KIB,  64 * KIB,
                                64 * KIB + 1, 200 * KIB, MOST_BYTES};
    test_start();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < LENGTH_OF(sizes); i++) {
        for (int edge = 16 * KIB; edge <= 80 * KIB; edge += 16 * KIB)
            for (int room = edge - 1; room <= edge + 1; room++)
                pass_round_the_ring(sizes[i], room);
        pass_round_the_ring(sizes[i], sizes[i] - 1);
        pass_round_the_ring(sizes[i], MOST_BYTES);
    }
    return test_finish();
}

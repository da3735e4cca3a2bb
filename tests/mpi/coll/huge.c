/* Blocks of more than 2^31 bytes, on slots and on messages. To take little memory, each buffer maps
 * the same few pages over and over, between a first and a last stretch of its own. */
/* ranks: 2 */
/* settings: HEARTH_COLL_ALGORITHM=relayed */
#include "check.h"

#include <sys/mman.h>
#include <unistd.h>

enum { STRETCH = 1 << 20, STRETCHES = 2049 };
static const MPI_Count bytes = (MPI_Count)STRETCH * STRETCHES;

static unsigned char *create_buffer(void)
{
    const int access = PROT_READ | PROT_WRITE;
    unsigned char *buffer =
        mmap(NULL, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    int file = memfd_create("stretch", 0);
    CHECK(buffer != MAP_FAILED && file >= 0 && ftruncate(file, STRETCH) == 0);
    for (MPI_Count at = STRETCH; at < bytes - STRETCH; at += STRETCH)
        CHECK(mmap(buffer + at, STRETCH, access, MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0) !=
              MAP_FAILED);
    close(file);
    return buffer;
}

static void mark(unsigned char *buffer, int value)
{
    buffer[0] = value;
    buffer[bytes / 2] = 2 * value;
    buffer[bytes - 1] = 3 * value;
}

static void check_marks(const unsigned char *buffer, int value)
{
    CHECK_EQUAL(buffer[0], value);
    CHECK_EQUAL(buffer[bytes / 2], 2 * value);
    CHECK_EQUAL(buffer[bytes - 1], 3 * value);
}

int main(void)
{
    test_start();
    unsigned char *buffer = create_buffer();
    if (!getenv("HEARTH_COLL_ALGORITHM")) { /* on messages it would need as much again */
        unsigned char *sum = world_rank == 0 ? create_buffer() : NULL;
        mark(buffer, 1 + world_rank);
        MPI_Reduce_c(buffer, sum, bytes, MPI_UNSIGNED_CHAR, MPI_SUM, 0, MPI_COMM_WORLD);
        if (sum)
            check_marks(sum, 3);
    }
    mark(buffer, 5 + world_rank);
    MPI_Bcast_c(buffer, bytes, MPI_BYTE, 1, MPI_COMM_WORLD);
    check_marks(buffer, 6);
    return test_finish();
}

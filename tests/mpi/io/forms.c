/* Every read and write function moves the right data, and the right file pointer. */
/* ranks: 1 3 */
#include "files.h"

enum { COUNT = 300, SKIPPED = 7 };
enum pointer { EXPLICIT, INDIVIDUAL, SHARED, ORDERED };

static MPI_File file;
static MPI_Status status;
static MPI_Request request;
static int data[COUNT], *expected, total, round_number;

/* The file's ints after the first SKIPPED of each rank are dealt one by one; with the shared
 * pointer, whole blocks follow one another. */
static int place_of(enum pointer pointer, int rank, int i)
{
    return pointer >= SHARED ? SKIPPED * world_size + rank * COUNT + i
                             : (SKIPPED + i) * world_size + rank;
}

static void prepare(enum pointer pointer, bool is_write)
{
    round_number++;
    memset(expected, 0, total * sizeof(int));
    for (int rank = 0; rank < world_size; rank++)
        for (int i = 0; i < COUNT; i++) /* shared accesses come in any order, so all are alike */
            expected[place_of(pointer, rank, i)] =
                round_number * 10000 + (pointer == SHARED ? 0 : rank * COUNT) + i;
    store("forms", expected, is_write ? 0 : total * sizeof(int));
    for (int i = 0; i < COUNT; i++)
        data[i] = is_write ? expected[place_of(pointer, world_rank, i)] : -1;
    if (pointer >= SHARED) {
        OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
        OK(MPI_File_seek_shared(file, SKIPPED * world_size, MPI_SEEK_SET));
    } else {
        deal_ints(file, 1);
        OK(MPI_File_seek(file, pointer == INDIVIDUAL ? SKIPPED : 0, MPI_SEEK_SET));
    }
    memset(&status, 0xff, sizeof status);
}

static void verify(enum pointer pointer)
{
    CHECK_EQUAL(count_in(&status, MPI_INT), COUNT);
    CHECK(file_holds("forms", expected, total * sizeof(int)));
    for (int i = 0; i < COUNT; i++)
        CHECK_EQUAL(data[i], expected[place_of(pointer, world_rank, i)]);
    CHECK_EQUAL(position_of(file), pointer == INDIVIDUAL ? SKIPPED + COUNT : 0);
    CHECK_EQUAL(shared_position_of(file), pointer >= SHARED ? total : 0);
}

#define DATA data, COUNT, MPI_INT
#define READ(pointer, calls) (prepare(pointer, false), OK(calls), verify(pointer))
#define WRITE(pointer, calls) (prepare(pointer, true), OK(calls), verify(pointer))
#define WAITED(call) (call) || MPI_Wait(&request, &status)
#define ENDED(call, end) (call) || end(file, data, &status)

static void blocking_forms(void)
{
    READ(EXPLICIT, MPI_File_read_at(file, SKIPPED, DATA, &status));
    READ(EXPLICIT, MPI_File_read_at_c(file, SKIPPED, DATA, &status));
    READ(EXPLICIT, MPI_File_read_at_all(file, SKIPPED, DATA, &status));
    READ(EXPLICIT, MPI_File_read_at_all_c(file, SKIPPED, DATA, &status));
    READ(INDIVIDUAL, MPI_File_read(file, DATA, &status));
    READ(INDIVIDUAL, MPI_File_read_c(file, DATA, &status));
    READ(INDIVIDUAL, MPI_File_read_all(file, DATA, &status));
    READ(INDIVIDUAL, MPI_File_read_all_c(file, DATA, &status));
    READ(SHARED, MPI_File_read_shared(file, DATA, &status));
    READ(SHARED, MPI_File_read_shared_c(file, DATA, &status));
    READ(ORDERED, MPI_File_read_ordered(file, DATA, &status));
    READ(ORDERED, MPI_File_read_ordered_c(file, DATA, &status));

    WRITE(EXPLICIT, MPI_File_write_at(file, SKIPPED, DATA, &status));
    WRITE(EXPLICIT, MPI_File_write_at_c(file, SKIPPED, DATA, &status));
    WRITE(EXPLICIT, MPI_File_write_at_all(file, SKIPPED, DATA, &status));
    WRITE(EXPLICIT, MPI_File_write_at_all_c(file, SKIPPED, DATA, &status));
    WRITE(INDIVIDUAL, MPI_File_write(file, DATA, &status));
    WRITE(INDIVIDUAL, MPI_File_write_c(file, DATA, &status));
    WRITE(INDIVIDUAL, MPI_File_write_all(file, DATA, &status));
    WRITE(INDIVIDUAL, MPI_File_write_all_c(file, DATA, &status));
    WRITE(SHARED, MPI_File_write_shared(file, DATA, &status));
    WRITE(SHARED, MPI_File_write_shared_c(file, DATA, &status));
    WRITE(ORDERED, MPI_File_write_ordered(file, DATA, &status));
    WRITE(ORDERED, MPI_File_write_ordered_c(file, DATA, &status));
}

static void nonblocking_forms(void)
{
    READ(EXPLICIT, WAITED(MPI_File_iread_at(file, SKIPPED, DATA, &request)));
    READ(EXPLICIT, WAITED(MPI_File_iread_at_c(file, SKIPPED, DATA, &request)));
    READ(EXPLICIT, WAITED(MPI_File_iread_at_all(file, SKIPPED, DATA, &request)));
    READ(EXPLICIT, WAITED(MPI_File_iread_at_all_c(file, SKIPPED, DATA, &request)));
    READ(INDIVIDUAL, WAITED(MPI_File_iread(file, DATA, &request)));
    READ(INDIVIDUAL, WAITED(MPI_File_iread_c(file, DATA, &request)));
    READ(INDIVIDUAL, WAITED(MPI_File_iread_all(file, DATA, &request)));
    READ(INDIVIDUAL, WAITED(MPI_File_iread_all_c(file, DATA, &request)));
    READ(SHARED, WAITED(MPI_File_iread_shared(file, DATA, &request)));
    READ(SHARED, WAITED(MPI_File_iread_shared_c(file, DATA, &request)));

    WRITE(EXPLICIT, WAITED(MPI_File_iwrite_at(file, SKIPPED, DATA, &request)));
    WRITE(EXPLICIT, WAITED(MPI_File_iwrite_at_c(file, SKIPPED, DATA, &request)));
    WRITE(EXPLICIT, WAITED(MPI_File_iwrite_at_all(file, SKIPPED, DATA, &request)));
    WRITE(EXPLICIT, WAITED(MPI_File_iwrite_at_all_c(file, SKIPPED, DATA, &request)));
    WRITE(INDIVIDUAL, WAITED(MPI_File_iwrite(file, DATA, &request)));
    WRITE(INDIVIDUAL, WAITED(MPI_File_iwrite_c(file, DATA, &request)));
    WRITE(INDIVIDUAL, WAITED(MPI_File_iwrite_all(file, DATA, &request)));
    WRITE(INDIVIDUAL, WAITED(MPI_File_iwrite_all_c(file, DATA, &request)));
    WRITE(SHARED, WAITED(MPI_File_iwrite_shared(file, DATA, &request)));
    WRITE(SHARED, WAITED(MPI_File_iwrite_shared_c(file, DATA, &request)));
}

static void split_forms(void)
{
    READ(EXPLICIT,
         ENDED(MPI_File_read_at_all_begin(file, SKIPPED, DATA), MPI_File_read_at_all_end));
    READ(EXPLICIT,
         ENDED(MPI_File_read_at_all_begin_c(file, SKIPPED, DATA), MPI_File_read_at_all_end));
    READ(INDIVIDUAL, ENDED(MPI_File_read_all_begin(file, DATA), MPI_File_read_all_end));
    READ(INDIVIDUAL, ENDED(MPI_File_read_all_begin_c(file, DATA), MPI_File_read_all_end));
    READ(ORDERED, ENDED(MPI_File_read_ordered_begin(file, DATA), MPI_File_read_ordered_end));
    READ(ORDERED, ENDED(MPI_File_read_ordered_begin_c(file, DATA), MPI_File_read_ordered_end));

    WRITE(EXPLICIT,
          ENDED(MPI_File_write_at_all_begin(file, SKIPPED, DATA), MPI_File_write_at_all_end));
    WRITE(EXPLICIT,
          ENDED(MPI_File_write_at_all_begin_c(file, SKIPPED, DATA), MPI_File_write_at_all_end));
    WRITE(INDIVIDUAL, ENDED(MPI_File_write_all_begin(file, DATA), MPI_File_write_all_end));
    WRITE(INDIVIDUAL, ENDED(MPI_File_write_all_begin_c(file, DATA), MPI_File_write_all_end));
    WRITE(ORDERED, ENDED(MPI_File_write_ordered_begin(file, DATA), MPI_File_write_ordered_end));
    WRITE(ORDERED, ENDED(MPI_File_write_ordered_begin_c(file, DATA), MPI_File_write_ordered_end));
}

/* Several collectives are under way at once, and ranks wait for them in different orders. */
static void overlapping_collectives(void)
{
    enum { PARTS = 5, PART = COUNT / PARTS };
    MPI_Request requests[PARTS - 1];
    prepare(INDIVIDUAL, true);
    for (int i = 0; i < PARTS - 1; i++)
        OK(MPI_File_iwrite_all(file, data + i * PART, PART, MPI_INT, &requests[i]));
    OK(MPI_File_write_all(file, data + COUNT - PART, PART, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; i < PARTS - 1; i++)
        OK(MPI_Wait(&requests[(i + world_rank) % (PARTS - 1)], MPI_STATUS_IGNORE));
    CHECK(file_holds("forms", expected, total * sizeof(int)));
}

static void freed_request_still_writes(void)
{
    prepare(EXPLICIT, true);
    OK(MPI_File_iwrite_at(file, SKIPPED, DATA, &request));
    OK(MPI_Request_free(&request));
    OK(MPI_File_sync(file));
    CHECK(file_holds("forms", expected, total * sizeof(int)));
}

int main(void)
{
    test_start();
    total = (SKIPPED + COUNT) * world_size;
    expected = test_allocate(total * sizeof(int));
    file = open_scratch("forms");
    for (int atomic = 0; atomic < 2; atomic++) {
        OK(MPI_File_set_atomicity(file, atomic));
        blocking_forms();
        nonblocking_forms();
        split_forms();
        overlapping_collectives();
        freed_request_still_writes();
    }
    OK(MPI_File_close(&file));
    free(expected);
    return test_finish();
}

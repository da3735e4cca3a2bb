/* Random views, against a model that knows the owner of every byte. Bytes that nobody owns must
 * survive a write, and a read must stop at the end of the file. */
/* ranks: 2 5 */
/* settings: HEARTH_IO_URING=off HEARTH_IO_AGGREGATE_BELOW=1G */
#include "files.h"

enum { ROUNDS = 24, MOST_BLOCKS = 40, UNTOUCHED = 0xee };
enum form { ALONE, ALONE_NONBLOCKING, TOGETHER, TOGETHER_NONBLOCKING, FORMS };

static uint64_t seed = 5; /* every rank draws the same numbers */

static int below(int limit)
{
    return (int)(test_random(&seed) % (uint64_t)limit);
}

/* A tile of blocks, each with an owner or none, repeats through the file. */
struct plan {
    int displacement, extent, tiles;
    int blocks, start[MOST_BLOCKS + 1], owner[MOST_BLOCKS];
    int memory_run; /* memory has a gap of one byte after this many; 0 for none */
};

static struct plan draw_plan(int round)
{
    static const int longest[] = {3, 40, 700, 9000, 90000, 200};
    int scale = longest[round % LENGTH_OF(longest)], unit = 1 << below(4);
    struct plan plan = {.displacement = unit * below(100), .blocks = 1 + below(MOST_BLOCKS)};
    int owners = world_size + below(2);
    for (int i = 0; i < plan.blocks; i++) {
        plan.owner[i] = below(owners);
        plan.start[i + 1] = plan.start[i] + unit * (1 + below(scale) / unit);
    }
    plan.extent = plan.start[plan.blocks];
    plan.tiles = 1 + below(scale < 100    ? 1000 * scale
                           : scale < 1000 ? 600 * KIB
                                          : 5 * MIB) /
                         plan.extent;
    plan.memory_run = below(2) ? 0 : 1 + below(50);
    return plan;
}

static void set_view(MPI_File file, const struct plan *plan)
{
    int lengths[MOST_BLOCKS];
    for (int i = 0; i < plan->blocks; i++)
        lengths[i] = plan->owner[i] == world_rank ? plan->start[i + 1] - plan->start[i] : 0;
    MPI_Datatype blocks;
    MPI_Type_indexed(plan->blocks, lengths, plan->start, MPI_BYTE, &blocks);
    MPI_Datatype tile = spaced(1, blocks, plan->extent);
    OK(MPI_File_set_view(file, plan->displacement, MPI_BYTE, tile, "native", MPI_INFO_NULL));
    MPI_Type_free(&blocks);
    MPI_Type_free(&tile);
}

/* Lists the offsets of a rank's bytes, and returns how many there are. */
static int list_offsets(const struct plan *plan, int rank, int *offsets)
{
    int count = 0;
    for (int tile = 0; tile < plan->tiles; tile++)
        for (int i = 0; i < plan->blocks; i++)
            for (int at = plan->start[i]; plan->owner[i] == rank && at < plan->start[i + 1]; at++)
                offsets[count++] = plan->displacement + tile * plan->extent + at;
    return count;
}

static int in_memory(const struct plan *plan, int i)
{
    return plan->memory_run ? i + i / plan->memory_run : i;
}

static MPI_Datatype memory_type(const struct plan *plan, int bytes)
{
    int run = plan->memory_run ? plan->memory_run : bytes + 1;
    MPI_Datatype parts[2] = {MPI_DATATYPE_NULL, MPI_BYTE}, whole;
    MPI_Type_vector(bytes / run, run, run + 1, MPI_BYTE, &parts[0]);
    MPI_Type_create_struct(2, (int[]){1, bytes % run}, (MPI_Aint[]){0, bytes / run * (run + 1)},
                           parts, &whole);
    MPI_Type_free(&parts[0]);
    return committed(whole);
}

/* Returns the bytes moved. */
static int move(MPI_File file, enum form form, bool is_write, int at, void *memory,
                MPI_Datatype type)
{
    MPI_Status status;
    MPI_Request request = MPI_REQUEST_NULL;
    if (form == ALONE)
        OK(is_write ? MPI_File_write_at(file, at, memory, 1, type, &status)
                    : MPI_File_read_at(file, at, memory, 1, type, &status));
    else if (form == TOGETHER)
        OK(is_write ? MPI_File_write_at_all(file, at, memory, 1, type, &status)
                    : MPI_File_read_at_all(file, at, memory, 1, type, &status));
    else if (form == ALONE_NONBLOCKING)
        OK(is_write ? MPI_File_iwrite_at(file, at, memory, 1, type, &request)
                    : MPI_File_iread_at(file, at, memory, 1, type, &request));
    else
        OK(is_write ? MPI_File_iwrite_at_all(file, at, memory, 1, type, &request)
                    : MPI_File_iread_at_all(file, at, memory, 1, type, &request));
    MPI_Type_free(&type);
    if (request != MPI_REQUEST_NULL)
        OK(MPI_Wait(&request, &status));
    return count_in(&status, MPI_BYTE);
}

static void play_round(MPI_File file, int round)
{
    struct plan plan = draw_plan(round);
    enum form form = round / 6 % FORMS;
    int size = plan.displacement + plan.tiles * plan.extent, skipped = below(2) * below(200);
    unsigned char *model = test_allocate(size), *memory = test_allocate(2 * size);
    int *offsets = test_allocate(size * sizeof(int));
    pattern_fill(model, size, round);
    store("views", model, size);
    set_view(file, &plan);

    for (int rank = 0; rank < world_size; rank++)
        for (int i = list_offsets(&plan, rank, offsets) - 1; i >= skipped; i--)
            model[offsets[i]] ^= 1 + rank;
    int owned = list_offsets(&plan, world_rank, offsets);
    int bytes = owned > skipped ? owned - skipped : 0;
    for (int i = 0; i < bytes; i++)
        memory[in_memory(&plan, i)] = model[offsets[skipped + i]];
    CHECK_EQUAL(move(file, form, true, skipped, memory, memory_type(&plan, bytes)), bytes);
    CHECK(file_holds("views", model, size));

    int end = below(2) ? size : below(size), readable = 0;
    OK(MPI_File_set_size(file, end));
    memset(memory, UNTOUCHED, 2 * size);
    int got = move(file, form, false, skipped, memory, memory_type(&plan, bytes));
    for (; readable < bytes && offsets[skipped + readable] < end; readable++) {
        CHECK_EQUAL(memory[in_memory(&plan, readable)], model[offsets[skipped + readable]]);
        memory[in_memory(&plan, readable)] = UNTOUCHED;
    }
    CHECK_EQUAL(got, readable);
    CHECK(memory[0] == UNTOUCHED && !memcmp(memory, memory + 1, 2 * size - 1));

    int before_end = 0;
    while (before_end < owned && offsets[before_end] < end)
        before_end++;
    OK(MPI_File_seek(file, 0, MPI_SEEK_END));
    CHECK_EQUAL(position_of(file), before_end);
    free(model);
    free(memory);
    free(offsets);
}

/* Everyone writes the same ints. Counted together they would seem to fill the gaps as well. */
static void overlapping_writers_leave_gaps(MPI_File file)
{
    enum { COUNT = 20000 };
    int *model = test_allocate(2 * COUNT * sizeof(int)),
        *zeros = test_allocate(COUNT * sizeof(int));
    memset(model, 0x55, 2 * COUNT * sizeof(int));
    store("views", model, 2 * COUNT * sizeof(int));
    MPI_Datatype every_other = spaced(1, MPI_INT, 2 * sizeof(int));
    OK(MPI_File_set_view(file, 0, MPI_INT, every_other, "native", MPI_INFO_NULL));
    OK(MPI_File_write_all(file, zeros, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; i < COUNT; i++)
        model[2 * i] = 0;
    CHECK(file_holds("views", model, 2 * COUNT * sizeof(int)));
    MPI_Type_free(&every_other);
    free(model);
    free(zeros);
}

/* Interleaved fragments, 64 GiB apart, must not be visited chunk by chunk. */
static void sparse_file(MPI_File file)
{
    int out[8], in[8] = {0};
    pattern_fill(out, sizeof out, world_rank);
    MPI_Datatype far_apart = spaced(1, MPI_INT, (MPI_Aint)1 << 36);
    OK(MPI_File_set_view(file, world_rank * sizeof(int), MPI_INT, far_apart, "native",
                         MPI_INFO_NULL));
    OK(MPI_File_write_at_all(file, 0, out, 8, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at_all(file, 0, in, 8, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(pattern_holds(in, sizeof in, world_rank));
    MPI_Type_free(&far_apart);
}

static void overlapping_view_reads_twice(void)
{
    store("twice", "abcdefgh", 8);
    MPI_File file = open_on(MPI_COMM_WORLD, "twice", MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE);
    MPI_Datatype type;
    MPI_Type_indexed(2, (int[]){3, 1}, (int[]){0, 1}, MPI_CHAR, &type);
    OK(MPI_File_set_view(file, 0, MPI_CHAR, committed(type), "native", MPI_INFO_NULL));
    char text[20] = "";
    OK(MPI_File_read_all(file, text, sizeof text, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK(!strcmp(text, "abcbdefegh"));
    MPI_Type_free(&type);
    OK(MPI_File_close(&file));
}

int main(void)
{
    test_start();
    MPI_File file = open_scratch("views");
    for (int round = 0; round < ROUNDS; round++)
        play_round(file, round);
    overlapping_writers_leave_gaps(file);
    sparse_file(file);
    OK(MPI_File_close(&file));
    overlapping_view_reads_twice();
    return test_finish();
}

/* external32, and representations that the program registers. */
/* ranks: 1 3 */
#include "files.h"

#include <stddef.h>

enum { COUNT = 50 };

static void put_big_endian(unsigned char *to, int bytes, uint64_t value)
{
    for (int i = 0; i < bytes; i++)
        to[i] = (unsigned char)(value >> 8 * (bytes - 1 - i));
}

/* A long has four bytes in external32, so the view's strides shrink with it. */
static void external_longs(void)
{
    MPI_File file = open_scratch("longs");
    MPI_Datatype strided;
    MPI_Type_vector(COUNT, 1, world_size, MPI_LONG, &strided);
    OK(MPI_File_set_view(file, 4 * world_rank, MPI_LONG, committed(strided), "external32",
                         MPI_INFO_NULL));
    MPI_Count extent;
    OK(MPI_File_get_type_extent_c(file, strided, &extent));
    CHECK_EQUAL(extent, 4 * ((COUNT - 1) * world_size + 1));

    long out[COUNT], in[COUNT + 5] = {0};
    unsigned char *model = test_allocate(4 * COUNT * world_size);
    for (int i = 0; i < COUNT * world_size; i++)
        put_big_endian(model + 4 * i, 4, (uint64_t)(1000 - 77 * i));
    for (int i = 0; i < COUNT; i++)
        out[i] = 1000 - 77 * (i * world_size + world_rank);
    MPI_Status status;
    OK(MPI_File_write_all(file, out, COUNT, MPI_LONG, &status));
    CHECK(count_in(&status, MPI_LONG) == COUNT && position_of(file) == COUNT);
    CHECK(file_holds("longs", model, 4 * COUNT * world_size));

    MPI_Request request;
    OK(MPI_File_iread_at_all(file, 0, in, COUNT, MPI_LONG, &request));
    OK(MPI_Wait(&request, &status));
    CHECK(count_in(&status, MPI_LONG) == COUNT && !memcmp(in, out, sizeof out));
    CHECK_ERROR(MPI_File_write_at(file, 0, &(long){1L << 40}, 1, MPI_LONG, &status),
                MPI_ERR_CONVERSION);
    free(model);
    MPI_Type_free(&strided);
    OK(MPI_File_close(&file));
}

static void external_struct_cut_short(void)
{
    struct record {
        short code;
        double value;
    } records[2] = {{0}};
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offsetof(struct record, value)},
                           (MPI_Datatype[]){MPI_SHORT, MPI_DOUBLE}, &type);
    MPI_File file = open_scratch("records");
    store("records", "\1\2\x3f\xf8\0\0\0\0\0\0\0\7\x40", 13);
    OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL));
    MPI_Status status;
    int elements;
    OK(MPI_File_read(file, records, 2, committed(type), &status));
    MPI_Get_elements(&status, type, &elements);
    CHECK_EQUAL(elements, 3);
    CHECK(records[0].code == 0x102 && records[0].value == 1.5);
    CHECK(records[1].code == 7 && records[1].value == 0);
    MPI_Type_free(&type);
    OK(MPI_File_close(&file));
}

/* The program's own representation stores an int as three decimal digits. */
static int calls;

static int digits_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    CHECK(state == &calls);
    *extent = type == MPI_INT ? 3 : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

static int write_digits_c(void *memory, MPI_Datatype type, MPI_Count count, void *stored,
                          MPI_Offset position, void *state)
{
    (void)type;
    ++*(int *)state;
    for (MPI_Count i = 0; i < count; i++) {
        char text[16];
        if (snprintf(text, sizeof text, "%03d", ((int *)memory)[position + i]) != 3)
            return MPI_ERR_ARG;
        memcpy((char *)stored + 3 * i, text, 3);
    }
    return MPI_SUCCESS;
}

static int read_digits_c(void *memory, MPI_Datatype type, MPI_Count count, void *stored,
                         MPI_Offset position, void *state)
{
    (void)type;
    ++*(int *)state;
    for (const char *digit = stored; count--; digit += 3)
        ((int *)memory)[position++] = 100 * digit[0] + 10 * digit[1] + digit[2] - 111 * '0';
    return MPI_SUCCESS;
}

static int write_digits(void *memory, MPI_Datatype type, int count, void *stored,
                        MPI_Offset position, void *state)
{
    return write_digits_c(memory, type, count, stored, position, state);
}

static int read_digits(void *memory, MPI_Datatype type, int count, void *stored,
                       MPI_Offset position, void *state)
{
    return read_digits_c(memory, type, count, stored, position, state);
}

static void registered(const char *name)
{
    MPI_File file = open_scratch("digits");
    MPI_Datatype pair = spaced(2, MPI_INT, 2 * sizeof(int));
    OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, name, MPI_INFO_NULL));
    OK(MPI_File_write_ordered(file, (int[]){7, 42, 365}, world_rank ? 0 : 3, MPI_INT,
                              MPI_STATUS_IGNORE));
    CHECK(file_holds("digits", "007042365", 9));

    int in[4] = {0}, elements;
    MPI_Request request;
    MPI_Status status;
    calls = 0;
    OK(MPI_File_iread(file, in, 2, pair, &request));
    for (int is_done = 0; !is_done;)
        OK(MPI_Request_get_status(request, &is_done, &status));
    OK(MPI_Wait(&request, &status));
    MPI_Get_elements(&status, pair, &elements);
    CHECK(calls == 1 && elements == 3 && in[0] == 7 && in[1] == 42 && in[2] == 365 && !in[3]);
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Aint extent;
    OK(MPI_File_get_type_extent(file, MPI_INT, &extent));
    CHECK_EQUAL(extent, 3);
    CHECK_ERROR(MPI_File_get_type_extent(file, MPI_FLOAT, &extent), MPI_ERR_CONVERSION);
    CHECK_ERROR(MPI_File_write_all(file, &(int){world_rank ? 1 : 1234}, 1, MPI_INT, &status),
                MPI_ERR_CONVERSION);
    MPI_Type_free(&pair);
    OK(MPI_File_close(&file));
}

static int native_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    (void)state;
    return MPI_Type_get_extent(type, &(MPI_Aint){0}, extent);
}

static void unconverted(void)
{
    OK(MPI_Register_datarep("plain", MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL, native_extent,
                            NULL));
    MPI_File file = open_scratch("plain");
    OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "plain", MPI_INFO_NULL));
    OK(MPI_File_write_all(file, &(int){123456}, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(file_holds("plain", &(int){123456}, sizeof(int)));
    OK(MPI_File_close(&file));
}

int main(void)
{
    test_start();
    external_longs();
    external_struct_cut_short();
    OK(MPI_Register_datarep("digits", read_digits, write_digits, digits_extent, &calls));
    OK(MPI_Register_datarep_c("digits_c", read_digits_c, write_digits_c, digits_extent, &calls));
    CHECK_ERROR(MPI_Register_datarep("digits", NULL, NULL, digits_extent, NULL),
                MPI_ERR_DUP_DATAREP);
    CHECK_ERROR(MPI_Register_datarep("native", NULL, NULL, digits_extent, NULL),
                MPI_ERR_DUP_DATAREP);
    CHECK_ERROR(MPI_Register_datarep("other", NULL, NULL, NULL, NULL), MPI_ERR_ARG);
    registered("digits");
    registered("digits_c");
    unconverted();
    return test_finish();
}

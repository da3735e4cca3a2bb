/* Types that grow in a long loop can be used in every way, on a small stack. */
/* ranks: 1 */
/* settings: HEARTH_CHECK=on */
#include "check.h"

#include <endian.h>
#include <pthread.h>

enum { BLOCKS = 20000, STACK_BYTES = 128 * 1024 };

/* Block i is word 2i, so no level can be merged away. Blocks alternate between two basic types. */
static int32_t memory[2][2 * BLOCKS], packed[2 * BLOCKS];

/* It grows from block `seed` outwards, on both sides in turn while there is room. */
static MPI_Datatype grow(int seed)
{
    MPI_Datatype type, next;
    MPI_Type_contiguous(0, MPI_INT32_T, &type);
    for (int first = seed, end = seed; end - first < BLOCKS; type = next) {
        bool prepends = end == BLOCKS || (first > 0 && (end - first) % 2);
        int block = prepends ? --first : end++;
        MPI_Aint places[2] = {0, 0};
        MPI_Datatype types[2] = {type, type};
        places[!prepends] = 2 * block * sizeof(int32_t);
        types[!prepends] = block % 2 ? MPI_UINT32_T : MPI_INT32_T;
        MPI_Type_create_struct(2, INTS(1, 1), places, types, &next);
        MPI_Type_free(&type);
    }
    MPI_Type_create_resized(type, 0, sizeof memory[0], &next);
    MPI_Type_free(&type);
    MPI_Type_commit(&next);
    return next;
}

static void check_packed(bool is_big_endian)
{
    for (int i = 0; i < 2 * BLOCKS; i++)
        CHECK_EQUAL(is_big_endian ? (int32_t)be32toh(packed[i]) : packed[i],
                    memory[i / BLOCKS][i % BLOCKS * 2]);
    memset(packed, 0, sizeof packed);
}

static void send_to_self(MPI_Datatype type)
{
    MPI_Datatype pair;
    MPI_Status status;
    int elements;
    MPI_Type_create_struct(2, INTS(1, 1), (MPI_Aint[]){0, 4},
                           (MPI_Datatype[]){MPI_INT32_T, MPI_UINT32_T}, &pair);
    MPI_Type_commit(&pair);
    MPI_Sendrecv(memory, 2, type, 0, 0, packed, BLOCKS, pair, 0, 0, MPI_COMM_SELF, &status);
    check_packed(false);
    MPI_Sendrecv(packed, 777, pair, 0, 0, memory, 1, type, 0, 0, MPI_COMM_SELF, &status);
    MPI_Get_elements(&status, type, &elements);
    CHECK_EQUAL(elements, 2 * 777);
    for (int i = 0; i < 2 * BLOCKS; i++)
        CHECK_EQUAL(memory[0][i], i % 2 || i >= 4 * 777 ? i + 1 : 0);
    MPI_Type_free(&pair);
}

static void write_through_view(MPI_Datatype type, const char *representation)
{
    static int32_t stored[2 * BLOCKS];
    MPI_File file;
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    OK(MPI_File_open(MPI_COMM_SELF, "deep", mode, MPI_INFO_NULL, &file));
    OK(MPI_File_set_view(file, 0, MPI_BYTE, type, representation, MPI_INFO_NULL));
    OK(MPI_File_write(file, memory, 1, type, MPI_STATUS_IGNORE));
    FILE *plain = fopen("deep", "r");
    CHECK_EQUAL(fread(stored, 4, 2 * BLOCKS, plain), 2 * BLOCKS - 1);
    fclose(plain);
    for (int i = 0; i < 2 * BLOCKS - 1; i++)
        CHECK_EQUAL(*representation == 'e' ? (int32_t)be32toh(stored[i]) : stored[i],
                    i % 2 ? 0 : i + 1);
    OK(MPI_File_close(&file));
}

static void *use_deep_types(void *unused)
{
    for (int seed = 0; seed <= BLOCKS; seed += BLOCKS / 2) {
        MPI_Datatype type = grow(seed);
        for (int i = 0; i < 4 * BLOCKS; i++)
            memory[i / (2 * BLOCKS)][i % (2 * BLOCKS)] = i + 1;
        MPI_Pack(memory, 2, type, packed, sizeof packed, INTS(0), MPI_COMM_SELF);
        check_packed(false);
        MPI_Pack_external("external32", memory, 2, type, packed, sizeof packed, &(MPI_Aint){0});
        check_packed(true);
        write_through_view(type, "native");
        write_through_view(type, "external32");
        send_to_self(type);
        MPI_Type_free(&type);
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_attr_t small;
    test_start_threads(MPI_THREAD_SERIALIZED);
    pthread_attr_init(&small);
    CHECK_EQUAL(pthread_attr_setstacksize(&small, STACK_BYTES), 0);
    CHECK_EQUAL(pthread_create(&thread, &small, use_deep_types, NULL), 0);
    pthread_join(thread, NULL);
    return test_finish();
}

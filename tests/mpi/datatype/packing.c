/* Packing, external32, MPI_BOTTOM, and derived types in messages. */
/* ranks: 1 3 */
#include "check.h"

#include <wchar.h>

struct particle {
    char kind;
    double position[3];
    int id;
};

static MPI_Datatype particle_type(void)
{
    MPI_Datatype type;
    MPI_Type_create_struct(3, (int[]){1, 3, 1}, (MPI_Aint[]){0, 8, 32},
                           (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE, MPI_INT}, &type);
    MPI_Type_commit(&type);
    return type;
}

static void test_pack_from_bottom(void)
{
    static double far_away = 2.5;
    int near[2] = {7, 8}, position = 1, size;
    MPI_Aint addresses[2];
    MPI_Get_address(near, &addresses[0]);
    MPI_Get_address(&far_away, &addresses[1]);
    addresses[0] = MPI_Aint_add(addresses[0], sizeof(int));
    CHECK_EQUAL(MPI_Aint_diff(addresses[0], (MPI_Aint)near), sizeof(int));
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, addresses, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE},
                           &type);
    MPI_Type_commit(&type);
    char packed[25];
    MPI_Count wide_position = 13, wide_size;
    MPI_Pack_size(2, type, MPI_COMM_WORLD, &size);
    MPI_Pack_size_c(INT32_MAX, type, MPI_COMM_WORLD, &wide_size);
    CHECK(size == 24 && wide_size == 12LL * INT32_MAX);
    MPI_Pack(MPI_BOTTOM, 1, type, packed, sizeof packed, &position, MPI_COMM_WORLD);
    far_away = near[1] = -1;
    MPI_Pack_c(MPI_BOTTOM, 1, type, packed, sizeof packed, &wide_position, MPI_COMM_WORLD);
    CHECK(position == 13 && wide_position == 25);
    wide_position = 1;
    MPI_Unpack_c(packed, sizeof packed, &wide_position, MPI_BOTTOM, 1, type, MPI_COMM_WORLD);
    CHECK(near[1] == 8 && far_away == 2.5 && wide_position == 13);
    MPI_Unpack(packed, sizeof packed, &position, MPI_BOTTOM, 1, type, MPI_COMM_WORLD);
    CHECK(near[0] == 7 && near[1] == -1 && far_away == -1 && position == 25);
    MPI_Type_free(&type);
}

/* The first `significant` bytes of the value have to come back. */
static void check_external(MPI_Datatype type, const void *value, size_t significant,
                           const char *encoded, MPI_Aint bytes)
{
    char external[32], back[32];
    MPI_Aint size, position = 0;
    MPI_Count wide_size, wide_position = 0;
    MPI_Pack_external_size("external32", 1, type, &size);
    MPI_Pack_external_size_c("external32", 3, type, &wide_size);
    CHECK(size == bytes && wide_size == 3 * bytes);
    MPI_Pack_external("external32", value, 1, type, external, bytes, &position);
    CHECK(position == bytes && memcmp(external, encoded, bytes) == 0);
    MPI_Unpack_external_c("external32", encoded, bytes, &wide_position, back, 1, type);
    CHECK(wide_position == bytes && memcmp(back, value, significant) == 0);
    position = wide_position = 0;
    MPI_Pack_external_c("external32", value, 1, type, memset(external, 0, sizeof external), bytes,
                        &wide_position);
    MPI_Unpack_external("external32", external, bytes, &position, memset(back, 0, sizeof back), 1,
                        type);
    CHECK(position == bytes && memcmp(back, value, significant) == 0);
}

static void test_external32(void)
{
    check_external(MPI_INT, &(int){0x01020304}, 4, "\1\2\3\4", 4);
    check_external(MPI_LONG, &(long){-2}, 8, "\xff\xff\xff\xfe", 4);
    check_external(MPI_UNSIGNED_LONG, &(unsigned long){0xfffffffe}, 8, "\xff\xff\xff\xfe", 4);
    check_external(MPI_WCHAR, &(wchar_t){0xa0ac}, 4, "\xa0\xac", 2);
    check_external(MPI_DOUBLE, &(double){-2}, 8, "\xc0\0\0\0\0\0\0\0", 8);
    check_external(MPI_LONG_DOUBLE, &(long double){1 + 0x1p-60L}, 10,
                   "\x3f\xff\0\0\0\0\0\0\0\x10\0\0\0\0\0\0", 16);
    check_external(MPI_COMPLEX, (float[]){1, 2}, 8, "\x3f\x80\0\0\x40\0\0\0", 8);
    check_external(MPI_INTEGER16, (int64_t[]){1, 2}, 16, "\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0\1", 16);
    check_external(MPI_LONG_INT, (int[]){5, 0, 6}, 12, "\0\0\0\5\0\0\0\6", 8);
}

static void test_element_counts(void)
{
    MPI_Datatype type = particle_type();
    struct particle particles[3];
    char stream[29 + 17] = {0};
    MPI_Status status;
    int count;
    MPI_Count wide;
    MPI_Sendrecv(stream, sizeof stream, MPI_PACKED, 0, 0, particles, 3, type, 0, 0, MPI_COMM_SELF,
                 &status);
    MPI_Get_elements(&status, type, &count);
    CHECK_EQUAL(count, 5 + 3);
    MPI_Get_elements(&status, MPI_INT, &count);
    CHECK_EQUAL(count, MPI_UNDEFINED);
    MPI_Status_set_elements(&status, type, 10);
    MPI_Get_count(&status, type, &count);
    CHECK_EQUAL(count, 2);
    MPI_Status_set_elements_c(&status, type, 5000000001);
    MPI_Get_elements_x(&status, MPI_BYTE, &wide);
    CHECK_EQUAL(wide, 29000000001);
    MPI_Status_set_elements_x(&status, MPI_2INT, 5000000001);
    MPI_Get_elements_c(&status, MPI_INT, &wide);
    MPI_Get_elements(&status, MPI_INT, &count);
    CHECK(wide == 5000000001 && count == MPI_UNDEFINED);
    MPI_Type_free(&type);
}

/* The receiver's type differs from the sender's, and both are freed while the message is under way.
 */
static void pass_particles_round(int count)
{
    struct particle *out = test_allocate(count * sizeof *out),
                    *in = test_allocate(2 * sizeof *in * count);
    for (int i = 0; i < count; i++)
        out[i] = (struct particle){(char)i, {i, world_rank, -i}, 3 * i};
    int previous = (world_rank + world_size - 1) % world_size;
    MPI_Datatype type = particle_type(), every_other;
    MPI_Type_vector(count, 1, 2, type, &every_other);
    MPI_Type_commit(&every_other);
    MPI_Request requests[2];
    MPI_Isend(out, count, type, (world_rank + 1) % world_size, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(in, 1, every_other, previous, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Type_free(&type);
    MPI_Type_free(&every_other);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < count; i++) {
        const struct particle *seen = &in[2 * i];
        CHECK(seen->kind == (char)i && seen->id == 3 * i && seen[1].id == 0);
        CHECK(seen->position[0] == i && seen->position[1] == previous && seen->position[2] == -i);
    }
    free(out);
    free(in);
}

int main(void)
{
    test_start();
    test_pack_from_bottom();
    test_external32();
    test_element_counts();
    for (int count = 1; count < 100000; count *= 7)
        pass_particles_round(count);
    return test_finish();
}

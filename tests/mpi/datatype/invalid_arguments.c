/* Bad arguments to datatype, packing and operation calls give their error classes. */
/* ranks: 1 */
#include "check.h"

static void test_constructors(void)
{
    MPI_Datatype type;
    CHECK_ERROR(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Type_contiguous(1, MPI_DATATYPE_NULL, &type), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Type_contiguous(1, MPI_INT, NULL), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_indexed(2, INTS(1, -1), INTS(0, 1), MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_indexed(2, NULL, INTS(0, 1), MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_create_struct(1, INTS(1), (MPI_Aint[]){0},
                                       (MPI_Datatype[]){MPI_DATATYPE_NULL}, &type),
                MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Type_create_f90_real(MPI_UNDEFINED, MPI_UNDEFINED, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_create_f90_integer(39, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_match_size(MPI_TYPECLASS_REAL, 3, &type), MPI_ERR_ARG);
}

static int try_subarray(int ndims, int size, int subsize, int start, int order)
{
    MPI_Datatype type;
    return MPI_Type_create_subarray(ndims, &size, &subsize, &start, order, MPI_INT, &type);
}

static int try_darray(int size, int rank, int distribution, int argument, int processes)
{
    MPI_Datatype type;
    return MPI_Type_create_darray(size, rank, 1, INTS(10), &distribution, &argument, &processes,
                                  MPI_ORDER_C, MPI_INT, &type);
}

static void test_arrays(void)
{
    CHECK_ERROR(try_subarray(0, 4, 2, 0, MPI_ORDER_C), MPI_ERR_ARG);
    CHECK_ERROR(try_subarray(1, 4, 2, 3, MPI_ORDER_C), MPI_ERR_ARG);
    CHECK_ERROR(try_subarray(1, 4, 2, -1, MPI_ORDER_C), MPI_ERR_ARG);
    CHECK_ERROR(try_subarray(1, 4, 2, 0, 9999), MPI_ERR_ARG);
    CHECK_ERROR(try_darray(2, 2, MPI_DISTRIBUTE_CYCLIC, 1, 2), MPI_ERR_ARG);
    CHECK_ERROR(try_darray(2, 0, MPI_DISTRIBUTE_CYCLIC, 1, 3), MPI_ERR_ARG);
    CHECK_ERROR(try_darray(2, 0, MPI_DISTRIBUTE_CYCLIC, 1, 0), MPI_ERR_ARG);
    CHECK_ERROR(try_darray(2, 0, MPI_DISTRIBUTE_CYCLIC, 0, 2), MPI_ERR_ARG);
    CHECK_ERROR(try_darray(2, 0, MPI_DISTRIBUTE_BLOCK, 4, 2), MPI_ERR_ARG);
    CHECK_ERROR(try_darray(2, 0, 9999, 5, 2), MPI_ERR_ARG);
}

static void test_overflow(void)
{
    const MPI_Count big = (MPI_Count)1 << 62, sizes[] = {1 << 30, 1 << 30, 1 << 30},
                    ones[] = {1, 1, 1};
    MPI_Datatype type;
    MPI_Count size;
    MPI_Status status;
    CHECK_ERROR(MPI_Type_contiguous_c(big, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_vector_c(2, 1, big, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_create_hvector_c(big, 1, 0, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_create_hindexed_block_c(2, 1, (MPI_Count[]){-big, big}, MPI_INT, &type),
                MPI_ERR_ARG);
    const MPI_Count near[] = {0, 5}, far[] = {0, big}, unequal[] = {1, 2}, huge[] = {big, big};
    CHECK_ERROR(MPI_Type_create_indexed_block_c(2, 1, far, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_indexed_c(2, unequal, far, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_indexed_c(2, far, near, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_indexed_c(2, huge, near, MPI_CHAR, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_create_hindexed_c(2, far, near, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(
        MPI_Type_create_hindexed_c(2, unequal, (MPI_Count[]){0, INT64_MAX - 5}, MPI_INT, &type),
        MPI_ERR_ARG);
    MPI_Datatype widest;
    OK(MPI_Type_create_resized_c(MPI_CHAR, 0, INT64_MAX, &widest));
    OK(MPI_Type_create_hindexed_c(2, (MPI_Count[]){1, 0}, near, widest, &type));
    OK(MPI_Type_size_c(type, &size));
    CHECK_EQUAL(size, 1);
    OK(MPI_Type_free(&type));
    OK(MPI_Type_free(&widest));
    CHECK_ERROR(MPI_Type_create_resized_c(MPI_INT, big, big, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_create_subarray_c(3, sizes, ones, ones, MPI_ORDER_C, MPI_INT, &type),
                MPI_ERR_ARG);
    CHECK_ERROR(MPI_Pack_size_c(big, MPI_INT, MPI_COMM_SELF, &size), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Status_set_elements_x(&status, MPI_INT, big), MPI_ERR_COUNT);
}

static void test_freeing_and_decoding(void)
{
    MPI_Datatype type = MPI_INT, outer, stale;
    int numbers[4];
    CHECK_ERROR(MPI_Type_free(&type), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Op_free(&(MPI_Op){MPI_SUM}), MPI_ERR_OP);
    CHECK_ERROR(MPI_Type_get_contents(MPI_INT, 4, 0, 1, numbers, NULL, &type), MPI_ERR_TYPE);
    MPI_Type_contiguous_c(2, MPI_INT, &type);
    CHECK_ERROR(MPI_Type_get_envelope(type, numbers, numbers + 1, numbers + 2, numbers + 3),
                MPI_ERR_TYPE);
    MPI_Type_vector(2, 1, 2, type, &outer);
    CHECK_ERROR(MPI_Type_get_contents(outer, 2, 0, 1, numbers, NULL, &stale), MPI_ERR_ARG);
    stale = type;
    MPI_Type_free(&type);
    CHECK_ERROR(MPI_Type_free(&stale), MPI_ERR_TYPE);
    MPI_Type_free(&outer);
    CHECK_ERROR(MPI_Type_size(stale, numbers), MPI_ERR_TYPE);
}

static void test_data(void)
{
    int data[4] = {0}, other[4] = {0}, position = 4;
    MPI_Aint at = 0;
    MPI_Datatype mixed;
    MPI_Op op;
    MPI_Type_create_struct(2, INTS(1, 1), (MPI_Aint[]){0, 4}, (MPI_Datatype[]){MPI_INT, MPI_FLOAT},
                           &mixed);
    CHECK_ERROR(MPI_Pack(data, 1, mixed, other, 16, &position, MPI_COMM_SELF), MPI_ERR_TYPE);
    MPI_Type_commit(&mixed);
    CHECK_ERROR(MPI_Pack(data, 4, MPI_INT, other, 16, &position, MPI_COMM_SELF), MPI_ERR_TRUNCATE);
    CHECK_ERROR(MPI_Unpack(data, 16, &position, other, 4, MPI_INT, MPI_COMM_SELF),
                MPI_ERR_TRUNCATE);
    CHECK_ERROR(MPI_Pack(data, 1, MPI_INT, NULL, 16, &position, MPI_COMM_SELF), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Pack(data, 1, MPI_INT, other, 16, INTS(-1), MPI_COMM_SELF), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Pack_external("native", data, 1, MPI_INT, other, 16, &at),
                MPI_ERR_UNSUPPORTED_DATAREP);
    CHECK_ERROR(MPI_Pack_external("external32", &(long){1L << 31}, 1, MPI_LONG, other, 16, &at),
                MPI_ERR_CONVERSION);
    CHECK(position == 4 && at == 0);
    CHECK_ERROR(MPI_Reduce_local(data, other, 1, mixed, MPI_SUM), MPI_ERR_OP);
    CHECK_ERROR(MPI_Reduce_local(MPI_IN_PLACE, other, 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER);
    if (!HAS_OPENMPI_SLIPS)
        CHECK_ERROR(MPI_Reduce_local(data, data, 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Op_create(NULL, true, &op), MPI_ERR_ARG);
    MPI_Type_free(&mixed);
}

int main(void)
{
    test_start();
    test_return_errors();
    test_constructors();
    test_arrays();
    test_overflow();
    test_freeing_and_decoding();
    test_data();
    return test_finish();
}

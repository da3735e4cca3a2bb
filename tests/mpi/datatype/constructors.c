/* Every constructor in both widths: the ints that it selects, and its envelope and contents. Then
 * the padding, names and handles of the types made. */
/* ranks: 1 */
#include "check.h"

struct numbers {
    int length;
    MPI_Count values[16];
};

#define NUMBERS(...)                                                                               \
    (struct numbers)                                                                               \
    {                                                                                              \
        sizeof((MPI_Count[]){__VA_ARGS__}) / sizeof(MPI_Count),                                    \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define NONE                                                                                       \
    (struct numbers)                                                                               \
    {                                                                                              \
        0,                                                                                         \
        {                                                                                          \
            0                                                                                      \
        }                                                                                          \
    }
#define AINTS(...)                                                                                 \
    (MPI_Aint[])                                                                                   \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define COUNTS(...)                                                                                \
    (MPI_Count[])                                                                                  \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

static void check_selects(MPI_Datatype type, struct numbers indexes, MPI_Aint lb, MPI_Aint extent)
{
    int source[64], packed[64], position = 0, size;
    for (int i = 0; i < LENGTH_OF(source); i++)
        source[i] = i;
    MPI_Type_commit(&type);
    MPI_Pack(source, 1, type, packed, sizeof packed, &position, MPI_COMM_SELF);
    MPI_Type_size(type, &size);
    CHECK(position == size && size == indexes.length * 4);
    for (int i = 0; i < indexes.length; i++)
        CHECK_EQUAL(packed[i], indexes.values[i]);
    MPI_Aint bounds[2];
    MPI_Type_get_extent(type, &bounds[0], &bounds[1]);
    CHECK(bounds[0] == lb && bounds[1] == extent);
}

/* Frees the type. */
static void check_contents(MPI_Datatype type, int combiner, struct numbers integers,
                           struct numbers addresses, struct numbers large)
{
    MPI_Count lengths[4], seen_large[16];
    MPI_Aint seen_addresses[16];
    MPI_Datatype types[2];
    int seen_combiner, seen_integers[16], narrow[3];
    MPI_Type_get_envelope_c(type, &lengths[0], &lengths[1], &lengths[2], &lengths[3],
                            &seen_combiner);
    CHECK_EQUAL(seen_combiner, combiner);
    CHECK(lengths[0] == integers.length && lengths[1] == addresses.length &&
          lengths[2] == large.length);
    CHECK_EQUAL(lengths[3], combiner == MPI_COMBINER_STRUCT ? 2 : 1);
    if (large.length) {
        MPI_Type_get_contents_c(type, 16, 16, 16, 2, seen_integers, seen_addresses, seen_large,
                                types);
    } else {
        MPI_Type_get_envelope(type, &narrow[0], &narrow[1], &narrow[2], &seen_combiner);
        CHECK(narrow[0] == lengths[0] && narrow[1] == lengths[1] && narrow[2] == lengths[3]);
        MPI_Type_get_contents(type, 16, 16, 2, seen_integers, seen_addresses, types);
    }
    for (int i = 0; i < integers.length; i++)
        CHECK_EQUAL(seen_integers[i], integers.values[i]);
    for (int i = 0; i < addresses.length; i++)
        CHECK_EQUAL(seen_addresses[i], addresses.values[i]);
    for (int i = 0; i < large.length; i++)
        CHECK_EQUAL(seen_large[i], large.values[i]);
    CHECK(types[0] == MPI_INT);
    MPI_Type_free(&type);
    CHECK(type == MPI_DATATYPE_NULL);
}

/* types[1] is from the _c form, where every number is a large count. */
static void check_both(MPI_Datatype types[2], int combiner, struct numbers integers,
                       struct numbers addresses, struct numbers indexes, MPI_Aint lb,
                       MPI_Aint extent)
{
    struct numbers all = integers;
    for (int i = 0; i < addresses.length; i++)
        all.values[all.length++] = addresses.values[i];
    check_selects(types[0], indexes, lb, extent);
    check_selects(types[1], indexes, lb, extent);
    check_contents(types[0], combiner, integers, addresses, NONE);
    check_contents(types[1], combiner, NONE, NONE, all);
}

static void test_regular_types(void)
{
    MPI_Datatype types[2];
    MPI_Type_contiguous(3, MPI_INT, &types[0]);
    MPI_Type_contiguous_c(3, MPI_INT, &types[1]);
    check_both(types, MPI_COMBINER_CONTIGUOUS, NUMBERS(3), NONE, NUMBERS(0, 1, 2), 0, 12);
    MPI_Type_vector(3, 2, 5, MPI_INT, &types[0]);
    MPI_Type_vector_c(3, 2, 5, MPI_INT, &types[1]);
    check_both(types, MPI_COMBINER_VECTOR, NUMBERS(3, 2, 5), NONE, NUMBERS(0, 1, 5, 6, 10, 11), 0,
               48);
    MPI_Type_create_hvector(3, 1, 12, MPI_INT, &types[0]);
    MPI_Type_create_hvector_c(3, 1, 12, MPI_INT, &types[1]);
    check_both(types, MPI_COMBINER_HVECTOR, NUMBERS(3, 1), NUMBERS(12), NUMBERS(0, 3, 6), 0, 28);
    MPI_Type_create_resized(MPI_INT, -3, 9, &types[0]);
    MPI_Type_create_resized_c(MPI_INT, -3, 9, &types[1]);
    check_both(types, MPI_COMBINER_RESIZED, NONE, NUMBERS(-3, 9), NUMBERS(0), -3, 9);
    MPI_Type_dup(MPI_INT, &types[0]);
    check_contents(types[0], MPI_COMBINER_DUP, NONE, NONE, NONE);
}

static void test_lists(void)
{
    MPI_Datatype types[2], members[] = {MPI_INT, MPI_2INT};
    MPI_Type_indexed(2, INTS(2, 1), INTS(7, 1), MPI_INT, &types[0]);
    MPI_Type_indexed_c(2, COUNTS(2, 1), COUNTS(7, 1), MPI_INT, &types[1]);
    check_both(types, MPI_COMBINER_INDEXED, NUMBERS(2, 2, 1, 7, 1), NONE, NUMBERS(7, 8, 1), 4, 32);
    MPI_Type_create_hindexed(2, INTS(2, 1), AINTS(28, 4), MPI_INT, &types[0]);
    MPI_Type_create_hindexed_c(2, COUNTS(2, 1), COUNTS(28, 4), MPI_INT, &types[1]);
    check_both(types, MPI_COMBINER_HINDEXED, NUMBERS(2, 2, 1), NUMBERS(28, 4), NUMBERS(7, 8, 1), 4,
               32);
    MPI_Type_create_indexed_block(2, 2, INTS(7, 1), MPI_INT, &types[0]);
    MPI_Type_create_indexed_block_c(2, 2, COUNTS(7, 1), MPI_INT, &types[1]);
    check_both(types, MPI_COMBINER_INDEXED_BLOCK, NUMBERS(2, 2, 7, 1), NONE, NUMBERS(7, 8, 1, 2), 4,
               32);
    MPI_Type_create_hindexed_block(2, 1, AINTS(28, 4), MPI_INT, &types[0]);
    MPI_Type_create_hindexed_block_c(2, 1, COUNTS(28, 4), MPI_INT, &types[1]);
    check_both(types, MPI_COMBINER_HINDEXED_BLOCK, NUMBERS(2, 1), NUMBERS(28, 4), NUMBERS(7, 1), 4,
               28);
    MPI_Type_create_struct(2, INTS(2, 1), AINTS(0, 20), members, &types[0]);
    MPI_Type_create_struct_c(2, COUNTS(2, 1), COUNTS(0, 20), members, &types[1]);
    check_both(types, MPI_COMBINER_STRUCT, NUMBERS(2, 2, 1), NUMBERS(0, 20), NUMBERS(0, 1, 5, 6), 0,
               28);
}

static void test_arrays(void)
{
    enum {
        C = MPI_ORDER_C,
        F = MPI_ORDER_FORTRAN,
        BLOCK = MPI_DISTRIBUTE_BLOCK,
        CYCLIC = MPI_DISTRIBUTE_CYCLIC,
        DEFAULT = MPI_DISTRIBUTE_DFLT_DARG
    };
    MPI_Datatype type;
    MPI_Type_create_subarray(2, INTS(4, 5), INTS(2, 2), INTS(1, 3), C, MPI_INT, &type);
    check_selects(type, NUMBERS(8, 9, 13, 14), 0, 80);
    check_contents(type, MPI_COMBINER_SUBARRAY, NUMBERS(2, 4, 5, 2, 2, 1, 3, C), NONE, NONE);
    MPI_Type_create_subarray_c(2, COUNTS(4, 5), COUNTS(2, 2), COUNTS(1, 3), F, MPI_INT, &type);
    check_selects(type, NUMBERS(13, 14, 17, 18), 0, 80);
    check_contents(type, MPI_COMBINER_SUBARRAY, NUMBERS(2, F), NONE, NUMBERS(4, 5, 2, 2, 1, 3));
    MPI_Type_create_darray(4, 2, 2, INTS(3, 5), INTS(BLOCK, CYCLIC), INTS(DEFAULT, 2), INTS(2, 2),
                           C, MPI_INT, &type);
    check_selects(type, NUMBERS(10, 11, 14), 0, 60);
    check_contents(type, MPI_COMBINER_DARRAY,
                   NUMBERS(4, 2, 2, 3, 5, BLOCK, CYCLIC, DEFAULT, 2, 2, 2, C), NONE, NONE);
    MPI_Type_create_darray_c(4, 2, 2, COUNTS(3, 5), INTS(BLOCK, CYCLIC), INTS(DEFAULT, 2),
                             INTS(2, 2), F, MPI_INT, &type);
    check_selects(type, NUMBERS(2, 5, 14), 0, 60);
    check_contents(type, MPI_COMBINER_DARRAY, NUMBERS(4, 2, 2, BLOCK, CYCLIC, DEFAULT, 2, 2, 2, F),
                   NONE, NUMBERS(3, 5));
}

/* It has 2^50 blocks, so this also shows that memory follows the description. */
static void test_huge_type(void)
{
    const MPI_Count blocks = (MPI_Count)1 << 50;
    MPI_Datatype vector, type;
    MPI_Type_vector_c(blocks, 1, 2, MPI_INT, &vector);
    MPI_Type_create_resized(vector, -4, 8 * blocks, &type);
    MPI_Type_free(&vector);
    MPI_Type_commit(&type);
    int narrow;
    MPI_Type_size(type, &narrow);
    CHECK_EQUAL(narrow, MPI_UNDEFINED);
    for (int x = 0; x < 2; x++) {
        MPI_Count size, lb, extent;
        (x ? MPI_Type_size_x : MPI_Type_size_c)(type, &size);
        (x ? MPI_Type_get_extent_x : MPI_Type_get_extent_c)(type, &lb, &extent);
        CHECK(size == 4 * blocks && lb == -4 && extent == 8 * blocks);
        (x ? MPI_Type_get_true_extent_x : MPI_Type_get_true_extent_c)(type, &lb, &extent);
        CHECK(lb == 0 && extent == 8 * blocks - 4);
    }
    /* The freed vector lives on inside, and can be had back. */
    MPI_Aint bounds[2];
    MPI_Type_get_contents(type, 0, 2, 1, NULL, bounds, &vector);
    MPI_Type_free(&type);
    MPI_Type_get_true_extent(vector, &bounds[0], &bounds[1]);
    CHECK_EQUAL(bounds[1], 8 * blocks - 4);
    MPI_Type_free(&vector);
}

/* An element at an odd offset keeps its padding, so it lies within the whole. */
static void test_nested_padding(void)
{
    MPI_Datatype inner, outer;
    MPI_Aint lb, extent;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4},
                           (MPI_Datatype[]){MPI_INT32_T, MPI_CHAR}, &inner);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 1}, (MPI_Datatype[]){MPI_CHAR, inner},
                           &outer);
    MPI_Type_get_extent(outer, &lb, &extent);
    CHECK(lb == 0 && extent == 12);
    MPI_Type_free(&outer);
    MPI_Type_free(&inner);
}

/* A char after one of each C type: the extent is that of the compiler's struct. */
static void test_alignment(void)
{
#define MEMBER(c_type, handle)                                                                     \
    {                                                                                              \
        handle, sizeof(c_type), sizeof(struct {                                                    \
            c_type first;                                                                          \
            char last;                                                                             \
        })                                                                                         \
    }
    static const struct {
        MPI_Datatype type;
        MPI_Aint size, extent;
    } members[] = {
        MEMBER(bool, MPI_C_BOOL),
        MEMBER(short, MPI_SHORT),
        MEMBER(long, MPI_LONG),
        MEMBER(float, MPI_FLOAT),
        MEMBER(long double, MPI_LONG_DOUBLE),
        MEMBER(float _Complex, MPI_C_FLOAT_COMPLEX),
        MEMBER(double _Complex, MPI_DOUBLE_COMPLEX),
        MEMBER(long double _Complex, MPI_C_LONG_DOUBLE_COMPLEX),
        MEMBER(__int128, MPI_INTEGER16),
    };
    for (int i = 0; i < LENGTH_OF(members); i++) {
        MPI_Datatype type;
        MPI_Aint lb, extent;
        MPI_Type_create_struct(2, INTS(1, 1), AINTS(0, members[i].size),
                               (MPI_Datatype[]){members[i].type, MPI_CHAR}, &type);
        MPI_Type_get_extent(type, &lb, &extent);
        CHECK_EQUAL(extent, members[i].extent);
        MPI_Type_free(&type);
    }
}

static int size_of(MPI_Datatype type)
{
    int size = 0;
    MPI_Type_size(type, &size);
    return size;
}

static void test_types_by_size(void)
{
    MPI_Datatype type, again;
    MPI_Type_create_f90_integer(10, &type);
    CHECK_EQUAL(size_of(type), 8);
    MPI_Type_create_f90_complex(6, MPI_UNDEFINED, &type);
    CHECK_EQUAL(size_of(type), 8);
    MPI_Type_create_f90_real(MPI_UNDEFINED, 38, &type);
    MPI_Type_create_f90_real(MPI_UNDEFINED, 38, &again);
    CHECK(size_of(type) == 8 && type == again);
    int integers, addresses, types, combiner, arguments[2];
    MPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    CHECK(integers == 2 && addresses == 0 && types == 0 && combiner == MPI_COMBINER_F90_REAL);
    MPI_Type_get_contents(type, 2, 0, 0, arguments, NULL, NULL);
    CHECK(arguments[0] == MPI_UNDEFINED && arguments[1] == 38);
    double sum = 1.5;
    MPI_Reduce_local(&(double){2}, &sum, 1, type, MPI_SUM);
    CHECK(sum == 3.5);

    MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 16, &type);
    CHECK(type == MPI_COMPLEX16);
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &type);
    CHECK(type == MPI_DOUBLE_INT);
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_FLOAT, &type);
    CHECK(type == MPI_DATATYPE_NULL);
}

static bool is_named(MPI_Datatype type, const char *wanted)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Type_get_name(type, name, &length);
    return strcmp(name, wanted) == 0 && length == (int)strlen(wanted);
}

static void test_names(void)
{
    MPI_Datatype type;
    MPI_Type_dup(MPI_INT, &type);
    CHECK(is_named(MPI_UINT8_T, "MPI_UINT8_T") && is_named(MPI_2REAL, "MPI_2REAL"));
    CHECK(is_named(MPI_C_FLOAT_COMPLEX, "MPI_C_COMPLEX") &&
          is_named(MPI_LONG_LONG, "MPI_LONG_LONG_INT"));
    CHECK(is_named(type, "") && is_named(MPI_DATATYPE_NULL, "MPI_DATATYPE_NULL"));
    MPI_Type_set_name(type, " halo  ");
    CHECK(is_named(type, " halo"));
    char long_name[300] = {0};
    MPI_Type_set_name(type, memset(long_name, 'x', sizeof long_name - 1));
    long_name[MPI_MAX_OBJECT_NAME - 1] = '\0';
    CHECK(is_named(type, long_name));
    MPI_Type_free(&type);
}

static int count_deletion(MPI_Datatype type, int keyval, void *value, void *deletions)
{
    (void)type, (void)keyval, (void)value;
    ++*(int *)deletions;
    return MPI_SUCCESS;
}

static void test_attributes_go_with_the_last_handle(void)
{
    int keyval, deletions = 0;
    MPI_Datatype type, copy, second_handle;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, count_deletion, &keyval, &deletions);
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_set_attr(type, keyval, NULL);
    MPI_Type_dup(type, &copy);
    MPI_Type_get_contents(copy, 0, 0, 1, NULL, NULL, &second_handle);
    MPI_Type_free(&second_handle);
    CHECK_EQUAL(deletions, 0);
    MPI_Type_free(&type);
    CHECK_EQUAL(deletions, 1);
    MPI_Type_free(&copy);
    CHECK_EQUAL(deletions, 2);
    MPI_Type_free_keyval(&keyval);
}

static void test_the_next_type_takes_the_last_freed_handle(void)
{
    MPI_Datatype types[200], last;
    for (int i = 0; i < LENGTH_OF(types); i++)
        MPI_Type_contiguous(i, MPI_CHAR, &types[i]);
    for (int i = 0; i < LENGTH_OF(types); i++) {
        CHECK_EQUAL(size_of(types[i]), i);
        MPI_Type_free(&types[i]);
    }
    MPI_Type_dup(MPI_INT, &last);
    MPI_Type_set_name(last, "old");
    MPI_Type_free(&(MPI_Datatype){last});
    MPI_Type_dup(MPI_SHORT, &types[0]);
    CHECK(types[0] == last && size_of(last) == 2 && is_named(last, ""));
    MPI_Type_free(&types[0]);
}

int main(void)
{
    test_start();
    test_regular_types();
    test_lists();
    test_arrays();
    test_huge_type();
    test_alignment();
    test_nested_padding();
    test_types_by_size();
    test_names();
    test_the_next_type_takes_the_last_freed_handle();
    test_attributes_go_with_the_last_handle();
    return test_finish();
}

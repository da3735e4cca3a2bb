#include "datatype/predefined.h"

#include <limits.h>
#include <mpi.h>
#include <wchar.h>

static_assert(sizeof(long) == 8 && sizeof(wchar_t) == 4, "the tables describe 64-bit Linux");
static_assert(sizeof(long double) == 16, "the tables describe 64-bit Linux");

static const struct {
    enum type_class type_class;
    int size, alignment;
} formats[] = {
    [OPERAND_INT8] = {CLASS_INTEGER, 1, 1},
    [OPERAND_INT16] = {CLASS_INTEGER, 2, 2},
    [OPERAND_INT32] = {CLASS_INTEGER, 4, 4},
    [OPERAND_INT64] = {CLASS_INTEGER, 8, 8},
    [OPERAND_INT128] = {CLASS_INTEGER, 16, 16},
    [OPERAND_UINT8] = {CLASS_INTEGER, 1, 1},
    [OPERAND_UINT16] = {CLASS_INTEGER, 2, 2},
    [OPERAND_UINT32] = {CLASS_INTEGER, 4, 4},
    [OPERAND_UINT64] = {CLASS_INTEGER, 8, 8},
    [OPERAND_LOGICAL8] = {CLASS_LOGICAL, 1, 1},
    [OPERAND_LOGICAL16] = {CLASS_LOGICAL, 2, 2},
    [OPERAND_LOGICAL32] = {CLASS_LOGICAL, 4, 4},
    [OPERAND_LOGICAL64] = {CLASS_LOGICAL, 8, 8},
    [OPERAND_LOGICAL128] = {CLASS_LOGICAL, 16, 16},
    [OPERAND_REAL16] = {CLASS_REAL, 2, 2},
    [OPERAND_REAL32] = {CLASS_REAL, 4, 4},
    [OPERAND_REAL64] = {CLASS_REAL, 8, 8},
    [OPERAND_REAL128] = {CLASS_REAL, 16, 16},
    [OPERAND_LONG_DOUBLE] = {CLASS_REAL, 16, 16},
    [OPERAND_COMPLEX16] = {CLASS_COMPLEX, 4, 2},
    [OPERAND_COMPLEX32] = {CLASS_COMPLEX, 8, 4},
    [OPERAND_COMPLEX64] = {CLASS_COMPLEX, 16, 8},
    [OPERAND_COMPLEX128] = {CLASS_COMPLEX, 32, 16},
    [OPERAND_LONG_DOUBLE_COMPLEX] = {CLASS_COMPLEX, 32, 16},
    [OPERAND_BYTE] = {CLASS_BYTE, 1, 1},
    [OPERAND_OPAQUE8] = {CLASS_OPAQUE, 1, 1},
    [OPERAND_OPAQUE32] = {CLASS_OPAQUE, 4, 4},
};

#define NAMED(handle) handle, #handle
#define OPERAND_PLAIN_CHAR (CHAR_MIN < 0 ? OPERAND_INT8 : OPERAND_UINT8)

static const struct basic_row {
    MPI_Datatype handle;
    const char *name;
    enum operand operand;
    int external_size;
} basic_rows[] = {
    {NAMED(MPI_AINT), OPERAND_INT64, 8},
    {NAMED(MPI_COUNT), OPERAND_INT64, 8},
    {NAMED(MPI_OFFSET), OPERAND_INT64, 8},
    {NAMED(MPI_PACKED), OPERAND_OPAQUE8, 1},
    {NAMED(MPI_SHORT), OPERAND_INT16, 2},
    {NAMED(MPI_INT), OPERAND_INT32, 4},
    {NAMED(MPI_LONG), OPERAND_INT64, 4},
    {NAMED(MPI_LONG_LONG_INT), OPERAND_INT64, 8},
    {NAMED(MPI_UNSIGNED_SHORT), OPERAND_UINT16, 2},
    {NAMED(MPI_UNSIGNED), OPERAND_UINT32, 4},
    {NAMED(MPI_UNSIGNED_LONG), OPERAND_UINT64, 4},
    {NAMED(MPI_UNSIGNED_LONG_LONG), OPERAND_UINT64, 8},
    {NAMED(MPI_FLOAT), OPERAND_REAL32, 4},
    {NAMED(MPI_DOUBLE), OPERAND_REAL64, 8},
    {NAMED(MPI_LONG_DOUBLE), OPERAND_LONG_DOUBLE, 16},
    {NAMED(MPI_C_COMPLEX), OPERAND_COMPLEX32, 8},
    {NAMED(MPI_C_DOUBLE_COMPLEX), OPERAND_COMPLEX64, 16},
    {NAMED(MPI_C_LONG_DOUBLE_COMPLEX), OPERAND_LONG_DOUBLE_COMPLEX, 32},
    {NAMED(MPI_CXX_FLOAT_COMPLEX), OPERAND_COMPLEX32, 8},
    {NAMED(MPI_CXX_DOUBLE_COMPLEX), OPERAND_COMPLEX64, 16},
    {NAMED(MPI_CXX_LONG_DOUBLE_COMPLEX), OPERAND_LONG_DOUBLE_COMPLEX, 32},
    {NAMED(MPI_C_BOOL), OPERAND_LOGICAL8, 1},
    {NAMED(MPI_CXX_BOOL), OPERAND_LOGICAL8, 1},
    {NAMED(MPI_WCHAR), OPERAND_OPAQUE32, 2},
    {NAMED(MPI_CHAR), OPERAND_PLAIN_CHAR, 1},
    {NAMED(MPI_SIGNED_CHAR), OPERAND_INT8, 1},
    {NAMED(MPI_UNSIGNED_CHAR), OPERAND_UINT8, 1},
    {NAMED(MPI_BYTE), OPERAND_BYTE, 1},
    {NAMED(MPI_INT8_T), OPERAND_INT8, 1},
    {NAMED(MPI_UINT8_T), OPERAND_UINT8, 1},
    {NAMED(MPI_INT16_T), OPERAND_INT16, 2},
    {NAMED(MPI_UINT16_T), OPERAND_UINT16, 2},
    {NAMED(MPI_INT32_T), OPERAND_INT32, 4},
    {NAMED(MPI_UINT32_T), OPERAND_UINT32, 4},
    {NAMED(MPI_INT64_T), OPERAND_INT64, 8},
    {NAMED(MPI_UINT64_T), OPERAND_UINT64, 8},
    {NAMED(MPI_LOGICAL), OPERAND_LOGICAL32, 4},
    {NAMED(MPI_INTEGER), OPERAND_INT32, 4},
    {NAMED(MPI_REAL), OPERAND_REAL32, 4},
    {NAMED(MPI_DOUBLE_PRECISION), OPERAND_REAL64, 8},
    {NAMED(MPI_COMPLEX), OPERAND_COMPLEX32, 8},
    {NAMED(MPI_DOUBLE_COMPLEX), OPERAND_COMPLEX64, 16},
    {NAMED(MPI_CHARACTER), OPERAND_PLAIN_CHAR, 1},
    {NAMED(MPI_LOGICAL1), OPERAND_LOGICAL8, 1},
    {NAMED(MPI_LOGICAL2), OPERAND_LOGICAL16, 2},
    {NAMED(MPI_LOGICAL4), OPERAND_LOGICAL32, 4},
    {NAMED(MPI_LOGICAL8), OPERAND_LOGICAL64, 8},
    {NAMED(MPI_LOGICAL16), OPERAND_LOGICAL128, 16},
    {NAMED(MPI_INTEGER1), OPERAND_INT8, 1},
    {NAMED(MPI_INTEGER2), OPERAND_INT16, 2},
    {NAMED(MPI_INTEGER4), OPERAND_INT32, 4},
    {NAMED(MPI_INTEGER8), OPERAND_INT64, 8},
    {NAMED(MPI_INTEGER16), OPERAND_INT128, 16},
    {NAMED(MPI_REAL2), OPERAND_REAL16, 2},
    {NAMED(MPI_REAL4), OPERAND_REAL32, 4},
    {NAMED(MPI_REAL8), OPERAND_REAL64, 8},
    {NAMED(MPI_REAL16), OPERAND_REAL128, 16},
    {NAMED(MPI_COMPLEX4), OPERAND_COMPLEX16, 4},
    {NAMED(MPI_COMPLEX8), OPERAND_COMPLEX32, 8},
    {NAMED(MPI_COMPLEX16), OPERAND_COMPLEX64, 16},
    {NAMED(MPI_COMPLEX32), OPERAND_COMPLEX128, 32},
};

static const struct pair_row {
    MPI_Datatype handle;
    const char *name;
    enum operand operand;
    MPI_Datatype value, index;
} pair_rows[] = {
    {NAMED(MPI_FLOAT_INT), OPERAND_FLOAT_INT, MPI_FLOAT, MPI_INT},
    {NAMED(MPI_DOUBLE_INT), OPERAND_DOUBLE_INT, MPI_DOUBLE, MPI_INT},
    {NAMED(MPI_LONG_INT), OPERAND_LONG_INT, MPI_LONG, MPI_INT},
    {NAMED(MPI_2INT), OPERAND_INT_INT, MPI_INT, MPI_INT},
    {NAMED(MPI_SHORT_INT), OPERAND_SHORT_INT, MPI_SHORT, MPI_INT},
    {NAMED(MPI_LONG_DOUBLE_INT), OPERAND_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT},
    {NAMED(MPI_2REAL), OPERAND_FLOAT_FLOAT, MPI_REAL, MPI_REAL},
    {NAMED(MPI_2DOUBLE_PRECISION), OPERAND_DOUBLE_DOUBLE, MPI_DOUBLE_PRECISION,
     MPI_DOUBLE_PRECISION},
    {NAMED(MPI_2INTEGER), OPERAND_INT_INT, MPI_INTEGER, MPI_INTEGER},
};

static struct datatype basics[LENGTH_OF(basic_rows)], pairs[LENGTH_OF(pair_rows)];
static struct datatype lb_marker, ub_marker;
static struct term pair_members[LENGTH_OF(pair_rows)][2];

static void publish(struct datatype *type, MPI_Datatype handle, enum operand operand)
{
    type->operand = operand;
    type->uniform = type;
    datatype_commit(type);
    object_register_predefined(&type->object, OBJECT_DATATYPE, handle);
}

static void make_basic(struct datatype *type, const struct basic_row *row)
{
    type->shape = shape_of_basic(formats[row->operand].size, formats[row->operand].alignment);
    datatype_take_shape(type);
    type->type_class = formats[row->operand].type_class;
    type->basic = type;
    type->basic_count = 1;
    type->external_size = row->external_size;
    publish(type, row->handle, row->operand);
}

static void make_pair(struct datatype *type, struct term members[2], const struct pair_row *row)
{
    struct datatype *value = datatype_predefined(row->value),
                    *index = datatype_predefined(row->index);
    struct shape_list list;
    shape_list_start(&list, &type->shape, 2);
    shape_list_add(&list, &value->shape, value->extent, 1, 0);
    shape_list_add(&list, &index->shape, index->extent, 1,
                   max64(value->size, index->shape.alignment));
    shape_list_finish(&list);
    shape_pad(&type->shape, type->shape.alignment);
    datatype_take_shape(type);

    members[0] = (struct term){1, value};
    members[1] = (struct term){1, index};
    type->terms = members;
    type->term_count = 2;
    datatype_sum_terms(type);
    type->type_class = CLASS_PAIR;
    publish(type, row->handle, row->operand);
}

/* Like a derived type with no entries, it consists of no basic type. */
static void make_marker(struct datatype *type, MPI_Datatype handle, enum marker marker)
{
    type->shape = shape_of_marker(marker);
    datatype_take_shape(type);
    datatype_sum_terms(type);
    type->type_class = CLASS_OPAQUE;
    datatype_commit(type);
    object_register_predefined(&type->object, OBJECT_DATATYPE, handle);
}

__attribute__((constructor)) static void make_predefined_types(void)
{
    for (size_t i = 0; i < LENGTH_OF(basics); i++)
        make_basic(&basics[i], &basic_rows[i]);
    for (size_t i = 0; i < LENGTH_OF(pairs); i++)
        make_pair(&pairs[i], pair_members[i], &pair_rows[i]);
    make_marker(&lb_marker, MPI_LB, MARKS_LB);
    make_marker(&ub_marker, MPI_UB, MARKS_UB);
}

const char *predefined_name(const struct datatype *type)
{
    if (type->size == 0)
        return type == &lb_marker ? "MPI_LB" : "MPI_UB";
    return type->type_class == CLASS_PAIR ? pair_rows[type - pairs].name
                                          : basic_rows[type - basics].name;
}

struct datatype *predefined_pair(const struct datatype *value, const struct datatype *index)
{
    for (size_t i = 0; i < LENGTH_OF(pairs); i++)
        if (pair_members[i][0].type == value && pair_members[i][1].type == index)
            return &pairs[i];
    return NULL;
}

/* Every predefined operation on every predefined type, and users' operations. */
/* ranks: 1 */
#include "check.h"

#include <float.h>

#if LDBL_MANT_DIG == 113
typedef long double quadruple;
#else
typedef __float128 quadruple;
#endif

enum { COUNT = 150, WIDEST = 32 };

/* An element as up to two small whole numbers: a value, and an imaginary part or an index. */
struct value {
    int first, second;
};

enum format { SIGNED, UNSIGNED, REAL, LONG_DOUBLE, ABSENT };
enum { ARITHMETIC = 1, ORDER = 2, BITWISE = 4, LOGIC = 8, LOCATION = 16, INTEGER = 15 };

struct type {
    MPI_Datatype handle;
    int families; /* of the operations that it allows */
    struct part {
        enum format format;
        int bytes, at;
    } first, second;
};

#define PLAIN(handle, families, format, bytes)                                                     \
    {                                                                                              \
        handle, families, {format, bytes, 0},                                                      \
        {                                                                                          \
            ABSENT, 0, 0                                                                           \
        }                                                                                          \
    }
#define INT(handle, bytes) PLAIN(handle, INTEGER, SIGNED, bytes)
#define UINT(handle, bytes) PLAIN(handle, INTEGER, UNSIGNED, bytes)
#define BOOL(handle, bytes) PLAIN(handle, LOGIC, UNSIGNED, bytes)
#define FLOAT(handle, bytes) PLAIN(handle, ARITHMETIC | ORDER, REAL, bytes)
#define COMPLEX(handle, format, bytes)                                                             \
    {                                                                                              \
        handle, ARITHMETIC, {format, bytes, 0},                                                    \
        {                                                                                          \
            format, bytes, bytes                                                                   \
        }                                                                                          \
    }
#define PAIR(handle, format, bytes, at)                                                            \
    {                                                                                              \
        handle, LOCATION, {format, bytes, 0},                                                      \
        {                                                                                          \
            SIGNED, 4, at                                                                          \
        }                                                                                          \
    }

static const struct type types[] = {
    INT(MPI_AINT, 8),
    INT(MPI_COUNT, 8),
    INT(MPI_OFFSET, 8),
    INT(MPI_SHORT, 2),
    INT(MPI_INT, 4),
    INT(MPI_LONG, 8),
    INT(MPI_LONG_LONG, 8),
    INT(MPI_SIGNED_CHAR, 1),
    INT(MPI_INT8_T, 1),
    INT(MPI_INT16_T, 2),
    INT(MPI_INT32_T, 4),
    INT(MPI_INT64_T, 8),
    INT(MPI_INTEGER, 4),
    INT(MPI_INTEGER1, 1),
    INT(MPI_INTEGER2, 2),
    INT(MPI_INTEGER4, 4),
    INT(MPI_INTEGER8, 8),
    INT(MPI_INTEGER16, 16),
    UINT(MPI_UNSIGNED_CHAR, 1),
    UINT(MPI_UNSIGNED_SHORT, 2),
    UINT(MPI_UNSIGNED, 4),
    UINT(MPI_UNSIGNED_LONG, 8),
    UINT(MPI_UNSIGNED_LONG_LONG, 8),
    UINT(MPI_UINT8_T, 1),
    UINT(MPI_UINT16_T, 2),
    UINT(MPI_UINT32_T, 4),
    UINT(MPI_UINT64_T, 8),
    PLAIN(MPI_CHAR, INTEGER, (char)-1 < 0 ? SIGNED : UNSIGNED, 1),
    PLAIN(MPI_CHARACTER, INTEGER, (char)-1 < 0 ? SIGNED : UNSIGNED, 1),
    BOOL(MPI_C_BOOL, 1),
    BOOL(MPI_CXX_BOOL, 1),
    BOOL(MPI_LOGICAL, 4),
    BOOL(MPI_LOGICAL1, 1),
    BOOL(MPI_LOGICAL2, 2),
    BOOL(MPI_LOGICAL4, 4),
    BOOL(MPI_LOGICAL8, 8),
    BOOL(MPI_LOGICAL16, 16),
    FLOAT(MPI_FLOAT, 4),
    FLOAT(MPI_DOUBLE, 8),
    FLOAT(MPI_REAL, 4),
    FLOAT(MPI_DOUBLE_PRECISION, 8),
    FLOAT(MPI_REAL2, 2),
    FLOAT(MPI_REAL4, 4),
    FLOAT(MPI_REAL8, 8),
    FLOAT(MPI_REAL16, 16),
    PLAIN(MPI_LONG_DOUBLE, ARITHMETIC | ORDER, LONG_DOUBLE, 16),
    COMPLEX(MPI_C_FLOAT_COMPLEX, REAL, 4),
    COMPLEX(MPI_C_DOUBLE_COMPLEX, REAL, 8),
    COMPLEX(MPI_C_LONG_DOUBLE_COMPLEX, LONG_DOUBLE, 16),
    COMPLEX(MPI_CXX_FLOAT_COMPLEX, REAL, 4),
    COMPLEX(MPI_CXX_DOUBLE_COMPLEX, REAL, 8),
    COMPLEX(MPI_CXX_LONG_DOUBLE_COMPLEX, LONG_DOUBLE, 16),
    COMPLEX(MPI_COMPLEX, REAL, 4),
    COMPLEX(MPI_DOUBLE_COMPLEX, REAL, 8),
    COMPLEX(MPI_COMPLEX4, REAL, 2),
    COMPLEX(MPI_COMPLEX8, REAL, 4),
    COMPLEX(MPI_COMPLEX16, REAL, 8),
    COMPLEX(MPI_COMPLEX32, REAL, 16),
    PLAIN(MPI_BYTE, BITWISE, UNSIGNED, 1),
    PLAIN(MPI_PACKED, 0, UNSIGNED, 1),
    PLAIN(MPI_WCHAR, 0, UNSIGNED, 4),
    PAIR(MPI_FLOAT_INT, REAL, 4, 4),
    PAIR(MPI_DOUBLE_INT, REAL, 8, 8),
    PAIR(MPI_LONG_INT, SIGNED, 8, 8),
    PAIR(MPI_2INT, SIGNED, 4, 4),
    PAIR(MPI_SHORT_INT, SIGNED, 2, 4),
    PAIR(MPI_LONG_DOUBLE_INT, LONG_DOUBLE, 16, 16),
    PAIR(MPI_2INTEGER, SIGNED, 4, 4),
    {MPI_2REAL, LOCATION, {REAL, 4, 0}, {REAL, 4, 4}},
    {MPI_2DOUBLE_PRECISION, LOCATION, {REAL, 8, 0}, {REAL, 8, 8}},
};

static const struct op {
    MPI_Op handle;
    int family;
} ops[] = {
    {MPI_SUM, ARITHMETIC}, {MPI_PROD, ARITHMETIC}, {MPI_MIN, ORDER},       {MPI_MAX, ORDER},
    {MPI_BAND, BITWISE},   {MPI_BOR, BITWISE},     {MPI_BXOR, BITWISE},    {MPI_LAND, LOGIC},
    {MPI_LOR, LOGIC},      {MPI_LXOR, LOGIC},      {MPI_MINLOC, LOCATION}, {MPI_MAXLOC, LOCATION},
    {MPI_REPLACE, 0},      {MPI_NO_OP, 0},
};

union number {
    __int128 integer;
    uint16_t half;
    float single;
    double twice;
    quadruple quad;
    long double extended;
};

/* For whole numbers below 2048, which half precision holds exactly. */
static uint16_t half_of(int whole)
{
    uint32_t bits;
    memcpy(&bits, &(float){(float)whole}, sizeof bits);
    return whole ? (uint16_t)((bits >> 16 & 0x8000) | (((bits & 0x7fffffff) >> 13) - (112 << 10)))
                 : 0;
}

static union number encode(struct part part, int whole)
{
    union number number = {.integer = whole};
    if (part.format == LONG_DOUBLE)
        number.extended = whole;
    else if (part.format == REAL && part.bytes == 2)
        number.half = half_of(whole);
    else if (part.format == REAL && part.bytes == 4)
        number.single = (float)whole;
    else if (part.format == REAL && part.bytes == 8)
        number.twice = whole;
    else if (part.format == REAL)
        number.quad = whole;
    return number;
}

static void store(char *element, struct part part, int whole)
{
    union number number = encode(part, whole);
    memcpy(element + part.at, &number, part.bytes);
}

/* A real zero may have either sign. */
static bool holds(const char *element, struct part part, int whole)
{
    union number wanted = encode(part, whole), seen;
    memcpy(&seen, element + part.at, part.bytes);
    if (part.format == LONG_DOUBLE)
        return seen.extended == whole;
    if (part.format == REAL && whole == 0)
        ((char *)&seen)[part.bytes - 1] &= 0x7f;
    return memcmp(&seen, &wanted, part.bytes) == 0;
}

static struct value expected(MPI_Op op, const struct type *type, struct value a, struct value b)
{
    int x = a.first, y = b.first;
    bool less = type->first.format == UNSIGNED ? (unsigned)x < (unsigned)y : x < y;
    if (op == MPI_SUM)
        return (struct value){x + y, a.second + b.second};
    if (op == MPI_PROD)
        return (struct value){x * y - a.second * b.second, x * b.second + y * a.second};
    if (op == MPI_MIN || op == MPI_MINLOC || op == MPI_MAX || op == MPI_MAXLOC)
        return (x == y ? a.second < b.second : less == (op == MPI_MIN || op == MPI_MINLOC)) ? a : b;
    if (op == MPI_BAND || op == MPI_BOR || op == MPI_BXOR)
        return (struct value){op == MPI_BAND ? x & y : op == MPI_BOR ? x | y : x ^ y, 0};
    return (struct value){op == MPI_LAND ? x && y : op == MPI_LOR ? x || y : !x != !y, 0};
}

static struct value draw(const struct type *type, char *element, uint64_t *seed)
{
    struct value value = {(int)(test_random(seed) % 9) - 4,
                          type->second.bytes ? (int)(test_random(seed) % 9) - 4 : 0};
    if (type->families == LOGIC)
        value.first &= 1;
    store(element, type->first, value.first);
    store(element, type->second, value.second);
    return value;
}

/* On every `step`th element, through a derived type unless that is 1, and at odd addresses. */
static void check_op(const struct type *type, MPI_Op op, int step)
{
    static char memory[2][1 + COUNT * WIDEST];
    static uint64_t seed;
    char *left = memory[0] + 1, *inout = memory[1] + 1;
    struct value results[COUNT];
    MPI_Aint lb, extent;
    MPI_Type_get_extent(type->handle, &lb, &extent);
    for (int i = 0; i < COUNT; i++) {
        struct value a = draw(type, left + i * extent, &seed),
                     b = draw(type, inout + i * extent, &seed);
        results[i] = i % step ? b : expected(op, type, a, b);
    }
    MPI_Datatype used = type->handle;
    if (step > 1) {
        MPI_Type_create_resized(type->handle, 0, step * extent, &used);
        MPI_Type_commit(&used);
    }
    CHECK_EQUAL(MPI_Reduce_local(left, inout, COUNT / step, used, op), MPI_SUCCESS);
    for (int i = 0; i < COUNT; i++)
        CHECK(holds(inout + i * extent, type->first, results[i].first) &&
              holds(inout + i * extent, type->second, results[i].second));
    if (step > 1)
        MPI_Type_free(&used);
}

static bool is_slip(const struct type *type, const struct op *op)
{
    if (type->handle == MPI_BYTE)
        return HAS_OPENMPI_SLIPS && op->family != LOCATION;
    bool is_real = type->families == (ARITHMETIC | ORDER);
    return HAS_MPICH_SLIPS && is_real && op->family == LOGIC;
}

static void test_predefined_ops(void)
{
    for (const struct type *type = types; type < types + LENGTH_OF(types); type++)
        for (const struct op *op = ops; op < ops + LENGTH_OF(ops); op++)
            if (type->families & op->family) {
                check_op(type, op->handle, 1);
                check_op(type, op->handle, 2);
            } else if (!is_slip(type, op)) {
                char buffers[2][WIDEST] = {{0}};
                CHECK_ERROR(MPI_Reduce_local(buffers[0], buffers[1], 1, type->handle, op->handle),
                            MPI_ERR_OP);
            }
}

static void test_logicals_keep_their_own_true(void)
{
    int left[] = {-1, -1, 0}, inout[] = {-1, 0, -1};
    MPI_Reduce_local(left, inout, 3, MPI_LOGICAL, MPI_LXOR);
    CHECK(inout[0] == 0 && inout[1] == -1 && inout[2] == -1);
    MPI_Reduce_local(left, inout, 3, MPI_LOGICAL, MPI_LAND);
    CHECK(inout[0] == 0 && inout[1] == -1 && inout[2] == 0);
}

static void subtract_c(void *left, void *inout, MPI_Count *length, MPI_Datatype *type)
{
    CHECK(*type == MPI_INT);
    for (MPI_Count i = 0; i < *length; i++)
        ((int *)inout)[i] = ((int *)left)[i] - ((int *)inout)[i];
}

static void subtract(void *left, void *inout, int *length, MPI_Datatype *type)
{
    subtract_c(left, inout, &(MPI_Count){*length}, type);
}

static MPI_Count elements_seen;

static void count_elements(void *left, void *inout, int *length, MPI_Datatype *type)
{
    (void)left, (void)inout, (void)type;
    CHECK(*length > 0);
    elements_seen += *length;
}

static void test_user_ops(void)
{
    MPI_Op op, wide_op;
    int commutes, left[] = {10, 20}, inout[] = {1, 2};
    MPI_Op_create(subtract, false, &op);
    MPI_Op_create_c(subtract_c, 7, &wide_op);
    MPI_Op_commutative(op, &commutes);
    CHECK_EQUAL(commutes, 0);
    MPI_Op_commutative(wide_op, &commutes);
    CHECK_EQUAL(commutes, 1);
    MPI_Reduce_local(left, inout, 2, MPI_INT, op);
    MPI_Reduce_local_c(left, inout, 1, MPI_INT, wide_op);
    CHECK(inout[0] == 1 && inout[1] == 18);
    MPI_Op_free(&op);
    MPI_Op_free(&wide_op);
    CHECK(op == MPI_OP_NULL);

    MPI_Datatype empty;
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    MPI_Op_create(count_elements, true, &op);
    MPI_Reduce_local_c(left, inout, 5000000000, empty, op);
    CHECK_EQUAL(elements_seen, 5000000000);
    MPI_Op_free(&op);
    MPI_Type_free(&empty);
}

int main(void)
{
    test_start();
    test_return_errors();
    test_predefined_ops();
    test_logicals_keep_their_own_true();
    test_user_ops();
    return test_finish();
}

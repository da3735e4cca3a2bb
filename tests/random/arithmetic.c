#include "arithmetic.h"

MPI_Op operation_draw(void)
{
    const MPI_Op operations[] = {MPI_SUM, MPI_SUM,  MPI_SUM,  MPI_PROD, MPI_MAX,
                                 MPI_MIN, MPI_BXOR, MPI_BXOR, MPI_BAND, MPI_BOR};
    return PICK(PLAN, operations);
}

/* A value stands for the map x -> a x + b, with an odd `a` in its upper half and `b` in its lower.
 * Composing such maps is associative, and loses nothing of any operand. */
static uint64_t compose(uint64_t first, uint64_t second)
{
    uint32_t a = (uint32_t)(second >> 32) | 1;
    return (uint64_t)(a * ((uint32_t)(first >> 32) | 1)) << 32 |
           (uint32_t)(a * (uint32_t)first + (uint32_t)second);
}

static void compose_all(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((uint64_t *)inout)[i] = compose(((uint64_t *)in)[i], ((uint64_t *)inout)[i]);
}

MPI_Op operation_create_ordered(void)
{
    MPI_Op op;
    MPI_Op_create(compose_all, false, &op);
    return op;
}

static uint64_t apply(MPI_Op op, uint64_t a, uint64_t b)
{
    return op == MPI_SUM       ? a + b
           : op == MPI_BXOR    ? a ^ b
           : op == MPI_PROD    ? a * b
           : op == MPI_MAX     ? (a > b ? a : b)
           : op == MPI_MIN     ? (a < b ? a : b)
           : op == MPI_BAND    ? a & b
           : op == MPI_BOR     ? a | b
           : op == MPI_REPLACE ? b
           : op == MPI_NO_OP   ? a
                               : compose(a, b);
}

#define COMBINE_AS(type)                                                                           \
    for (size_t i = 0; i < amount.count; i++)                                                      \
    ((type *)left)[i] = (type)apply(op, ((type *)left)[i], ((const type *)right)[i])

void combine(MPI_Op op, struct amount amount, void *left, const void *right)
{
    if (amount.element.width == 1)
        COMBINE_AS(uint8_t);
    else if (amount.element.width == 2)
        COMBINE_AS(uint16_t);
    else if (amount.element.width == 4)
        COMBINE_AS(uint32_t);
    else
        COMBINE_AS(uint64_t);
}

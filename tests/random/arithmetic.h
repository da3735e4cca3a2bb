/* The model of reduction operations, on unsigned integers, where every result is exact. */
#ifndef RANDOM_ARITHMETIC_H
#define RANDOM_ARITHMETIC_H

#include "amount.h"

/* A predefined operation that commutes. */
MPI_Op operation_draw(void);
/* One on MPI_UINT64_T that does not commute. The caller frees it. */
MPI_Op operation_create_ordered(void);

/* left = left op right, for an operation from above, MPI_REPLACE or MPI_NO_OP. */
void combine(MPI_Op op, struct amount amount, void *left, const void *right);

#endif

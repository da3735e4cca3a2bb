/* The predefined objects that the foreign ABIs have beyond the standard's. */
#include "base/own_abi.h"
#include "compat/glue.h"
#include "datatype/op.h"
#include "object/errhandler.h"

#include <pthread.h>

/* MPIX_C_FLOAT16 is MPI_REAL2 under a handle of its own, so that decoding tells them apart. */
static void make_float16(void)
{
    static struct datatype float16;
    memcpy(&float16, datatype_predefined(MPI_REAL2), sizeof float16);
    float16.given_name = NULL;
    datatype_set_name(&float16, "MPIX_C_FLOAT16");
    object_register_predefined(&float16.object, OBJECT_DATATYPE,
                               (void *)(uintptr_t)SPARE_INDEX_OF_C_FLOAT16);
}

static int invoke_throw(void (*function)(void), enum object_kind kind, struct object *owner,
                        int code)
{
    (void)function, (void)kind, (void)owner;
    return glue_throw(code);
}

static void reduce_bytes_as_numbers(void)
{
    static const MPI_Op ops[] = {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_LAND, MPI_LOR, MPI_LXOR};
    for (size_t i = 0; i < LENGTH_OF(ops); i++) {
        struct op *op = object_find((uintptr_t)ops[i], OBJECT_OP);
        op->kernels[OPERAND_BYTE] = op->kernels[OPERAND_UINT8];
    }
}

static void start(void)
{
    make_float16();
    errhandler_add_predefined((void *)(uintptr_t)SPARE_INDEX_OF_ERRORS_THROW_EXCEPTIONS,
                              invoke_throw);
    if (own_abi_forgives(SLIP_BYTE_ARITHMETIC))
        reduce_bytes_as_numbers();
}

/* Not a constructor function: nothing orders those after the core's, and it needs the settings. */
void glue_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}

/* The predefined objects that the foreign ABIs have beyond the standard's. */
#include "compat/glue.h"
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

void glue_add_kernel(MPI_Op handle, enum operand operand, op_kernel *kernel)
{
    struct op *op = op_predefined(handle);
    op->kernels[operand] = kernel;
    op->is_slip[operand] = true;
}

static void start(void)
{
    make_float16();
    errhandler_add_predefined((void *)(uintptr_t)SPARE_INDEX_OF_ERRORS_THROW_EXCEPTIONS,
                              invoke_throw);
    glue_add_kernels();
}

/* Not a constructor function: nothing orders those after the core's. */
void glue_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}

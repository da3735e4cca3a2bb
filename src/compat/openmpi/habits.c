/* Where programs rely on Open MPI's departures from the standard. */
#include "base/error.h"
#include "base/own_abi.h"
#include "compat/glue.h"

#include <dlfcn.h>

struct own_abi own_abi = {
    .which = LIBRARY_OPENMPI,
    .forgives = {[SLIP_ALIASED_BUFFERS] = true, [SLIP_OPERAND] = true},
};

/* Bytes are unsigned numbers. */
void glue_add_kernels(void)
{
    static const MPI_Op ops[] = {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_LAND, MPI_LOR, MPI_LXOR};
    for (size_t i = 0; i < LENGTH_OF(ops); i++)
        glue_add_kernel(ops[i], OPERAND_BYTE, op_predefined(ops[i])->kernels[OPERAND_UINT8]);
}

/* The C++ bindings' function throws if they were built to, and otherwise prints the error. */
int glue_throw(int code)
{
    void (*thrower)(int *) = dlsym(RTLD_DEFAULT, "ompi_mpi_cxx_throw_exception");
    if (!thrower)
        die("MPI::ERRORS_THROW_EXCEPTIONS needs Open MPI's libmpi_cxx; link the program with it");
    thrower(&(int){error_to_foreign(code)});
    return code;
}

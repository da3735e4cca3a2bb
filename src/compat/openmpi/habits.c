/* Where programs rely on Open MPI's departures from the standard. */
#include "base/error.h"
#include "base/own_abi.h"
#include "compat/glue.h"

#include <dlfcn.h>

struct own_abi own_abi = {
    .which = LIBRARY_OPENMPI,
    .slips = SLIP_BYTE_ARITHMETIC | SLIP_ALIASED_BUFFERS,
};

/* The C++ bindings' function throws if they were built to, and otherwise prints the error. */
int glue_throw(int code)
{
    void (*thrower)(int *) = dlsym(RTLD_DEFAULT, "ompi_mpi_cxx_throw_exception");
    if (!thrower)
        die("MPI::ERRORS_THROW_EXCEPTIONS needs Open MPI's libmpi_cxx; link the program with it");
    thrower(&(int){error_to_foreign(code)});
    return code;
}

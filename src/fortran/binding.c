#include "fortran/binding.h"

#include <stdio.h>
#include <stdlib.h>

int error_code_with(int error_class, const char *message)
{
    int code;
    if (PMPI_Add_error_code(error_class, &code) != MPI_SUCCESS)
        return error_class;
    PMPI_Add_error_string(code, message);
    return code;
}

int raise_error(const MPI_Fint *comm, int error_class, const char *message)
{
    int code = error_code_with(error_class, message);
    PMPI_Comm_call_errhandler(comm ? PMPI_Comm_f2c(*comm) : MPI_COMM_SELF, code);
    return code;
}

void *allocate(size_t bytes)
{
    void *block = calloc(1, bytes ? bytes : 1);
    if (block)
        return block;
    fprintf(stderr, "hearth: no memory for %zu bytes of a Fortran call's arguments\n", bytes);
    PMPI_Abort(MPI_COMM_WORLD, MPI_ERR_NO_MEM);
    abort();
}

#include "fortran/binding.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

/* MPI_BUFFER_AUTOMATIC has several addresses. A detach returns the one that the program uses. */
static void *_Atomic automatic_as_attached;

void *attached_buffer_f2c(const void *buffer)
{
    if (!is_buffer_automatic(buffer))
        return buffer_f2c(buffer);
    atomic_store_explicit(&automatic_as_attached, (void *)buffer, memory_order_relaxed);
    return MPI_BUFFER_AUTOMATIC;
}

void *attached_buffer_c2f(void *buffer)
{
    if (buffer != MPI_BUFFER_AUTOMATIC)
        return buffer;
    void *address = atomic_load_explicit(&automatic_as_attached, memory_order_relaxed);
    return address ? address : buffer_automatic_address();
}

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

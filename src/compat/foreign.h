/* The drop-in libraries: Hearth behind the ABI of MPICH or of Open MPI.
 *
 *     MPI_Send, PMPI_Send   exported aliases of
 *     FOREIGN_Send          the glue, which translates arguments and results for
 *     hearth_Send           the standard ABI's entry point, the very code that libmpi_abi has
 *
 * *Native* means the standard ABI, whose names start with MPI_ here. The other ABI's start with
 * FOREIGN_. Each file in this folder is compiled once for each ABI, and finds that ABI's layout.h
 * and its generated foreign_abi.h on the include path.
 *
 * Most glue is generated. Where a file here exports a function of the API table itself, the
 * generated part remains at its disposal as plain_NAME. */
#ifndef HEARTH_COMPAT_FOREIGN_H
#define HEARTH_COMPAT_FOREIGN_H

#include "base/compiler.h"

#include <limits.h>
#include <mpi.h>

/* What a value that is invalid in one ABI becomes if it would be valid in the other. */
enum { NOT_A_CONSTANT = -99, NOT_A_FLAG = 1 << 20 };

#include "foreign_abi.h"

#define FOREIGN_VISIBLE __attribute__((visibility("default")))

/* The C identifier is not the symbol, whose name mpi.h has declared with native types. */
#define FOREIGN_ALIAS(symbol, function)                                                            \
    extern __typeof__(function) exported_##symbol __asm__(#symbol)                                 \
        __attribute__((alias(#function), visibility("default")));

#define FOREIGN_EXPORT(name)                                                                       \
    FOREIGN_ALIAS(MPI_##name, FOREIGN_##name)                                                      \
    FOREIGN_ALIAS(PMPI_##name, FOREIGN_##name)

#define FOREIGN_EXPORT_EXTENSION(name, function)                                                   \
    FOREIGN_ALIAS(MPIX_##name, function)                                                           \
    FOREIGN_ALIAS(PMPIX_##name, function)

#define FOREIGN_VARIABLE(type, symbol) FOREIGN_VISIBLE type exported_##symbol __asm__(#symbol)

#endif

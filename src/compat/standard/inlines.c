/* What mpi.h defines inline, as symbols of libmpi_abi: bindings for other languages and configure
 * scripts find functions by name. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define HEARTH_EXPORT_INLINES
#include <mpi.h>

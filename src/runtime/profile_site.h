/* Finding the place in the program that a call came from.
 *
 * Between that place and the entry point may lie frames of our own: a foreign ABI's glue and the
 * Fortran bindings. They pass nothing on, so that a call that nobody counts pays nothing. Unwinding
 * takes microseconds, so it is done once for each path. The index then knows, for each return
 * address into our own code, where on the stack the next one lies:
 *
 *     "MPI_Send" + address in the glue  ->  + address in mpi_send_  ->  + address in main  -> site
 *                  next at frame + 40         next at frame + 104 */
#ifndef HEARTH_RUNTIME_PROFILE_SITE_H
#define HEARTH_RUNTIME_PROFILE_SITE_H

#include "runtime/profile_store.h"

struct caller {
    uintptr_t address; /* that the instrumented entry returns to */
    const char *frame; /* the instrumented entry's */
};

#define CALLER ((struct caller){(uintptr_t)__builtin_return_address(0), __builtin_frame_address(0)})

/* Each gives the index entry whose record is the profile_site, or NULL if there is no room. `call`
 * is a literal. */
struct store_entry *site_of_caller(const char *call, struct caller caller);
struct store_entry *site_without_place(const char *call);

#endif

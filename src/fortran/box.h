/* The values of attributes set from Fortran.
 *
 * Fortran's attribute is an integer and C's is a pointer. The standard has C see a Fortran value as
 * a pointer to it, and Fortran see a C value as its address. So a Fortran value is stored as a
 * pointer to a box that holds it, and we remember which pointers are boxes.
 *
 * Equal values share a box. That bounds the memory under keys made in C, whose deletions we never
 * hear of. A box also reads as an int, as MPI_ATTR_PUT's values must, on a little-endian machine.
 */
#ifndef HEARTH_FORTRAN_BOX_H
#define HEARTH_FORTRAN_BOX_H

#include "fortran/binding.h"

void *box_make(MPI_Aint value);

/* What Fortran sees of an attribute, boxed or not. */
MPI_Aint box_open(const void *attribute);

/* These two pass over an attribute that is not a box. */
void *box_share(void *attribute);
void box_release(void *attribute);

#endif

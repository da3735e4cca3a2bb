/* Reads the array descriptors of any compiler but gfortran.
 *
 * A BIND(C) procedure gets the C descriptor that the compiler's ISO_Fortran_binding.h defines. Any
 * other gets the compiler's own, whose layout is its secret. We hand that, unread, to
 * hearth_describe (describe.f90), in which the compiler turns it into a C descriptor. That one
 * Fortran procedure spares us a Fortran wrapper for each MPI procedure. */
#include FORTRAN_BINDING_H

#include "fortran/section.h"

void hearth_describe_(const void *descriptor, struct array *array);

void hearth_read_c_descriptor(const void *descriptor, struct array *array)
{
    const CFI_cdesc_t *c = descriptor;
    array_start(array, c->base_addr, c->elem_len, c->rank);
    for (int d = 0; d < c->rank; d++)
        array->dimensions[d] = (struct dimension){c->dim[d].extent, c->dim[d].sm};
}

void array_read(const void *descriptor, struct array *array)
{
    hearth_describe_(descriptor, array);
}

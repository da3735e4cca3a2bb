/* Reads array descriptors.
 *
 * A BIND(C) procedure gets the C descriptor that the compiler's ISO_Fortran_binding.h defines. Any
 * other gets the compiler's own, whose layout is its secret. We hand that, unread, to
 * hearth_describe (describe.f90), in which the compiler turns it into a C descriptor. That one
 * Fortran procedure spares us a Fortran wrapper for each MPI procedure. */
#include FORTRAN_BINDING_H

#include "fortran/section.h"

void hearth_describe_(const void *descriptor, struct section *section);

void hearth_read_c_descriptor(const void *descriptor, struct section *section)
{
    const CFI_cdesc_t *array = descriptor;
    section_start(section, array->base_addr, array->elem_len);
    for (int d = 0; d < array->rank; d++)
        if (!section_add_dimension(section, array->dim[d].extent, array->dim[d].sm))
            break;
}

void section_read(const void *descriptor, struct section *section)
{
    hearth_describe_(descriptor, section);
}

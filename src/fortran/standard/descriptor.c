/* Reads an array descriptor, whose layout is the Fortran compiler's secret.
 *
 * The standard makes mpi_f08's procedures plain Fortran ones, so a buffer arrives as the compiler's
 * own descriptor. We hand that, unread, to hearth_describe (describe.f90), in which the compiler
 * turns it into the C descriptor that ISO_Fortran_binding.h defines. That one Fortran procedure
 * spares us a Fortran wrapper for each of 300 MPI procedures. */
#include FORTRAN_BINDING_H

#include "fortran/section.h"

void hearth_describe_(const void *descriptor, struct section *section);
void hearth_read_c_descriptor(const CFI_cdesc_t *array, struct section *section);

void hearth_read_c_descriptor(const CFI_cdesc_t *array, struct section *section)
{
    section_start(section, array->base_addr, array->elem_len);
    for (int d = 0; d < array->rank; d++)
        if (!section_add_dimension(section, array->dim[d].extent, array->dim[d].sm))
            break;
}

void section_read(const void *descriptor, struct section *section)
{
    hearth_describe_(descriptor, section);
}

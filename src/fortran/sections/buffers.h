/* The buffers of one mpi_f08 call, which may be non-contiguous array sections.
 *
 * A contiguous buffer passes by its address. Another is described by a derived datatype where the
 * call has one count and datatype for the whole buffer and the items fit the runs evenly: that
 * costs no copy, and needs nothing done at completion. The rest go through a stage (stage.h). */
#ifndef HEARTH_FORTRAN_SECTIONS_BUFFERS_H
#define HEARTH_FORTRAN_SECTIONS_BUFFERS_H

#include "fortran/staging.h"

/* In a dialect with no BIND(C) procedures, a buffer that outlasts its call is passed as any other.
 */
#ifndef READ_LASTING_ARRAY
#define READ_LASTING_ARRAY array_read
#define F08_LASTING_NAMES F08_SECTION_NAMES
#define F08_LARGE_LASTING_NAMES F08_LARGE_SECTION_NAMES
#endif

struct buffers {
    array_reader *read;
    struct staged_operation operation; /* errors are raised on its communicator, window or file */
    MPI_Fint error;
    int datatype_count;
    MPI_Datatype datatypes[MOST_BUFFERS];
};

/* Each of these returns the address to pass, and may set buffers->error. */

/* Only the address matters. */
void *buffer_address(struct buffers *buffers, const void *descriptor);

/* MPI keeps the memory, as for a window. */
void *buffer_kept(struct buffers *buffers, const void *descriptor);

/* The count and the datatype only help to read a doubtful descriptor. The datatype may be
 * null. The count is that of the whole buffer, or UNKNOWN_COUNT. */
enum { UNKNOWN_COUNT = -1 };
void *buffer_staged(struct buffers *buffers, const void *descriptor, bool written, MPI_Count count,
                    const MPI_Fint *datatype);

/* May replace the count and the datatype. */
void *buffer_typed(struct buffers *buffers, const void *descriptor, bool written, MPI_Count *count,
                   MPI_Fint *datatype);

void buffers_finish(struct buffers *buffers, MPI_Fint *ierror);

#endif

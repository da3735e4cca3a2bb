/* The buffers of one mpi_f08 call, which may be non-contiguous array sections.
 *
 * A contiguous buffer passes by its address. Another is described by a derived datatype where the
 * call has one count and datatype for the whole buffer and the items fit the runs evenly: that
 * costs no copy, and needs nothing done at completion. The rest go through a stage (staging.h). */
#ifndef HEARTH_FORTRAN_SECTIONS_BUFFERS_H
#define HEARTH_FORTRAN_SECTIONS_BUFFERS_H

#include "fortran/staging.h"

/* In a dialect with no BIND(C) procedures, a buffer that outlasts its call is passed as any other.
 */
#ifndef READ_LASTING_SECTION
#define READ_LASTING_SECTION section_read
#define F08_LASTING_NAMES F08_SECTION_NAMES
#define F08_LARGE_LASTING_NAMES F08_LARGE_SECTION_NAMES
#endif

enum { MOST_BUFFERS = 3 };

struct buffers {
    section_reader *read;
    enum holder holder;
    const MPI_Fint *comm, *win, *fh; /* where errors are raised; at most one is not null */
    MPI_Fint error;
    int stage_count, datatype_count;
    struct stage *stages[MOST_BUFFERS];
    MPI_Datatype datatypes[MOST_BUFFERS];
};

/* Each of these returns the address to pass, and may set buffers->error. */

/* Only the address matters. */
void *buffer_address(struct buffers *buffers, const void *descriptor);

/* MPI keeps the memory, as for a window. */
void *buffer_kept(struct buffers *buffers, const void *descriptor);

void *buffer_staged(struct buffers *buffers, const void *descriptor, bool written);

/* May replace the count and the datatype. */
void *buffer_typed(struct buffers *buffers, const void *descriptor, bool written, MPI_Count *count,
                   MPI_Fint *datatype);

/* Ends the call. `handle` is the object that holds the stages, or null if the call does.
 * `target` is the rank of a one-sided call, else NO_TARGET. */
void buffers_finish(struct buffers *buffers, const MPI_Fint *handle, int target, MPI_Fint *ierror);

#endif

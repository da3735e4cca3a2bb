/* Where the bytes of an array section lie. A section is a grid of runs of adjacent bytes:
 *
 *     real(8) :: a(10, 6)      a(3:6, 1:6:2)      run = 32, one dimension {3 runs, 160 bytes apart}
 *
 * MPI treats a section as if its runs were copied end to end. */
#ifndef HEARTH_FORTRAN_SECTION_H
#define HEARTH_FORTRAN_SECTION_H

#include <stdbool.h>
#include <stddef.h>

enum { SECTION_MOST_DIMENSIONS = 15 };

struct dimension {
    ptrdiff_t count, stride;
};

struct section {
    char *base;
    size_t run;
    int rank; /* 0 if contiguous */
    struct dimension dimensions[SECTION_MOST_DIMENSIONS];
};

typedef void section_reader(const void *descriptor, struct section *section);

/* Reads the compiler's own descriptor. Each dialect defines it, with the two functions below. */
section_reader section_read;

/* Reads the descriptor that a BIND(C) procedure gets. */
section_reader hearth_read_c_descriptor;

static inline void section_start(struct section *section, void *base, size_t element_size)
{
    section->base = base;
    section->run = element_size;
    section->rank = 0;
}

/* Takes the dimensions innermost first. Returns false once the rest cannot matter: an array that
 * is empty, or of assumed size (count -1), is contiguous. */
static inline bool section_add_dimension(struct section *section, ptrdiff_t count, ptrdiff_t stride)
{
    if (count <= 0 || section->run == 0) {
        section->rank = 0;
        return false;
    }
    if (section->rank == 0 && stride == (ptrdiff_t)section->run)
        section->run *= count;
    else if (count > 1)
        section->dimensions[section->rank++] = (struct dimension){count, stride};
    return true;
}

static inline size_t section_bytes(const struct section *section)
{
    size_t bytes = section->run;
    for (int d = 0; d < section->rank; d++)
        bytes *= section->dimensions[d].count;
    return bytes;
}

#endif

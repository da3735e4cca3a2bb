/* Where the bytes of an array section lie. A section is a grid of runs of contiguous bytes:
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

/* What a compiler's descriptor says. Not all of it can always be believed: see gfortran.c. */
struct array {
    char *base;
    size_t element;       /* its size; 0 if only the next is known */
    size_t other_element; /* if not 0, the elements may have this size instead */
    const char *flaw;     /* if not null, why the array cannot be found at all */
    int rank;
    struct dimension dimensions[SECTION_MOST_DIMENSIONS]; /* innermost first; strides in bytes */
};

typedef void array_reader(const void *descriptor, struct array *array);

/* Each compiler's part defines these: for its own descriptor, and for the one that a BIND(C)
 * procedure gets. */
array_reader array_read, hearth_read_c_descriptor;

static inline void array_start(struct array *array, void *base, size_t element, int rank)
{
    array->base = base;
    array->element = element;
    array->other_element = 0;
    array->flaw = NULL;
    array->rank = rank;
}

/* 0 also for an array of assumed size, whose last count is -1. Either is contiguous. */
static inline size_t array_length(const struct array *array)
{
    size_t length = 1;
    for (int d = 0; d < array->rank; d++)
        length *= array->dimensions[d].count > 0 ? array->dimensions[d].count : 0;
    return length;
}

static inline void section_of(const struct array *array, size_t element, struct section *section)
{
    section->base = array->base;
    section->run = element;
    section->rank = 0;
    if (element == 0 || array_length(array) == 0)
        return;
    for (int d = 0; d < array->rank; d++) {
        struct dimension dimension = array->dimensions[d];
        if (section->rank == 0 && dimension.stride == (ptrdiff_t)section->run)
            section->run *= dimension.count;
        else if (dimension.count > 1)
            section->dimensions[section->rank++] = dimension;
    }
}

static inline size_t section_bytes(const struct section *section)
{
    size_t bytes = section->run;
    for (int d = 0; d < section->rank; d++)
        bytes *= section->dimensions[d].count;
    return bytes;
}

#endif

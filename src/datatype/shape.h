/* A type map without its types: its bounds, and where its bytes lie. Every constructor is a few
 * steps of repeating, shifting, joining and resizing shapes. */
#ifndef HEARTH_DATATYPE_SHAPE_H
#define HEARTH_DATATYPE_SHAPE_H

#include "datatype/layout.h"

#include <mpi.h>

/* A resize sets both markers. MPI_LB and MPI_UB each set one. */
enum marker { MARKS_LB = 1, MARKS_UB = 2 };

/* Holds its strip's reference. */
struct shape {
    struct strip strip;
    int64_t size;
    int64_t lb, ub;           /* the markers, or else the parts' padded bounds */
    int64_t true_lb, true_ub; /* both 0 if there are no bytes */
    int64_t last_entry;       /* the displacement of the type map's last entry */
    int alignment;
    uint8_t marks;  /* the bounds that come from a marker, and so override plain entries' */
    bool ascending; /* no entry starts before the previous one starts */
    bool disjoint;  /* no entry starts before the previous one ends */
    /* A step that fails notes its error class here, and later steps pass it on. */
    int16_t error;
};

struct shape shape_of_basic(int64_t size, int alignment);
struct shape shape_of_marker(enum marker marker);
void shape_share(struct shape *shape, const struct shape *original);

void shape_repeat(struct shape *shape, int64_t count, int64_t stride);
void shape_shift(struct shape *shape, int64_t displacement);
void shape_resize(struct shape *shape, int64_t lb, int64_t extent);

/* All that the bounds need to know of where some copies of a shape lie. */
struct spread {
    int64_t count; /* at least 1 */
    int64_t lowest, highest, last;
    int64_t least_step; /* from a copy to the next one, if there are several */
};

/* Makes it those copies, in all but its strip. */
void shape_spread(struct shape *shape, const struct spread *spread);

/* The last step of a constructor. Unless the upper bound is marked, the extent is rounded up to
 * a multiple of `alignment`. */
void shape_pad(struct shape *shape, int alignment);

/* Joins shapes one after another in `joined`: start, add at most `room` times, finish. */
struct shape_list {
    struct shape *joined;
    struct strip_list strips;
};

void shape_list_start(struct shape_list *list, struct shape *joined, int64_t room);
/* Adds `length` elements, at least one and `extent` apart, from `displacement` on. */
void shape_list_add(struct shape_list *list, const struct shape *element, int64_t extent,
                    int64_t length, int64_t displacement);
void shape_list_finish(struct shape_list *list);

/* Arithmetic whose overflow is the shape's error. */
static inline int64_t shape_sum(struct shape *shape, int64_t a, int64_t b)
{
    int64_t sum;
    if (likely(!__builtin_add_overflow(a, b, &sum)))
        return sum;
    shape->error = MPI_ERR_ARG;
    return 0;
}

static inline int64_t shape_product(struct shape *shape, int64_t a, int64_t b)
{
    int64_t product;
    if (likely(!__builtin_mul_overflow(a, b, &product)))
        return product;
    shape->error = MPI_ERR_ARG;
    return 0;
}

#endif

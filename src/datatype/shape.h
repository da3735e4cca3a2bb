/* A type map without its types: its bounds, and where its bytes lie. Every constructor is a few
 * steps of repeating, shifting, joining and resizing shapes. */
#ifndef HEARTH_DATATYPE_SHAPE_H
#define HEARTH_DATATYPE_SHAPE_H

#include "datatype/layout.h"

/* A resize sets both markers. MPI_LB and MPI_UB each set one. */
enum marker { MARKS_LB = 1, MARKS_UB = 2 };

/* A function that is given a shape by value takes over its strip's reference. */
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
struct shape shape_share(const struct shape *shape);

struct shape shape_repeat(struct shape shape, int64_t count, int64_t stride);
struct shape shape_shift(struct shape shape, int64_t displacement);
struct shape shape_resize(struct shape shape, int64_t lb, int64_t extent);

/* The last step of a constructor. Unless the upper bound is marked, the extent is rounded up to
 * a multiple of `alignment`. */
struct shape shape_pad(struct shape shape, int alignment);

/* Joins shapes one after another: start, add at most `room` times, finish. */
struct shape_list {
    struct shape joined;
    struct strip *strips;
    int64_t length;
};

struct shape_list shape_list_start(int64_t room);
void shape_list_add(struct shape_list *list, struct shape shape);
/* Adds `length` elements, `extent` apart, from `displacement` on. */
void shape_list_add_block(struct shape_list *list, const struct shape *element, int64_t extent,
                          int64_t length, int64_t displacement);
struct shape shape_list_finish(struct shape_list *list);

/* Arithmetic whose overflow is the shape's error. */
int64_t shape_sum(struct shape *shape, int64_t a, int64_t b);
int64_t shape_product(struct shape *shape, int64_t a, int64_t b);

#endif

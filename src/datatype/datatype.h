/* Datatypes, as the layers above see them.
 *
 * `count` elements of a type at `base` make a *stream*: their bytes in type-map order, with no
 * gaps. Messages, files and windows deal in ranges of that stream. */
#ifndef HEARTH_DATATYPE_DATATYPE_H
#define HEARTH_DATATYPE_DATATYPE_H

#include "base/object.h"
#include "datatype/operand.h"
#include "datatype/shape.h"

/* The groups by which the standard says what a predefined type may be used for. */
enum type_class {
    CLASS_DERIVED,
    CLASS_INTEGER, /* also MPI_CHAR and MPI_CHARACTER, which programs do arithmetic on */
    CLASS_REAL,
    CLASS_COMPLEX,
    CLASS_LOGICAL,
    CLASS_BYTE,
    CLASS_PAIR,
    CLASS_OPAQUE, /* MPI_PACKED, MPI_WCHAR, MPI_LB and MPI_UB */
};

/* A type's signature is that of its terms, one after another. */
struct term {
    int64_t count;
    struct datatype *type;
};

/* A point in a stream, by what lies before it. */
enum measure { IN_BYTES, IN_ELEMENTS, IN_EXTERNAL_BYTES, MEASURE_COUNT };
struct stream_point {
    int64_t in[MEASURE_COUNT];
};

/* Skips links of a chain of terms, as a layout_jump does among layouts. */
struct term_jump {
    const struct datatype *to; /* one element of it lies some way inside; or NULL */
    int64_t links;
    struct stream_point start;
};

/* Of a sequence of basic types: see signature.c. */
struct signature_hash {
    uint64_t value, scale;
};

struct datatype {
    struct object object;
    int64_t size; /* stream bytes in one element */
    int64_t lb, extent, true_lb, true_extent;
    int64_t contiguous_size; /* `size` if it is committed, contiguous and starts at its base;
                                otherwise 0 */
    bool committed;
    bool is_contiguous; /* any number of elements are the memory from base + true_lb on */
    enum operand operand;
    /* The predefined type that all of it consists of (itself, if predefined), or NULL if mixed. */
    struct datatype *uniform;
    struct attribute *attributes;

    struct strip stream; /* where the stream lies; its count means nothing */
    struct shape shape;  /* of one element */

    /* Like `uniform`, but a pair such as MPI_2INT counts as its two members. */
    struct datatype *basic;
    int64_t basic_count;   /* basic elements in one element */
    int64_t external_size; /* of one element in external32 */
    struct term *terms;    /* none of them empty; a basic type has none */
    int64_t term_count;
    /* Only if there is no `basic`. */
    struct term_jump jump;
    struct signature_hash mixed_hash; /* of one element */
    bool mixes_in_packed;             /* MPI_PACKED is among its basic types */

    enum type_class type_class; /* CLASS_DERIVED unless it is predefined or a Fortran kind */
    atomic_int handles;         /* those of its references that the program has to free */
    struct recipe *recipe;      /* NULL if predefined */
    char *given_name;
    struct datatype *next_released;
};

/* `handle` is one of mpi.h's constants. */
static inline struct datatype *datatype_predefined(const void *handle)
{
    return object_find((uintptr_t)handle, OBJECT_DATATYPE);
}

/* Writes nothing the second time, since other threads may be using the type by then. */
static inline void datatype_commit(struct datatype *type)
{
    if (type->committed)
        return;
    type->contiguous_size = type->is_contiguous && type->true_lb == 0 ? type->size : 0;
    type->committed = true;
}

static inline void datatype_retain(struct datatype *type)
{
    object_retain(&type->object);
}

void datatype_release(struct datatype *type);

const char *datatype_name(const struct datatype *type);
void datatype_set_name(struct datatype *type, const char *name);

/* Whether the displacements of one element are non-negative and never decrease, as a file view
 * requires. */
static inline bool datatype_is_monotonic(const struct datatype *type)
{
    return type->shape.ascending && type->true_lb >= 0;
}

/* Whether two entries of a monotonic type share a byte. */
static inline bool datatype_overlaps_itself(const struct datatype *type)
{
    return !type->shape.disjoint;
}

/* Copy the stream range [offset, offset + bytes) out of, or into, the elements at `base`. */
void datatype_pack(const struct datatype *type, const void *base, int64_t offset, void *packed,
                   int64_t bytes);
void datatype_unpack(const struct datatype *type, void *base, int64_t offset, const void *packed,
                     int64_t bytes);

/* Copies the first `bytes` of one stream into another. */
void datatype_copy(void *to, const struct datatype *to_type, const void *from,
                   const struct datatype *from_type, int64_t bytes);

/* A run of contiguous bytes, as a displacement from the base. */
struct datatype_fragment {
    int64_t displacement, bytes;
};

/* Lists where the stream range [offset, offset + bytes) lies, neighbours merged, until `room`
 * fragments are used. Returns the number of fragments, and in *covered the stream bytes that they
 * hold.
 */
int datatype_fragments(const struct datatype *type, int64_t offset, int64_t bytes,
                       struct datatype_fragment *fragments, int room, int64_t *covered);

#endif

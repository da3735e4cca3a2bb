/* Reads the array descriptors of gfortran 8 and later, of whichever version built the program.
 *
 * They are wrong for polymorphic arguments. This is what versions 8 to 16 pass:
 *
 *     Argument             Its own descriptor                  The C descriptor (from 9)
 *     class(*) array       no size, but the span is right      no size
 *     class(t) array       t's size; the span is right         no size
 *     class scalar         right                               the address of something else
 *     type(*) :: a(:)      until 11, no size and no span       until 11, no size and no strides
 *
 * Until 12, the span of class(*) strings is 1. A class(t) array of a larger type looks just
 * like a pointer to the component of type t in an array of that type.
 *
 * All versions leave the span unset in an array that is allocated by assigning it the result of an
 * intrinsic, as in a = pack(...). From 12 the C descriptor's strides are made of that span. */
#include "fortran/section.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Whether an unset span spoils only the C descriptor of a whole array, and not of its sections. */
#ifndef SECTIONS_HAVE_OWN_SPAN
#define SECTIONS_HAVE_OWN_SPAN false
#endif

#define WRONG_DESCRIPTOR "gfortran does not describe this class or type(*) buffer correctly; "

/* gfortran's numbers for types, which until version 11 are also the low byte of a C type code. */
enum { TYPE_UNSET = 0, TYPE_DERIVED = 5, TYPE_CLASS = 7, TYPE_VOID = 10, TYPE_ASSUMED = 11 };
enum { C_TYPE_OTHER = -1, CLASS_SCALAR_BYTES = 16, UNLIMITED_SCALAR_BYTES = 24 };

enum { LONGEST_UNCHECKED_STRIDE = 1 << 20 };

struct own_descriptor {
    void *base;
    size_t offset, element;
    int version;
    unsigned char rank, type;
    short attribute;
    ptrdiff_t span; /* the unit of the strides */
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[];
};

struct c_descriptor {
    void *base;
    size_t element;
    int version;
    int8_t rank, attribute;
    int16_t type;
    struct {
        ptrdiff_t lower, count, stride;
    } dimensions[];
};

static bool is_mapped(uintptr_t address)
{
    int saved_errno = errno;
    unsigned char is_resident;
    bool mapped = mincore((void *)(address & -(uintptr_t)getpagesize()), 1, &is_resident) == 0 ||
                  errno != ENOMEM;
    errno = saved_errno;
    return mapped;
}

/* An unset span is mostly 0 or an address. One that looks right cannot be told from a right one. */
static bool has_possible_strides(const struct array *array)
{
    if (array_length(array) <= 1)
        return true;
    for (int d = 0; d < array->rank; d++) {
        struct dimension dimension = array->dimensions[d];
        size_t distance =
            dimension.stride < 0 ? -(size_t)dimension.stride : (size_t)dimension.stride;
        ptrdiff_t reach;
        if (dimension.count == 1)
            continue;
        if (distance < array->element ||
            __builtin_mul_overflow(dimension.count - 1, dimension.stride, &reach) ||
            (distance > LONGEST_UNCHECKED_STRIDE && !is_mapped((uintptr_t)array->base + reach)))
            return false;
    }
    return true;
}

static void read_dimensions(const struct own_descriptor *own, size_t span, struct array *array)
{
    for (int d = 0; d < own->rank; d++)
        array->dimensions[d] =
            (struct dimension){own->dimensions[d].upper - own->dimensions[d].lower + 1,
                               (ptrdiff_t)(own->dimensions[d].stride * span)};
}

static void trust_only_span(struct array *array, const struct own_descriptor *own, size_t span)
{
    struct section section;
    section_of(array, span, &section);
    array->element = span;
    if (section.rank == 0)
        return;
    if (span == 1) {
        array->flaw =
            WRONG_DESCRIPTOR "pass it from inside a select type, or pass a contiguous array";
    } else if (own->type == TYPE_ASSUMED) {
        array->element = 0;
        array->other_element = span;
    }
}

void array_read(const void *descriptor, struct array *array)
{
    const struct own_descriptor *own = descriptor;
    array_start(array, own->base, own->element, own->rank);
    if (own->rank == 0)
        return;
    size_t span = own->span ? (size_t)own->span : own->element;
    read_dimensions(own, span, array);
    if (own->type == TYPE_VOID || own->type == TYPE_ASSUMED)
        trust_only_span(array, own, span);
    else if (span == own->element)
        return;
    else if (own->span < (ptrdiff_t)own->element || !has_possible_strides(array))
        read_dimensions(own, own->element, array);
    else if (own->type == TYPE_DERIVED)
        array->other_element = span;
}

static void replace_unset_strides(struct array *array)
{
    if (SECTIONS_HAVE_OWN_SPAN)
        array->rank = 0;
    else
        array->flaw =
            "gfortran gives no strides for an array that was allocated by assigning it the "
            "result of an intrinsic such as pack or reshape; use an allocate statement first";
}

static bool is_class_scalar(const struct c_descriptor *c, bool is_class)
{
    return c->type == TYPE_UNSET ||
           (is_class && (c->element == CLASS_SCALAR_BYTES || c->element == UNLIMITED_SCALAR_BYTES));
}

void hearth_read_c_descriptor(const void *descriptor, struct array *array)
{
    const struct c_descriptor *c = descriptor;
    /* Version 8 passes its own descriptor, which here has the upper half of the element's size. */
    if (c->rank == 0 && c->attribute == 0 && c->type == 0) {
        array_read(descriptor, array);
        return;
    }
    array_start(array, c->base, c->element, c->rank);
    for (int d = 0; d < c->rank; d++)
        array->dimensions[d] = (struct dimension){c->dimensions[d].count, c->dimensions[d].stride};
    /* From 12, the code of TYPE_CLASS is that of a C pointer. */
    bool is_class = c->type == C_TYPE_OTHER || ((c->type & 0xff) == TYPE_CLASS && c->type > 0xff);
    if (c->rank == 0 && is_class_scalar(c, is_class)) {
        array->flaw = WRONG_DESCRIPTOR "pass it from inside a select type";
    } else if (array_length(array) > 1 && (is_class || c->type == TYPE_ASSUMED)) {
        array->element = 0;
        array->other_element = labs(c->dimensions[0].stride);
        if (array->other_element == 0)
            array->flaw = WRONG_DESCRIPTOR "declare it as type(*), dimension(..)";
    } else if (c->rank > 0 && c->dimensions[0].stride != (ptrdiff_t)c->element &&
               !has_possible_strides(array)) {
        replace_unset_strides(array);
    }
}

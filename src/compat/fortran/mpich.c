/* What MPICH's Fortran library has beyond the shared bindings. */
#include "fortran/binding.h"
#include "fortran/section.h"

int f08_unweighted, f08_weights_empty, f08_errcodes_ignore, f08_buffer_automatic;
char f08_argv_null, f08_argvs_null;

/* gfortran's array descriptor, from version 8 on. */
struct descriptor {
    void *base;
    size_t offset, element_size;
    int version;
    unsigned char rank, type;
    short attribute;
    ptrdiff_t span;
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[];
};

void section_read(const void *descriptor, struct section *section)
{
    const struct descriptor *array = descriptor;
    section_start(section, array->base, array->element_size);
    for (int d = 0; d < array->rank; d++) {
        ptrdiff_t count = array->dimensions[d].upper - array->dimensions[d].lower + 1;
        ptrdiff_t unit = array->span ? array->span : (ptrdiff_t)array->element_size;
        if (!section_add_dimension(section, count, array->dimensions[d].stride * unit))
            break;
    }
}

/* Libraries call this to have the sentinels' addresses noted, which here needs no doing. */
static void note_sentinels(void)
{
}
EXPORT_AS(note_sentinels, mpirinitf_);

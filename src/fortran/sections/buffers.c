#include "fortran/sections/buffers.h"

static void refuse(struct buffers *buffers, int error_class, const char *message)
{
    const struct staged_operation *operation = &buffers->operation;
    if (buffers->error != MPI_SUCCESS)
        return;
    if (operation->win) {
        buffers->error = error_code_with(error_class, message);
        PMPI_Win_call_errhandler(PMPI_Win_f2c(*operation->win), buffers->error);
    } else if (operation->fh) {
        buffers->error = error_code_with(error_class, message);
        PMPI_File_call_errhandler(PMPI_File_f2c(*operation->fh), buffers->error);
    } else {
        buffers->error = raise_error(operation->comm, error_class, message);
    }
}

static void read_array(struct buffers *buffers, const void *descriptor, struct array *array)
{
    buffers->read(descriptor, array);
    if (array->flaw) {
        refuse(buffers, MPI_ERR_BUFFER, array->flaw);
        array_start(array, array->base, 0, 0);
    }
}

static bool has_size(const struct array *array, size_t element, MPI_Count count, MPI_Aint extent)
{
    size_t bytes;
    return !__builtin_mul_overflow(count, extent, &bytes) && bytes == element * array_length(array);
}

/* Chooses between the sizes that a descriptor allows: an item is one element, or the items are the
 * whole array. 0 makes the array contiguous, for a call that will not touch it. */
static size_t settle_element(struct buffers *buffers, const struct array *array, MPI_Count count,
                             const MPI_Fint *datatype)
{
    MPI_Aint lower, extent = 0;
    if (array_length(array) <= 1 || count == 0)
        return 0;
    if (datatype && (PMPI_Type_f2c(*datatype) == MPI_DATATYPE_NULL ||
                     PMPI_Type_get_extent(PMPI_Type_f2c(*datatype), &lower, &extent)))
        return 0;
    size_t sizes[] = {array->other_element, array->element};
    for (int i = 0; i < 2; i++)
        if (sizes[i] && sizes[i] == (size_t)extent)
            return sizes[i];
    for (int i = 0; i < 2; i++)
        if (sizes[i] && has_size(array, sizes[i], count, extent))
            return sizes[i];
    refuse(buffers, MPI_ERR_BUFFER,
           "gfortran does not tell the size of this class array's elements, and the datatype does "
           "not settle it; pass the array from inside a select type, or pass a plain copy");
    return 0;
}

static void read_section(struct buffers *buffers, const void *descriptor, MPI_Count count,
                         const MPI_Fint *datatype, struct section *section)
{
    struct array array;
    read_array(buffers, descriptor, &array);
    size_t element =
        array.other_element ? settle_element(buffers, &array, count, datatype) : array.element;
    section_of(&array, element, section);
}

void *buffer_address(struct buffers *buffers, const void *descriptor)
{
    struct array array;
    read_array(buffers, descriptor, &array);
    return array.base;
}

void *buffer_kept(struct buffers *buffers, const void *descriptor)
{
    struct section section;
    read_section(buffers, descriptor, UNKNOWN_COUNT, NULL, &section);
    if (section.rank > 0)
        refuse(buffers, MPI_ERR_BUFFER,
               "the memory of a window or an attached buffer must be contiguous, and this array "
               "section is not");
    return section.base;
}

static void *stage(struct buffers *buffers, const struct section *section, bool written)
{
    struct staged_operation *operation = &buffers->operation;
    struct stage *made = stage_create(section, written, operation->holder != HELD_BY_CALL);
    operation->stages[operation->stage_count++] = made;
    return stage_data(made);
}

void *buffer_staged(struct buffers *buffers, const void *descriptor, bool written, MPI_Count count,
                    const MPI_Fint *datatype)
{
    struct section section;
    read_section(buffers, descriptor, count, datatype, &section);
    return section.rank == 0 ? section.base : stage(buffers, &section, written);
}

/* Describes the first `count` items of a grid with `rank` dimensions, the innermost first: some
 * whole slices of the outermost dimension, then part of the next slice. */
static MPI_Datatype describe(const struct dimension *grid, int rank, MPI_Count count,
                             MPI_Datatype item)
{
    const struct dimension *outer = &grid[rank - 1];
    MPI_Datatype parts[2], slice, both;
    if (rank == 1) {
        PMPI_Type_contiguous_c(count, item, &parts[0]);
        return parts[0];
    }
    MPI_Count per_slice = 1;
    for (int d = 0; d < rank - 1; d++)
        per_slice *= grid[d].count;
    MPI_Count slices = count / per_slice, rest = count % per_slice;

    slice = describe(grid, rank - 1, per_slice, item);
    PMPI_Type_create_hvector_c(slices, 1, outer->stride, slice, &parts[0]);
    PMPI_Type_free(&slice);
    if (rest == 0)
        return parts[0];

    parts[1] = describe(grid, rank - 1, rest, item);
    PMPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, slices * outer->stride}, parts,
                            &both);
    PMPI_Type_free(&parts[0]);
    PMPI_Type_free(&parts[1]);
    return both;
}

static MPI_Datatype section_datatype(const struct section *section, MPI_Count count,
                                     MPI_Datatype item, MPI_Aint extent)
{
    struct dimension grid[SECTION_MOST_DIMENSIONS + 1] = {{section->run / extent, extent}};
    for (int d = 0; d < section->rank; d++)
        grid[d + 1] = section->dimensions[d];
    MPI_Datatype made = describe(grid, section->rank + 1, count, item);
    PMPI_Type_commit(&made);
    return made;
}

struct bounds {
    MPI_Aint extent;
    MPI_Aint first, length; /* of an item's data */
};

static bool items_fit(const struct bounds *item, MPI_Count count, size_t bytes)
{
    MPI_Aint last_item;
    if (__builtin_mul_overflow(count - 1, item->extent, &last_item))
        return false;
    return item->first + (last_item < 0 ? last_item : 0) >= 0 &&
           (last_item > 0 ? last_item : 0) <= (MPI_Aint)bytes - item->first - item->length;
}

static bool items_tile_runs(const struct bounds *item, size_t run)
{
    return item->extent > 0 && run % item->extent == 0 &&
           item->first + item->length <= item->extent;
}

static void *noncontiguous_typed(struct buffers *buffers, const struct section *section,
                                 bool written, MPI_Count *count, MPI_Fint *datatype)
{
    MPI_Datatype type = PMPI_Type_f2c(*datatype);
    struct bounds item;
    MPI_Aint lower;
    /* With no data to move, or a bad argument for the C call to report, any address will do. */
    if (*count <= 0 || type == MPI_DATATYPE_NULL ||
        PMPI_Type_get_extent(type, &lower, &item.extent) != MPI_SUCCESS ||
        PMPI_Type_get_true_extent(type, &item.first, &item.length) != MPI_SUCCESS ||
        item.length == 0)
        return section->base;
    if (!items_fit(&item, *count, section_bytes(section))) {
        refuse(buffers, MPI_ERR_COUNT,
               "the count and the datatype reach outside the non-contiguous array section given "
               "as the buffer");
        return NULL;
    }
    if (!items_tile_runs(&item, section->run))
        return stage(buffers, section, written);
    MPI_Datatype made = section_datatype(section, *count, type, item.extent);
    buffers->datatypes[buffers->datatype_count++] = made;
    *count = 1;
    *datatype = PMPI_Type_c2f(made);
    return section->base;
}

void *buffer_typed(struct buffers *buffers, const void *descriptor, bool written, MPI_Count *count,
                   MPI_Fint *datatype)
{
    struct section section;
    read_section(buffers, descriptor, *count, datatype, &section);
    return section.rank == 0 ? section.base
                             : noncontiguous_typed(buffers, &section, written, count, datatype);
}

void buffers_finish(struct buffers *buffers, MPI_Fint *ierror)
{
    const struct staged_operation *operation = &buffers->operation;
    for (int i = 0; i < buffers->datatype_count; i++)
        PMPI_Type_free(&buffers->datatypes[i]);
    if (operation->stage_count && operation->holder != HELD_BY_CALL && !buffers->error)
        staging_hold(operation);
    else
        for (int i = 0; i < operation->stage_count; i++)
            stage_finish(operation->stages[i]);
    set_ierror(ierror, buffers->error);
}

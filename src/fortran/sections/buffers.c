#include "fortran/sections/buffers.h"

static void refuse(struct buffers *buffers, int error_class, const char *message)
{
    if (buffers->error != MPI_SUCCESS)
        return;
    if (buffers->win) {
        buffers->error = error_code_with(error_class, message);
        PMPI_Win_call_errhandler(PMPI_Win_f2c(*buffers->win), buffers->error);
    } else if (buffers->fh) {
        buffers->error = error_code_with(error_class, message);
        PMPI_File_call_errhandler(PMPI_File_f2c(*buffers->fh), buffers->error);
    } else {
        buffers->error = raise_error(buffers->comm, error_class, message);
    }
}

void *buffer_address(struct buffers *buffers, const void *descriptor)
{
    struct section section;
    buffers->read(descriptor, &section);
    return section.base;
}

void *buffer_kept(struct buffers *buffers, const void *descriptor)
{
    struct section section;
    buffers->read(descriptor, &section);
    if (section.rank > 0)
        refuse(buffers, MPI_ERR_BUFFER,
               "the memory of a window or an attached buffer must be contiguous, and this array "
               "section is not");
    return section.base;
}

static void *stage(struct buffers *buffers, const struct section *section, bool written)
{
    struct stage *made = stage_create(section, written, buffers->holder);
    buffers->stages[buffers->stage_count++] = made;
    return stage_data(made);
}

void *buffer_staged(struct buffers *buffers, const void *descriptor, bool written)
{
    struct section section;
    buffers->read(descriptor, &section);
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
    buffers->read(descriptor, &section);
    return section.rank == 0 ? section.base
                             : noncontiguous_typed(buffers, &section, written, count, datatype);
}

void buffers_finish(struct buffers *buffers, const MPI_Fint *handle, int target, MPI_Fint *ierror)
{
    for (int i = 0; i < buffers->datatype_count; i++)
        PMPI_Type_free(&buffers->datatypes[i]);
    for (int i = 0; i < buffers->stage_count; i++)
        if (handle && buffers->error == MPI_SUCCESS)
            stage_hold(buffers->stages[i], *handle,
                       (struct one_sided){buffers->win ? *buffers->win : 0, target});
        else
            stage_finish(buffers->stages[i]);
    set_ierror(ierror, buffers->error);
}

#include "io/view.h"

#include "base/error.h"

#include <inttypes.h>

/* Laxer than the standard, which speaks of single values: programs read through blocks that begin
 * in order, one inside another. */
static bool blocks_begin_in_order(const struct datatype *type)
{
    struct datatype_fragment fragments[64];
    for (int64_t done = 0, last = 0, covered; done < type->size; done += covered) {
        int count = datatype_fragments(type, done, type->size - done, fragments,
                                       LENGTH_OF(fragments), &covered);
        for (int i = 0; i < count; last = fragments[i++].displacement)
            if (fragments[i].displacement < last)
                return false;
    }
    return true;
}

/* MPI_ERR_IO is the class that programs know these faults by. */
static int check_type(const struct datatype *type, const char *name, bool is_writable)
{
    if (!datatype_is_monotonic(type) && !blocks_begin_in_order(type))
        return fail(MPI_ERR_IO,
                    "%s has displacements that are negative or decrease; sort them for a view",
                    name);
    if (type->size && is_writable && datatype_overlaps_itself(type))
        return fail(MPI_ERR_IO, "%s overlaps itself, which only MPI_MODE_RDONLY allows", name);
    return MPI_SUCCESS;
}

static int survey_view(struct view *view, bool is_writable)
{
    const struct datatype *tile = view->tile;
    TRY(check_type(view->etype, "etype", is_writable));
    TRY(check_type(view->filetype, "filetype", is_writable));
    TRY(check_type(tile, "in this data representation, filetype", is_writable));
    if (view->etype_bytes ? tile->size % view->etype_bytes : tile->size)
        return fail(MPI_ERR_TYPE,
                    "filetype has %" PRId64 " bytes and etype %" PRId64
                    "; build the filetype out of whole etypes",
                    tile->size, view->etype_bytes);
    view->edge_bits =
        (uint64_t)(view->displacement | tile->extent) | strip_edge_bits(&tile->shape.strip);
    int64_t runs = strip_run_count(&tile->shape.strip);
    view->mean_piece_bytes = tile->is_contiguous || !runs ? INT64_MAX : tile->size / runs;
    view->is_ascending = !datatype_overlaps_itself(tile) && tile->extent >= tile->true_extent;
    return MPI_SUCCESS;
}

int view_create(struct view *view, int64_t displacement, struct datatype *etype,
                struct datatype *filetype, const struct representation *representation,
                bool is_writable)
{
    *view = (struct view){.displacement = displacement,
                          .etype = etype,
                          .filetype = filetype,
                          .representation = representation};
    TRY(representation_size(representation, etype, &view->etype_bytes));
    TRY(representation_layout(representation, filetype, &view->tile));
    datatype_retain(etype);
    datatype_retain(filetype);
    int error = survey_view(view, is_writable);
    if (error)
        view_destroy(view);
    return error;
}

void view_destroy(struct view *view)
{
    datatype_release(view->etype);
    datatype_release(view->filetype);
    datatype_release(view->tile);
}

/* Whether every byte of the first `tiles` + 1 tiles has an offset from 0 to 2^62. The spare bit
 * keeps sums of offsets and sizes from overflowing. */
static bool tiles_fit(const struct view *view, int64_t tiles)
{
    const struct datatype *tile = view->tile;
    __int128 last = (__int128)tiles * tile->extent + view->displacement + tile->true_lb;
    return last >= 0 && last + tile->true_extent <= INT64_C(1) << 62;
}

int view_locate(const struct view *view, int64_t etypes, int64_t bytes, int64_t *position)
{
    if (etypes < 0)
        return fail(MPI_ERR_ARG, "offset is %" PRId64 "; it must not be negative", etypes);
    if (!view->tile->size) {
        *position = 0;
        return bytes ? fail(MPI_ERR_IO, "the view's filetype is empty; set a view that has data")
                     : MPI_SUCCESS;
    }
    int64_t end;
    if (__builtin_mul_overflow(etypes, view->etype_bytes, position) ||
        __builtin_add_overflow(*position, max64(bytes, 1), &end) || !tiles_fit(view, 0) ||
        !tiles_fit(view, (end - 1) / view->tile->size))
        return fail(MPI_ERR_ARG,
                    "at etype %" PRId64 " the access leaves the bytes 0 to 2^62 of the file; "
                    "check the offset and the view",
                    etypes);
    return MPI_SUCCESS;
}

int view_fragments(const struct view *view, int64_t position, int64_t bytes,
                   struct datatype_fragment *fragments, int room, int64_t *covered)
{
    if (view->tile->is_contiguous) {
        fragments[0] =
            (struct datatype_fragment){view->displacement + view->tile->true_lb + position, bytes};
        *covered = bytes;
        return 1;
    }
    int count = datatype_fragments(view->tile, position, bytes, fragments, room, covered);
    for (int i = 0; i < count; i++)
        fragments[i].displacement += view->displacement;
    return count;
}

int64_t view_offset_at(const struct view *view, int64_t position)
{
    if (!view->tile->size)
        return view->displacement;
    struct datatype_fragment fragment;
    int64_t covered;
    view_fragments(view, position, 1, &fragment, 1, &covered);
    return fragment.displacement;
}

/* Of `count` positions, `step` apart from `first` on, how many lie before `offset`. */
static int64_t count_before(const struct view *view, int64_t first, int64_t step, int64_t count,
                            int64_t offset)
{
    int64_t before = 0;
    while (before < count) {
        int64_t middle = before + (count - before) / 2;
        if (view_offset_at(view, first + middle * step) < offset)
            before = middle + 1;
        else
            count = middle;
    }
    return before;
}

int64_t view_bytes_before(const struct view *view, int64_t position, int64_t bytes, int64_t offset)
{
    if (!bytes)
        return 0;
    int64_t room = offset - view_offset_at(view, position);
    return count_before(view, position, 1, min64(bytes, room), offset);
}

int64_t view_etypes_before(const struct view *view, int64_t offset)
{
    const struct datatype *tile = view->tile;
    if (!tile->size || offset <= view->displacement)
        return 0;
    int64_t tiles = tile->extent > 0 ? (offset - view->displacement) / tile->extent + 1 : 1;
    tiles = min64(tiles, INT64_MAX / tile->size);
    return count_before(view, 0, view->etype_bytes, tiles * (tile->size / view->etype_bytes),
                        offset);
}

/* Copying from one stream to another. Each byte moves once if the two lie alike, or where both are
 * evenly spaced for a while. The rest is packed and unpacked. */
#include "datatype/pack.h"
#include "datatype/runs.h"

/* Whether their items differ only by the strips' displacements, as two faces of one array do. */
static bool lie_alike(const struct strip *a, const struct strip *b)
{
    while (a->bytes == b->bytes && a->stride == b->stride) {
        const struct layout *x = a->inner, *y = b->inner;
        if (x == y)
            return true;
        if (!x || !y || x->length > 1 || y->length > 1 || x->places || y->places)
            return false;
        a = &x->entries->strip;
        b = &y->entries->strip;
        if (a->displacement != b->displacement)
            return false;
    }
    return false;
}

/* The equal and evenly spaced runs that come next in a stream. */
static struct strip runs_from(const struct strip *strip, int64_t offset)
{
    const int64_t *places = NULL;
    uint64_t base = 0; /* wraps around, like the addresses that it is added to */
    for (int64_t count = INT64_MAX;; count = strip->count) {
        int64_t index = offset < strip->bytes ? 0 : offset / strip->bytes;
        offset -= index * strip->bytes;
        base += strip_item_displacement(strip, places, index);
        if (!strip->inner)
            return (struct strip){(int64_t)(base + offset), offset || places ? 1 : count - index,
                                  strip->stride, strip->bytes - offset, NULL};
        const struct entry *entry = layout_find(strip->inner, offset);
        places = strip->inner->places;
        offset -= entry->start;
        strip = &entry->strip;
    }
}

/* If the runs are longer, the first is cut into pieces of this size. */
static void cut_runs(struct strip *runs, int64_t bytes)
{
    if (runs->bytes > bytes)
        *runs = (struct strip){runs->displacement, runs->bytes / bytes, bytes, bytes, NULL};
}

/* One side of a copy. */
struct typed_buffer {
    char *base;
    const struct datatype *type;
};

/* Both of these copy some of a range's first bytes, and return how many. This one returns 0 if they
 * would be too few to pay for finding them. */
static int64_t copy_directly(struct typed_buffer to, struct typed_buffer from, int64_t offset,
                             int64_t bytes)
{
    enum { ENOUGH_RUNS = 64, ENOUGH_BYTES = 512 };
    struct strip out = runs_from(&to.type->stream, offset),
                 in = runs_from(&from.type->stream, offset);
    int64_t run = min64(min64(out.bytes, in.bytes), bytes);
    cut_runs(&out, run);
    cut_runs(&in, run);
    int64_t count = min64(min64(out.count, in.count), bytes / run);
    if (count < ENOUGH_RUNS && count * run < min64(bytes, ENOUGH_BYTES))
        return 0;
    runs_copy(&(struct run_places){address_plus(to.base, out.displacement), NULL, out.stride, 0},
              &(struct run_places){address_plus(from.base, in.displacement), NULL, in.stride, 0}, 1,
              count, run);
    return count * run;
}

static int64_t copy_through_buffer(struct typed_buffer to, struct typed_buffer from, int64_t offset,
                                   int64_t bytes)
{
    _Alignas(CACHE_LINE) char buffer[PACK_BATCH_BYTES];
    bytes = min64(bytes, PACK_BATCH_BYTES);
    datatype_pack(from.type, from.base, offset, buffer, bytes);
    datatype_unpack(to.type, to.base, offset, buffer, bytes);
    return bytes;
}

static NOINLINE void copy_unlike(struct typed_buffer to, struct typed_buffer from, int64_t bytes)
{
    bool is_deep = strip_is_deep(&to.type->stream) || strip_is_deep(&from.type->stream);
    for (int64_t done = 0, part; done < bytes; done += part) {
        part = is_deep ? 0 : copy_directly(to, from, done, bytes - done);
        if (part == 0)
            part = copy_through_buffer(to, from, done, bytes - done);
    }
}

void datatype_copy(void *to, const struct datatype *to_type, const void *from,
                   const struct datatype *from_type, int64_t bytes)
{
    const struct strip *out = &to_type->stream, *in = &from_type->stream;
    if (to_type->is_contiguous)
        datatype_pack(from_type, from, 0, address_plus(to, to_type->true_lb), bytes);
    else if (from_type->is_contiguous)
        datatype_unpack(to_type, to, 0, address_plus(from, from_type->true_lb), bytes);
    else if (bytes > 0 && lie_alike(out, in))
        datatype_mirror(from_type,
                        address_plus(to, (int64_t)((uint64_t)out->displacement - in->displacement)),
                        from, bytes);
    else
        copy_unlike((struct typed_buffer){to, to_type},
                    (struct typed_buffer){(char *)from, from_type}, bytes);
}

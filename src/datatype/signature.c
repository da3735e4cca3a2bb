#include "datatype/signature.h"

static struct stream_point point_after(const struct datatype *type)
{
    return (struct stream_point){{type->size, type->basic_count, type->external_size}};
}

/* Moves the point over at most `limit` whole elements, as far as `amount`. Returns how many. */
static int64_t pass_elements(struct stream_point *point, const struct datatype *type, int64_t limit,
                             enum measure measure, int64_t amount)
{
    struct stream_point each = point_after(type);
    int64_t count = min64(limit, (amount - point->in[measure]) / each.in[measure]);
    for (int i = 0; i < MEASURE_COUNT; i++)
        point->in[i] += count * each.in[i];
    return count;
}

struct stream_point signature_locate(const struct datatype *type, enum measure measure,
                                     int64_t amount)
{
    struct stream_point point = {{0}};
    if (type->size == 0)
        return point;
    pass_elements(&point, type, INT64_MAX, measure, amount);
    /* Less than one element of `type` is left, so one of its terms does not fit. */
    while (type->term_count > 0 && point.in[measure] < amount) {
        const struct term *term = type->terms;
        while (pass_elements(&point, term->type, term->count, measure, amount) == term->count)
            term++;
        type = term->type;
    }
    return point;
}

int64_t signature_count_elements(const struct datatype *type, int64_t bytes)
{
    struct stream_point point = signature_locate(type, IN_BYTES, bytes);
    return point.in[IN_BYTES] == bytes ? point.in[IN_ELEMENTS] : -1;
}

int signature_walk(const struct datatype *type, int64_t offset, int64_t bytes,
                   signature_visitor *visit, void *context)
{
    if (bytes == 0)
        return 0;
    if (type->basic)
        return visit(context, type->basic, bytes / type->basic->size);
    offset %= type->size;
    for (int64_t i = 0; bytes > 0; i = i + 1 < type->term_count ? i + 1 : 0) {
        int64_t term_bytes = type->terms[i].count * type->terms[i].type->size;
        int64_t part = min64(bytes, max64(term_bytes - offset, 0));
        TRY(signature_walk(type->terms[i].type, offset, part, visit, context));
        offset = max64(offset - term_bytes, 0);
        bytes -= part;
    }
    return 0;
}

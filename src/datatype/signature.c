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

/* The hash reads the basic types' handles as the digits of a number, modulo a prime. Hashes of
 * sequences can thus be joined, and repeated by doubling. */
static const uint64_t PRIME = (UINT64_C(1) << 61) - 1, RADIX = UINT64_C(0x1e3779b97f4a7c15);

struct hash {
    uint64_t value;
    uint64_t scale; /* RADIX to the power of the number of digits */
};

static struct hash hash_join(struct hash first, struct hash second)
{
    return (struct hash){((__uint128_t)first.value * second.scale + second.value) % PRIME,
                         (__uint128_t)first.scale * second.scale % PRIME};
}

static struct hash hash_repeat(struct hash hash, int64_t count)
{
    struct hash all = {0, 1};
    for (; count > 0; count /= 2, hash = hash_join(hash, hash))
        if (count % 2)
            all = hash_join(all, hash);
    return all;
}

static struct hash hash_stream(const struct datatype *type, int64_t bytes);

static struct hash hash_terms(const struct datatype *type, int64_t bytes)
{
    struct hash hash = {0, 1};
    for (const struct term *term = type->terms; bytes > 0; term++) {
        int64_t part = min64(bytes, term->count * term->type->size);
        hash = hash_join(hash, hash_stream(term->type, part));
        bytes -= part;
    }
    return hash;
}

static struct hash hash_stream(const struct datatype *type, int64_t bytes)
{
    if (type->basic)
        return hash_repeat((struct hash){type->basic->object.index, RADIX},
                           bytes / type->basic->size);
    struct hash whole = hash_terms(type, bytes < type->size ? 0 : type->size);
    return hash_join(hash_repeat(whole, bytes / type->size), hash_terms(type, bytes % type->size));
}

uint64_t signature_hash(const struct datatype *type, int64_t bytes)
{
    return type->size ? hash_stream(type, bytes).value : 0;
}

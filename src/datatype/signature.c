#include "datatype/signature.h"

#include "base/memory.h"
#include "base/settings.h"

#include <stdlib.h>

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

static struct stream_point point_sum(struct stream_point point, struct stream_point more)
{
    for (int i = 0; i < MEASURE_COUNT; i++)
        point.in[i] += more.in[i];
    return point;
}

/* Whether a range that starts within one element lies wholly in the jump's target. */
static bool jump_covers(const struct term_jump *jump, enum measure measure, int64_t offset,
                        int64_t length)
{
    offset -= jump->start.in[measure];
    return jump->to && offset >= 0 && length <= point_after(jump->to).in[measure] - offset;
}

static struct term_jump jump_further(struct term_jump jump)
{
    const struct term_jump *next = &jump.to->jump;
    return (struct term_jump){next->to, jump.links + next->links,
                              point_sum(jump.start, next->start)};
}

/* Into the largest mixed type that comes once; and on over the next two jumps, if they are equally
 * long. */
static struct term_jump choose_jump(const struct datatype *type)
{
    struct term_jump step = {0};
    const struct term *chosen = type->terms;
    for (const struct term *term = type->terms; term < type->terms + type->term_count; term++)
        if (!term->type->basic && term->count == 1 &&
            (!step.to || term->type->size > step.to->size)) {
            step = (struct term_jump){.to = term->type, .links = 1};
            chosen = term;
        }
    for (const struct term *term = type->terms; term < chosen; term++)
        for (int i = 0; i < MEASURE_COUNT; i++)
            step.start.in[i] += term->count * point_after(term->type).in[i];
    const struct term_jump *next = step.to ? &step.to->jump : NULL;
    return next && next->to && next->links == next->to->jump.links
               ? jump_further(jump_further(step))
               : step;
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
        if (jump_covers(&type->jump, measure, amount - point.in[measure], 1)) {
            point = point_sum(point, type->jump.start);
            type = type->jump.to;
        } else if (type->basic) {
            pass_elements(&point, type->basic, INT64_MAX, measure, amount);
            break;
        } else {
            const struct term *term = type->terms;
            while (pass_elements(&point, term->type, term->count, measure, amount) == term->count)
                term++;
            type = term->type;
        }
    }
    return point;
}

int64_t signature_count_elements(const struct datatype *type, int64_t bytes)
{
    struct stream_point point = signature_locate(type, IN_BYTES, bytes);
    return point.in[IN_BYTES] == bytes ? point.in[IN_ELEMENTS] : -1;
}

/* What is left to walk of a type's stream: from `offset` within one of its terms on. */
struct signature_span {
    const struct datatype *type;
    int64_t term, offset, bytes;
};

static struct signature_span span_of(const struct datatype *type, int64_t offset, int64_t bytes)
{
    return (struct signature_span){type, 0, offset ? offset % type->size : 0, bytes};
}

static int64_t term_bytes(const struct term *term)
{
    return term->count * term->type->size;
}

/* Takes from the front of a span a part that lies within one type further inside. */
static struct signature_span descend(struct signature_span *span)
{
    const struct term_jump *jump = &span->type->jump;
    if (span->term == 0 && jump_covers(jump, IN_BYTES, span->offset, span->bytes)) {
        struct signature_span all = {jump->to, 0, span->offset - jump->start.in[IN_BYTES],
                                     span->bytes};
        span->bytes = 0;
        return all;
    }
    const struct term *terms = span->type->terms;
    while (span->offset >= term_bytes(&terms[span->term]))
        span->offset -= term_bytes(&terms[span->term++]);
    const struct term *term = &terms[span->term];
    struct signature_span head =
        span_of(term->type, span->offset, min64(span->bytes, term_bytes(term) - span->offset));
    span->term = span->term + 1 < span->type->term_count ? span->term + 1 : 0;
    span->offset = 0;
    span->bytes -= head.bytes;
    return head;
}

int signature_walk(const struct datatype *type, int64_t offset, int64_t bytes,
                   signature_visitor *visit, void *context)
{
    if (bytes == 0)
        return MPI_SUCCESS;
    struct signature_span span = span_of(type, offset, bytes), *rests = NULL; /* innermost last */
    int error;
    for (int64_t count = 0, room = 0;; span = rests[--count]) {
        while (!span.type->basic) {
            struct signature_span head = descend(&span);
            if (span.bytes && count == room)
                rests = memory_resize(rests, room = 2 * room + 8, sizeof *rests);
            if (span.bytes)
                rests[count++] = span;
            span = head;
        }
        error = visit(context, span.type->basic, span.bytes / span.type->basic->size);
        if (error || count == 0)
            break;
    }
    free(rests);
    return error;
}

/* The hash reads the basic types' handles as the digits of a number, modulo a prime. Hashes of
 * sequences can thus be joined, and repeated by doubling. */
static const uint64_t PRIME = (UINT64_C(1) << 61) - 1, RADIX = UINT64_C(0x1e3779b97f4a7c15);

/* `scale` is RADIX to the power of the number of digits. */
static const struct signature_hash EMPTY_HASH = {0, 1};

/* 2^61 is 1 modulo the prime, so this needs no division. */
static uint64_t reduce(__uint128_t number)
{
    uint64_t sum = ((uint64_t)number & PRIME) + (uint64_t)(number >> 61);
    return sum >= PRIME ? sum - PRIME : sum;
}

static struct signature_hash hash_join(struct signature_hash first, struct signature_hash second)
{
    return (struct signature_hash){reduce((__uint128_t)first.value * second.scale + second.value),
                                   reduce((__uint128_t)first.scale * second.scale)};
}

static struct signature_hash hash_repeat(struct signature_hash hash, int64_t count)
{
    struct signature_hash all = EMPTY_HASH;
    for (; count > 1; count /= 2, hash = hash_join(hash, hash))
        if (count % 2)
            all = hash_join(all, hash);
    return count ? hash_join(all, hash) : all;
}

/* Of the whole elements among `bytes`; for a type of one basic type, of the whole basic ones. */
static struct signature_hash hash_whole(const struct datatype *type, int64_t bytes)
{
    if (!type->basic)
        return hash_repeat(type->mixed_hash, bytes / type->size);
    return hash_repeat((struct signature_hash){type->basic->object.index, RADIX},
                       bytes / type->basic->size);
}

void signature_summarise(struct datatype *type)
{
    type->jump = choose_jump(type);
    if (!settings.check && type->recipe)
        return;
    type->mixed_hash = EMPTY_HASH;
    for (const struct term *term = type->terms; term < type->terms + type->term_count; term++) {
        type->mixed_hash = hash_join(type->mixed_hash, hash_whole(term->type, term_bytes(term)));
        type->mixes_in_packed |= signature_has_packed(term->type);
    }
}

uint64_t signature_hash(const struct datatype *type, int64_t bytes)
{
    if (type->size == 0)
        return 0;
    struct signature_hash hash = hash_whole(type, bytes);
    /* Less than one element of `type` is left, so one of its terms does not fit. */
    while (!type->basic && (bytes %= type->size) > 0) {
        const struct term *term = type->terms;
        for (; term_bytes(term) <= bytes; bytes -= term_bytes(term++))
            hash = hash_join(hash, hash_whole(term->type, term_bytes(term)));
        type = term->type;
        hash = hash_join(hash, hash_whole(type, bytes));
    }
    return hash.value;
}

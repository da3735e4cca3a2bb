#include "check/pieces.h"

int pieces_compare(const void *one, const void *other)
{
    const struct piece *a = one, *b = other;
    return (a->start >= b->end) - (a->end <= b->start);
}

static void list_more(struct piece_walk *walk)
{
    const struct payload *payload = &walk->payload;
    int64_t left = payload->bytes - walk->listed_bytes, covered = left;
    walk->next = 0;
    walk->count = 1;
    if (payload->type)
        walk->count = datatype_fragments(payload->type, walk->listed_bytes, left, walk->fragments,
                                         LENGTH_OF(walk->fragments), &covered);
    else
        walk->fragments[0] = (struct datatype_fragment){0, left};
    walk->listed_bytes += covered;
}

bool piece_walk_next(struct piece_walk *walk, struct piece *piece)
{
    if (walk->next == walk->count && walk->listed_bytes < walk->payload.bytes)
        list_more(walk);
    if (walk->next == walk->count || walk->pieces_left-- <= 0)
        return false;
    const struct datatype_fragment *fragment = &walk->fragments[walk->next++];
    piece->start = (uintptr_t)walk->payload.base + fragment->displacement;
    piece->end = piece->start + fragment->bytes;
    return true;
}

struct piece piece_around(const struct payload *payload)
{
    const struct datatype *type = payload->type;
    uintptr_t base = (uintptr_t)payload->base;
    if (!type)
        return (struct piece){base, base + payload->bytes};
    uintptr_t first = base + type->true_lb;
    uintptr_t last = first + (uintptr_t)((payload->bytes - 1) / type->size) * type->extent;
    return type->extent < 0 ? (struct piece){last, first + type->true_extent}
                            : (struct piece){first, last + type->true_extent};
}

#include "check/claims.h"

#include "base/memory.h"
#include "base/tree.h"
#include "check/pieces.h"

#include <stdlib.h>

enum claim_kind { CLAIM_WHOLE, CLAIM_PIECE, CLAIM_REPLACED };

struct claim {
    struct piece range; /* first, as the key */
    enum claim_kind kind;
    const struct payload *with_gaps; /* if the range is only around it */
    struct claimant *claimant;
    struct claim *next;
};

static void *tree;
static int64_t piece_count;

static struct claim *claim_in(struct piece range)
{
    return tree_find(&tree, &range, pieces_compare);
}

/* Nothing else is in its range. */
static void insert(struct claim model)
{
    model.next = model.claimant->claims;
    model.claimant->claims = memory_copy(&model, sizeof model);
    tree_insert(&tree, model.claimant->claims, pieces_compare);
    piece_count += model.kind == CLAIM_PIECE;
}

static struct piece_walk walk_to_claim(const struct payload *payload)
{
    return piece_walk_of(payload, min64(MOST_PIECES_OF_PAYLOAD, MOST_PIECES_KEPT - piece_count));
}

static void replace_with_pieces(struct claim *whole)
{
    tree_remove(&tree, whole, pieces_compare);
    whole->kind = CLAIM_REPLACED;
    struct piece_walk walk = walk_to_claim(whole->with_gaps);
    for (struct piece piece; piece_walk_next(&walk, &piece);)
        insert((struct claim){piece, CLAIM_PIECE, .claimant = whole->claimant});
}

static struct overlap overlap_with(struct piece piece)
{
    struct claim *claim;
    while ((claim = claim_in(piece)) && claim->with_gaps)
        replace_with_pieces(claim);
    if (!claim)
        return (struct overlap){0};
    return (struct overlap){claim->claimant,
                            piece.start > claim->range.start ? piece.start : claim->range.start};
}

struct overlap claims_find(const struct payload *payload)
{
    struct overlap overlap = {0};
    if (!claim_in(piece_around(payload)))
        return overlap;
    struct piece_walk walk = piece_walk_of(payload, MOST_PIECES_OF_PAYLOAD);
    for (struct piece piece; !overlap.claimant && piece_walk_next(&walk, &piece);)
        overlap = overlap_with(piece);
    return overlap;
}

static bool may_overlap_itself(const struct payload *payload)
{
    const struct datatype *type = payload->type;
    return type && (!type->shape.disjoint ||
                    (payload->bytes > type->size && type->extent < type->true_extent));
}

struct overlap claims_add(struct claimant *claimant, const struct payload *payload)
{
    struct overlap overlap = {0};
    struct piece around = piece_around(payload);
    if (around.start < around.end && !may_overlap_itself(payload) && !claim_in(around)) {
        insert((struct claim){around, CLAIM_WHOLE, payload->type ? payload : NULL,
                              .claimant = claimant});
        return overlap;
    }
    struct piece_walk walk = piece_walk_of(payload, MOST_PIECES_OF_PAYLOAD);
    for (struct piece piece; !overlap.claimant && piece_walk_next(&walk, &piece);) {
        overlap = overlap_with(piece);
        if (!overlap.claimant && piece.start < piece.end && piece_count < MOST_PIECES_KEPT)
            insert((struct claim){piece, CLAIM_PIECE, .claimant = claimant});
    }
    return overlap;
}

void claims_drop(struct claimant *claimant)
{
    for (struct claim *claim; (claim = claimant->claims); free(claim)) {
        claimant->claims = claim->next;
        piece_count -= claim->kind == CLAIM_PIECE;
        if (claim->kind != CLAIM_REPLACED)
            tree_remove(&tree, claim, pieces_compare);
    }
}

/* The two search trees give the answers of a plain search. */
#include "check/claims.h"
#include "check/touches.h"
#include "datatype/recipe.h"

#include "unit.h"

#include <mpi.h>
#include <string.h>

enum { SPACE = 2000, OWNERS = 24, STEPS = 6000, BASE = 1 << 20 };

struct vector {
    int start, count, length, stride;
};

static struct payload payload_of_vector(struct vector vector)
{
    struct recipe *recipe;
    struct datatype *type;
    assert_int_equal(recipe_new(MPI_COMBINER_VECTOR, 3, 1, &recipe), MPI_SUCCESS);
    memcpy(recipe->numbers, (int64_t[]){vector.count, vector.length, vector.stride},
           3 * sizeof(int64_t));
    recipe->types[0] = datatype_predefined(MPI_BYTE);
    assert_int_equal(datatype_create(recipe, &type), MPI_SUCCESS);
    struct payload payload = payload_of((void *)(uintptr_t)(BASE + vector.start), 1, type);
    if (!payload.type)
        datatype_release(type);
    return payload;
}

/* Marks the bytes as the owner's, and says whether any had an owner. */
static bool paint(int *owners, struct vector vector, int owner)
{
    bool overlaps = false;
    for (int i = 0; i < vector.count * vector.length; i++) {
        int *at = &owners[vector.start + i / vector.length * vector.stride + i % vector.length];
        overlaps |= *at != 0;
        *at = owner;
    }
    return overlaps;
}

UNIT_TEST(claims_overlap_where_bytes_do)
{
    static int owners[SPACE], trial[SPACE];
    static struct claimant claimants[OWNERS];
    static struct payload payloads[OWNERS];
    uint64_t seed = 1;
    int overlap_count = 0;
    for (int step = 0; step < STEPS; step++) {
        int i = (int)unit_random(&seed, OWNERS);
        claims_drop(&claimants[i]);
        payload_release(&payloads[i]);
        for (int at = 0; at < SPACE; at++)
            trial[at] = owners[at] = owners[at] == i + 1 ? 0 : owners[at];
        struct vector vector = {400 + (int)unit_random(&seed, 1000), 1 + (int)unit_random(&seed, 8),
                                1 + (int)unit_random(&seed, 4), (int)unit_random(&seed, 80) - 30};
        payloads[i] = payload_of_vector(vector);
        struct overlap found = claims_find(&payloads[i]);
        if (found.claimant)
            assert_int_equal(owners[found.address - BASE], found.claimant - claimants + 1);
        bool overlaps = paint(trial, vector, i + 1);
        assert_true(overlaps || !found.claimant);
        assert_int_equal(claims_add(&claimants[i], &payloads[i]).claimant != NULL, overlaps);
        overlap_count += overlaps;
        if (overlaps)
            claims_drop(&claimants[i]);
        else
            paint(owners, vector, i + 1);
    }
    assert_in_range(overlap_count, STEPS / 5, STEPS * 4 / 5);
    for (int i = 0; i < OWNERS; i++) {
        claims_drop(&claimants[i]);
        payload_release(&payloads[i]);
    }
}

static bool conflict(const struct touch *a, const struct touch *b)
{
    bool are_same_atomics = a->manner.element && a->manner.element == b->manner.element;
    return a->range.start < b->range.end && b->range.start < a->range.end &&
           (a->manner.writes || b->manner.writes) && !are_same_atomics;
}

UNIT_TEST(touches_conflict_as_their_pairs_do)
{
    static struct touch kept[STEPS]; /* each in the chain of its origin; gone if it is empty */
    shared_address chains[OWNERS] = {0};
    struct touches touches = {0};
    uint64_t seed = 1;
    int conflict_count = 0;
    assert_int_equal(job_create(1, &own_job), MPI_SUCCESS);
    for (int step = 0; step < STEPS; step++) {
        uintptr_t start = unit_random(&seed, SPACE);
        struct touch touch = {{start, start + 1 + unit_random(&seed, step % 50 ? 12 : 300)},
                              {unit_random(&seed, 3) == 0, unit_random(&seed, 3)},
                              (int)unit_random(&seed, OWNERS),
                              0};
        bool ends_chain = unit_random(&seed, 8) == 0, conflicts = false;
        if (ends_chain)
            touches_remove(&touches, &chains[touch.origin]);
        for (struct touch *other = kept; other < kept + step; other++) {
            if (ends_chain && other->origin == touch.origin)
                other->range = (struct piece){0, 0};
            conflicts |= conflict(other, &touch);
        }
        const struct touch *found = touches_find_conflict(&touches, &touch);
        assert_int_equal(found != NULL, conflicts);
        assert_true(!found || conflict(found, &touch));
        conflict_count += conflicts;
        kept[step] = touch;
        touches_add(&touches, &touch, &chains[touch.origin]);
    }
    assert_in_range(conflict_count, STEPS / 5, STEPS * 4 / 5);
    for (int i = 0; i < OWNERS; i++)
        touches_remove(&touches, &chains[i]);
    assert_true(touches.root == 0 && touches.count == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(claims_overlap_where_bytes_do),
        cmocka_unit_test(touches_conflict_as_their_pairs_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Programs build long lists to use them once, so a block must cost about as little as copying it.
 * If all blocks have one type, a single pass over the numbers gives the bounds and picks a layout:
 *
 *     equal blocks at a constant step      a strip, like a vector's
 *     other equal blocks                   the recipe's own displacements, as places
 *     short blocks of different lengths    a place for each element
 *     few blocks, or long ones             an entry for each, with neighbours merged
 */
#include "datatype/list.h"

#include "base/error.h"
#include "base/own_abi.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Places are copied without a branch, so they beat entries up to this many elements in each. */
enum { PLACES_PER_ENTRY = 6 };

struct blocks {
    int64_t count;
    const int64_t *lengths; /* NULL if every block is one element */
    const int64_t *displacements;
    int64_t unit; /* of the displacements, in bytes */
    int64_t step; /* from an element of a block to the next, in units */
};

/* Of the elements, in units. */
struct survey {
    struct spread spread;
    int64_t stretches; /* of elements that follow one another by the blocks' step */
    uint64_t bits;     /* see place_list */
};

static int64_t wrapping_difference(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

static void survey_elements(const struct blocks *blocks, struct survey *survey)
{
    int64_t last = blocks->displacements[0], joins = 0, least_step = INT64_MAX;
    int64_t lowest = last, highest = last;
    uint64_t bits = last;
#pragma GCC unroll 4
    for (int64_t i = 1; i < blocks->count; i++) {
        int64_t place = blocks->displacements[i], step = wrapping_difference(place, last);
        lowest = min64(lowest, place);
        highest = max64(highest, place);
        least_step = min64(least_step, step);
        joins += step == blocks->step;
        bits |= place;
        last = place;
    }
    *survey = (struct survey){
        {blocks->count, lowest, highest, last, least_step}, blocks->count - joins, bits};
}

/* False if there are no elements, a length is negative, or a number overflows. */
static NOINLINE bool survey_blocks(const struct blocks *blocks, struct survey *survey)
{
    struct spread all = {0, INT64_MAX, INT64_MIN, 0, INT64_MAX};
    int64_t stretches = 0, filled = 0;
    uint64_t bits = 0;
    for (int64_t i = 0; i < blocks->count; i++) {
        int64_t length = blocks->lengths[i], first = blocks->displacements[i], reach;
        if (length == 0)
            continue;
        int64_t step = all.count ? wrapping_difference(first, all.last) : INT64_MAX;
        if (unlikely(length < 0 || __builtin_mul_overflow(length - 1, blocks->step, &reach) ||
                     __builtin_add_overflow(first, reach, &all.last) ||
                     __builtin_add_overflow(all.count, length, &all.count)))
            return false;
        all.lowest = min64(all.lowest, first);
        all.highest = max64(all.highest, all.last);
        all.least_step = min64(all.least_step, step);
        stretches += !filled || step != blocks->step;
        bits |= first;
        filled++;
    }
    if (all.count > filled) {
        all.least_step = min64(all.least_step, blocks->step);
        bits |= blocks->step;
    }
    *survey = (struct survey){all, stretches, bits};
    return all.count > 0;
}

/* False if a number overflows, or a step between the elements may have. */
static bool spread_in_bytes(const struct spread *units, int64_t unit, struct spread *bytes)
{
    int64_t span;
    if (__builtin_mul_overflow(units->lowest, unit, &bytes->lowest) ||
        __builtin_mul_overflow(units->highest, unit, &bytes->highest) ||
        __builtin_sub_overflow(bytes->highest, bytes->lowest, &span))
        return false;
    bytes->count = units->count;
    bytes->last = units->last * unit;
    bytes->least_step = units->count > 1 ? units->least_step * unit : 0;
    return true;
}

/* NULL if memory ran out. */
static NOINLINE int64_t *list_places(const struct blocks *blocks, int64_t elements)
{
    /* Writing some places too many saves a branch that cannot be predicted. */
    typedef uint64_t four __attribute__((vector_size(32), aligned(8)));
    int64_t *places = reallocarray(NULL, elements + 4, sizeof *places), *end = places;
    const uint64_t step = blocks->step;
    for (int64_t i = 0, count = places ? blocks->count : 0; i < count; i++) {
        int64_t *next = end;
        uint64_t first = blocks->displacements[i];
        for (end += blocks->lengths[i]; next < end; next += 4, first += 4 * step)
            *(four *)next = first + (four){0, 1, 2, 3} * step;
    }
    return places;
}

/* Replaces an element's strip by an entry for each stretch. False if memory ran out. */
static NOINLINE bool list_entries(struct blocks blocks, int64_t stretches, struct strip *strip)
{
    struct strip_list list = strip_list_start(stretches);
    if (!list.layout)
        return false;
    struct strip element = *strip;
    int64_t stride = blocks.step * blocks.unit, first = 0, length = 0; /* of the latest stretch */
    uint64_t next = 0;
    for (int64_t i = 0; i < blocks.count; i++) {
        int64_t more = blocks.lengths ? blocks.lengths[i] : 1, at = blocks.displacements[i];
        if (unlikely(more == 0))
            continue;
        if (length > 0 && (uint64_t)at != next) {
            strip_list_add_copies(&list, &element, length, stride, first * blocks.unit);
            length = 0;
        }
        first = length ? first : at;
        length += more;
        next = at + (uint64_t)more * blocks.step;
    }
    strip_list_add_copies(&list, &element, length, stride, first * blocks.unit);
    strip_list_finish(list, strip);
    if (element.inner)
        layout_release(element.inner);
    return true;
}

/* No step is below the least, so they are all equal if that one gives the whole distance. */
static bool is_regular(const struct blocks *blocks, const struct spread *spread)
{
    return !blocks->lengths && (__int128)spread->least_step * (spread->count - 1) ==
                                   spread->last - blocks->displacements[0];
}

/* Replaces an element's strip by the list's. False if memory ran out. */
static bool lay_out(const struct blocks *blocks, const struct survey *survey, struct strip *strip,
                    int64_t **own_places)
{
    int64_t elements = survey->spread.count;
    if (elements > 1 && is_regular(blocks, &survey->spread)) {
        strip->displacement += blocks->displacements[0] * blocks->unit;
        strip_repeat(strip, elements, survey->spread.least_step * blocks->unit);
        return true;
    }
    if (survey->stretches <= RECORD_RUNS || elements > PLACES_PER_ENTRY * survey->stretches)
        return list_entries(*blocks, survey->stretches, strip);
    const int64_t *places = blocks->displacements;
    if (blocks->lengths)
        places = *own_places = list_places(blocks, elements);
    if (places)
        strip_place(strip, &(struct place_list){places, elements, blocks->unit, survey->bits});
    return places;
}

/* To MPICH the bounds of a list's resized member count no more than its other members'. */
static bool loses_marks(const struct datatype *old)
{
    return own_abi.has_mpich_extents && old->shape.marks && old->size > 0;
}

/* numbers: count, one block length or one for each block, displacements */
static int64_t length_count_of(const struct recipe *recipe)
{
    return recipe->number_count - 1 - recipe->numbers[0];
}

static bool are_equal(const int64_t *numbers, int64_t count)
{
    return memcmp(numbers, numbers + 1, (count - 1) * sizeof *numbers) == 0;
}

/* Does nothing, and returns false, if the list is empty or has odd numbers. */
static bool try_one_type(struct recipe *recipe, int64_t unit, struct shape *shape)
{
    const struct datatype *old = recipe->types[0];
    const int64_t *lengths = recipe->numbers + 1, length_count = length_count_of(recipe);
    if (old->size == 0 || old->extent <= 0)
        return false;
    struct blocks blocks = {recipe->numbers[0], lengths, lengths + length_count, unit,
                            unit == 1 ? old->extent : 1};
    struct survey survey;
    int64_t length = 1, block_extent;
    if (are_equal(lengths, length_count)) {
        length = lengths[0];
        if (length <= 0 || __builtin_mul_overflow(length, old->extent, &block_extent))
            return false;
        blocks.lengths = NULL;
        blocks.step *= length;
        survey_elements(&blocks, &survey);
    } else if (!survey_blocks(&blocks, &survey)) {
        return false;
    }
    struct spread spread;
    if (!spread_in_bytes(&survey.spread, unit, &spread))
        return false;
    shape_share(shape, &old->shape);
    if (loses_marks(old))
        shape->marks = 0;
    shape_repeat(shape, length, old->extent);
    shape_spread(shape, &spread);
    if (!shape->error && !lay_out(&blocks, &survey, &shape->strip, &recipe->places))
        shape->error = MPI_ERR_NO_MEM;
    return true;
}

static void add_block(struct shape_list *list, const struct datatype *old, int64_t length,
                      int64_t displacement)
{
    struct shape unmarked;
    const struct shape *element = &old->shape;
    if (unlikely(loses_marks(old))) {
        unmarked = old->shape;
        unmarked.marks = 0;
        element = &unmarked;
    }
    shape_list_add(list, element, old->extent, length, displacement);
}

int list_shape(struct recipe *recipe, int64_t unit, struct shape *shape)
{
    int64_t count = recipe->numbers[0], length_count = length_count_of(recipe);
    if (count > 0 && !recipe_mixes_types(recipe) && try_one_type(recipe, unit, shape))
        return MPI_SUCCESS;
    const int64_t *lengths = recipe->numbers + 1, *displacements = lengths + length_count;
    for (int64_t i = 0; i < length_count; i++)
        if (lengths[i] < 0)
            return fail(MPI_ERR_ARG,
                        "array_of_blocklengths[%" PRId64 "] is %" PRId64
                        "; it must not be negative",
                        i, lengths[i]);
    struct shape_list list;
    shape_list_start(&list, shape, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t length = lengths[length_count > 1 ? i : 0];
        if (length > 0)
            add_block(&list, recipe->types[recipe->type_count > 1 ? i : 0], length,
                      shape_product(shape, displacements[i], unit));
    }
    shape_list_finish(&list);
    return MPI_SUCCESS;
}

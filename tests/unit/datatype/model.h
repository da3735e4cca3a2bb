/* Random nested datatypes, each with its flat type map, worked out as the standard defines it. */
#ifndef TESTS_UNIT_DATATYPE_MODEL_H
#define TESTS_UNIT_DATATYPE_MODEL_H

#include "base/memory.h"
#include "datatype/recipe.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "unit.h"

struct map_entry {
    int64_t displacement, size, alignment;
    MPI_Datatype type;
};

struct model {
    struct datatype *type;
    struct map_entry *entries;
    int length;
    bool marked;
    int64_t lb, ub, true_lb, true_ub, size;
};

static uint64_t seed;

static int64_t between(int64_t least, int64_t most)
{
    return least + unit_random(&seed, (uint32_t)(most - least + 1));
}

static int64_t extent_of(const struct model *model)
{
    return model->ub - model->lb;
}

static void add_entry(struct model *model, struct map_entry entry)
{
    if ((model->length & (model->length - 1)) == 0)
        model->entries = memory_resize(model->entries, 2 * model->length + 1, sizeof entry);
    model->entries[model->length++] = entry;
}

/* Appends `count` neighbouring copies of a type map, with its markers and its padding. */
static void add_copies(struct model *model, const struct model *old, int64_t at, int64_t count)
{
    for (; count > 0; count--, at += extent_of(old)) {
        if (old->length && !model->marked)
            model->ub = model->length ? max64(model->ub, old->ub + at) : old->ub + at;
        for (int i = 0; i < old->length; i++) {
            add_entry(model, old->entries[i]);
            model->entries[model->length - 1].displacement += at;
        }
        if (old->marked) {
            model->lb = model->marked ? min64(model->lb, old->lb + at) : old->lb + at;
            model->ub = model->marked ? max64(model->ub, old->ub + at) : old->ub + at;
            model->marked = true;
        }
    }
}

static void set_markers(struct model *model, int64_t lb, int64_t extent)
{
    model->marked = true;
    model->lb = lb;
    model->ub = lb + extent;
}

static void find_bounds(struct model *model)
{
    int64_t alignment = 1;
    for (int i = 0; i < model->length; i++) {
        struct map_entry entry = model->entries[i];
        model->true_lb = i ? min64(model->true_lb, entry.displacement) : entry.displacement;
        model->true_ub = max64(i ? model->true_ub : INT64_MIN, entry.displacement + entry.size);
        model->size += entry.size;
        alignment = max64(alignment, entry.alignment);
    }
    if (!model->marked) {
        model->lb = model->true_lb;
        model->ub = max64(model->ub, model->true_ub);
        model->ub = model->lb + (int64_t)round_up(model->ub - model->lb, alignment);
    }
}

static void model_free(struct model *model)
{
    datatype_release(model->type);
    free(model->entries);
}

#define ENTRY(at, c_type, handle)                                                                  \
    {                                                                                              \
        at, sizeof(c_type), _Alignof(c_type), handle                                               \
    }

static struct model basic_model(struct map_entry entry)
{
    struct model model = {.type = datatype_predefined(entry.type)};
    add_entry(&model, entry);
    find_bounds(&model);
    return model;
}

static struct model random_predefined(void)
{
    static const struct {
        MPI_Datatype type;
        struct map_entry entries[2];
    } choices[] = {
        {MPI_CHAR, {ENTRY(0, char, MPI_CHAR)}},
        {MPI_SHORT, {ENTRY(0, short, MPI_SHORT)}},
        {MPI_INT, {ENTRY(0, int, MPI_INT)}},
        {MPI_DOUBLE, {ENTRY(0, double, MPI_DOUBLE)}},
        {MPI_C_DOUBLE_COMPLEX, {ENTRY(0, double _Complex, MPI_C_DOUBLE_COMPLEX)}},
        {MPI_2INT, {ENTRY(0, int, MPI_INT), ENTRY(4, int, MPI_INT)}},
        {MPI_SHORT_INT, {ENTRY(0, short, MPI_SHORT), ENTRY(4, int, MPI_INT)}},
        {MPI_DOUBLE_INT, {ENTRY(0, double, MPI_DOUBLE), ENTRY(8, int, MPI_INT)}},
    };
    int64_t choice = between(0, LENGTH_OF(choices) - 1);
    struct model model = {.type = datatype_predefined(choices[choice].type)};
    for (int i = 0; i < 2 && choices[choice].entries[i].size; i++)
        add_entry(&model, choices[choice].entries[i]);
    find_bounds(&model);
    return model;
}

static struct recipe *new_recipe(int combiner, int64_t numbers, int64_t types)
{
    struct recipe *recipe = NULL;
    assert_int_equal(recipe_new(combiner, numbers, types, &recipe), MPI_SUCCESS);
    return recipe;
}

static struct recipe *random_vector(struct model *model, const struct model *old, bool in_bytes)
{
    struct recipe *recipe = new_recipe(in_bytes ? MPI_COMBINER_HVECTOR : MPI_COMBINER_VECTOR, 3, 1);
    bool is_large = old->length < 3 && between(0, 2) == 0;
    int64_t count = recipe->numbers[0] = between(0, is_large ? 40 : 6);
    int64_t length = recipe->numbers[1] =
        between(1, is_large ? 1 + 600 / (1 + count * count / 8) : 3);
    int64_t stride = in_bytes ? between(-40, 120) : between(-3, 5);
    if (is_large)
        stride = (length + between(0, 12)) * (in_bytes ? extent_of(old) : 1);
    recipe->numbers[2] = stride;
    for (int64_t i = 0; i < count; i++)
        add_copies(model, old, i * stride * (in_bytes ? 1 : extent_of(old)), length);
    return recipe;
}

/* Long lists take ways of their own, and so do those of one type, with equal or long blocks, with
 * neighbours or with a constant step. */
static struct recipe *random_list(struct model *model, const struct model olds[2], int combiner)
{
    bool is_struct = combiner == MPI_COMBINER_STRUCT;
    bool one_length =
        combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    bool in_elements = combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_INDEXED_BLOCK;
    int64_t count = olds[0].length < 9 && between(0, 1) == 0 ? between(15, 70) : between(0, 5);
    int64_t lengths = one_length ? 1 : count, style = between(0, 3), at = between(-2, 2);
    struct recipe *recipe = new_recipe(combiner, 1 + lengths + count, is_struct ? count : 1);
    recipe->numbers[0] = count;
    int64_t longest = olds[0].length < 3 && between(0, 2) == 0 ? 15 : 3, others = between(0, 2);
    bool are_equal = between(0, 3) == 0;
    for (int64_t i = 0; i < lengths; i++)
        recipe->numbers[1 + i] = are_equal && i > 0 ? recipe->numbers[1] : between(0, longest);
    for (int64_t i = 0; i < count; i++) {
        const struct model *old = &olds[is_struct && others ? between(0, 1) : 0];
        int64_t length = recipe->numbers[one_length ? 1 : 1 + i];
        recipe->types[is_struct ? i : 0] = old->type;
        recipe->numbers[1 + lengths + i] = at;
        add_copies(model, old, at * (in_elements ? extent_of(old) : 1), length);
        int64_t gaps[] = {3, between(0, 1), between(0, 12) == 0, between(-20, 20)};
        at += length * (in_elements ? 1 : extent_of(old)) + gaps[style];
    }
    return recipe;
}

enum { MOST_DIMENSIONS = 3, LONGEST_AXIS = 7 };

/* Appends the elements of an array whose index is chosen on every axis. */
static void add_array(struct model *model, const struct model *old, int dimensions,
                      const int64_t *sizes, int64_t order, bool chosen[][LONGEST_AXIS])
{
    int64_t total = 1;
    for (int d = 0; d < dimensions; d++)
        total *= sizes[d];
    for (int64_t element = 0; element < total; element++) {
        bool taken = true;
        for (int64_t step = 0, rest = element; step < dimensions; step++) {
            int64_t d = order == MPI_ORDER_C ? dimensions - 1 - step : step;
            taken &= chosen[d][rest % sizes[d]];
            rest /= sizes[d];
        }
        add_copies(model, old, element * extent_of(old), taken);
    }
    set_markers(model, 0, total * extent_of(old));
}

static struct recipe *random_subarray(struct model *model, const struct model *old)
{
    int n = (int)between(1, MOST_DIMENSIONS);
    struct recipe *recipe = new_recipe(MPI_COMBINER_SUBARRAY, 2 + 3 * n, 1);
    int64_t *sizes = recipe->numbers + 1, *subsizes = sizes + n, *starts = subsizes + n;
    bool chosen[MOST_DIMENSIONS][LONGEST_AXIS] = {{0}};
    recipe->numbers[0] = n;
    for (int d = 0; d < n; d++) {
        sizes[d] = between(1, 4);
        subsizes[d] = between(1, sizes[d]);
        starts[d] = between(0, sizes[d] - subsizes[d]);
        memset(&chosen[d][starts[d]], true, subsizes[d]);
    }
    starts[n] = between(0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    add_array(model, old, n, sizes, starts[n], chosen);
    return recipe;
}

static struct recipe *random_darray(struct model *model, const struct model *old)
{
    int n = (int)between(1, MOST_DIMENSIONS);
    struct recipe *recipe = new_recipe(MPI_COMBINER_DARRAY, 4 + 4 * n, 1);
    int64_t *sizes = recipe->numbers + 3, *kinds = sizes + n, *arguments = kinds + n,
            *grid = arguments + n;
    int64_t size = 1, rank = 0;
    bool chosen[MOST_DIMENSIONS][LONGEST_AXIS] = {{0}};
    for (int d = 0; d < n; d++) {
        sizes[d] = between(1, LONGEST_AXIS + 1 - n);
        kinds[d] = between(MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_CYCLIC);
        grid[d] = kinds[d] == MPI_DISTRIBUTE_NONE ? 1 : between(1, 3);
        int64_t place = between(0, grid[d] - 1), extra = between(0, 2);
        int64_t block =
            extra + (kinds[d] == MPI_DISTRIBUTE_CYCLIC ? 1 : (sizes[d] + grid[d] - 1) / grid[d]);
        arguments[d] = extra ? block : MPI_DISTRIBUTE_DFLT_DARG;
        for (int i = 0; i < sizes[d]; i++)
            chosen[d][i] = i / block % grid[d] == place;
        size *= grid[d];
        rank = rank * grid[d] + place;
    }
    memcpy(recipe->numbers, (int64_t[]){size, rank, n}, 3 * sizeof(int64_t));
    grid[n] = between(0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    add_array(model, old, n, sizes, grid[n], chosen);
    return recipe;
}

static struct recipe *random_recipe(struct model *model, const struct model olds[2])
{
    int combiner = (int)between(MPI_COMBINER_DUP, MPI_COMBINER_DARRAY + 2);
    if (combiner == MPI_COMBINER_VECTOR || combiner == MPI_COMBINER_HVECTOR)
        return random_vector(model, olds, combiner == MPI_COMBINER_HVECTOR);
    if (combiner >= MPI_COMBINER_INDEXED && combiner <= MPI_COMBINER_STRUCT)
        return random_list(model, olds, combiner);
    if (combiner == MPI_COMBINER_SUBARRAY || combiner == MPI_COMBINER_DARRAY)
        return (combiner == MPI_COMBINER_SUBARRAY ? random_subarray : random_darray)(model, olds);
    struct recipe *recipe =
        new_recipe(combiner > MPI_COMBINER_DARRAY ? MPI_COMBINER_RESIZED : combiner, 2, 1);
    int64_t *numbers = recipe->numbers;
    numbers[0] = between(combiner == MPI_COMBINER_CONTIGUOUS ? 0 : -8, 9);
    numbers[1] = between(0, 2) ? between(-16, 64) : olds->size;
    add_copies(model, olds, 0, combiner == MPI_COMBINER_CONTIGUOUS ? numbers[0] : 1);
    if (recipe->combiner == MPI_COMBINER_RESIZED)
        set_markers(model, numbers[0], numbers[1]);
    return recipe;
}

static struct model random_model(int depth)
{
    enum { ENOUGH_ENTRIES = 200, WIDE_ENOUGH = 4096 };
    if (depth == 0)
        return random_predefined();
    struct model olds[2] = {random_model(depth - 1)}, model = {0};
    if (olds->length > ENOUGH_ENTRIES || llabs(extent_of(olds)) > WIDE_ENOUGH)
        return olds[0];
    olds[1] = random_model(depth > 1 && between(0, 1));
    struct recipe *recipe = random_recipe(&model, olds);
    if (recipe->combiner != MPI_COMBINER_STRUCT)
        recipe->types[0] = olds->type;
    assert_int_equal(datatype_create(recipe, &model.type), MPI_SUCCESS);
    find_bounds(&model);
    model_free(&olds[0]);
    model_free(&olds[1]);
    return model;
}

/* These two free the old model. */
static struct model hvector_of(struct model old, int64_t count, int64_t length, int64_t stride)
{
    struct recipe *recipe = new_recipe(MPI_COMBINER_HVECTOR, 3, 1);
    memcpy(recipe->numbers, (int64_t[]){count, length, stride}, 3 * sizeof(int64_t));
    recipe->types[0] = old.type;
    struct model model = {0};
    for (int64_t i = 0; i < count; i++)
        add_copies(&model, &old, i * stride, length);
    assert_int_equal(datatype_create(recipe, &model.type), MPI_SUCCESS);
    find_bounds(&model);
    model_free(&old);
    return model;
}

static struct model resized(struct model old, int64_t extent)
{
    struct recipe *recipe = new_recipe(MPI_COMBINER_RESIZED, 2, 1);
    recipe->numbers[0] = 0;
    recipe->numbers[1] = extent;
    recipe->types[0] = old.type;
    struct model model = {0};
    add_copies(&model, &old, 0, 1);
    set_markers(&model, 0, extent);
    assert_int_equal(datatype_create(recipe, &model.type), MPI_SUCCESS);
    find_bounds(&model);
    model_free(&old);
    return model;
}

/* Wraps a type in many structs, each with a block before it, after it or both. */
static struct model grow_in_a_loop(struct model old, int64_t steps)
{
    for (; steps > 0; steps--) {
        int64_t place = between(0, 1), count = place ? between(2, 3) : 2, at = between(-8, 8);
        struct recipe *recipe = new_recipe(MPI_COMBINER_STRUCT, 1 + 2 * count, count);
        struct model model = {0}, block = random_predefined();
        recipe->numbers[0] = count;
        for (int64_t i = 0; i < count; i++) {
            const struct model *part = i == place ? &old : &block;
            int64_t length = 1 + (part->length < 60 && between(0, 15) == 0);
            recipe->types[i] = part->type;
            recipe->numbers[1 + i] = length;
            recipe->numbers[1 + count + i] = at - part->lb;
            add_copies(&model, part, at - part->lb, length);
            at += length * extent_of(part) + between(0, 5);
        }
        assert_int_equal(datatype_create(recipe, &model.type), MPI_SUCCESS);
        find_bounds(&model);
        model_free(&block);
        model_free(&old);
        old = model;
    }
    return old;
}

#endif

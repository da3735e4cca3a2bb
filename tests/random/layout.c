/* Types are nested at random. While one is being built, `extent` is only the end of its last byte,
 * and inner types are placed by byte offsets. The outermost is then resized, so that the model need
 * not know MPI's rules for bounds. */
#include "layout.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DEPTH = 3, MOST_REPEATS = 4096, MOST_BLOCKS = 6 };

static struct layout build(struct dice *dice, struct amount amount, int depth);

static struct layout with_room_for(size_t runs)
{
    return (struct layout){.is_derived = true, .runs = allocate(runs, sizeof(struct run))};
}

static void add_run(struct layout *layout, size_t offset, size_t bytes)
{
    layout->runs[layout->run_count++] = (struct run){offset, bytes};
    layout->item_bytes += bytes;
    if (offset + bytes > layout->extent)
        layout->extent = offset + bytes;
}

static void add_runs_of(struct layout *layout, size_t offset, const struct layout *inner)
{
    for (size_t i = 0; i < inner->run_count; i++)
        add_run(layout, offset + inner->runs[i].offset, inner->runs[i].bytes);
}

/* A small divisor of `number`, or the quotient by one. */
static size_t draw_divisor(struct dice *dice, size_t number, size_t most)
{
    size_t divisor = between(dice, 1, 24);
    while (number % divisor)
        divisor--;
    return one_in(dice, 2) && number / divisor <= most ? number / divisor : divisor;
}

static size_t draw_gap(struct dice *dice, struct amount amount)
{
    return below(dice, smaller(amount.count, 9) + 1);
}

static struct layout build_contiguous(struct amount amount)
{
    struct layout layout = with_room_for(1);
    add_run(&layout, 0, amount_bytes(amount));
    MPI_Type_contiguous((int)amount.count, amount.element.type, &layout.type);
    return layout;
}

/* Rows of a matrix, as a vector or as a subarray. */
static struct layout build_rows(struct dice *dice, struct amount amount)
{
    size_t rows = draw_divisor(dice, amount.count, MOST_REPEATS), width = amount.element.width;
    struct amount row = {amount.element, amount.count / rows};
    size_t gap = draw_gap(dice, row), stride = row.count + gap, first = 0;
    struct layout layout = with_room_for(rows);
    if (one_in(dice, 2)) {
        MPI_Type_vector((int)rows, (int)row.count, (int)stride, row.element.type, &layout.type);
    } else {
        first = below(dice, gap + 1);
        MPI_Type_create_subarray(2, (int[]){(int)rows + 1, (int)stride},
                                 (int[]){(int)rows, (int)row.count}, (int[]){0, (int)first},
                                 MPI_ORDER_C, row.element.type, &layout.type);
    }
    for (size_t i = 0; i < rows; i++)
        add_run(&layout, (first + i * stride) * width, amount_bytes(row));
    return layout;
}

/* Blocks of uneven lengths, some of them empty, out of their order in memory. */
static struct layout build_indexed(struct dice *dice, struct amount amount)
{
    int lengths[MOST_BLOCKS], places[MOST_BLOCKS], end = 0;
    size_t blocks = between(dice, 1, MOST_BLOCKS), left = amount.count;
    for (size_t i = 0; i < blocks; left -= lengths[i++])
        lengths[i] = (int)(i == blocks - 1 ? left : below(dice, left + 1));
    for (size_t i = 0, first = below(dice, blocks); i < blocks; i++) {
        size_t block = (first + i) % blocks;
        places[block] = end + (int)below(dice, 2);
        end = places[block] + lengths[block];
    }
    struct layout layout = with_room_for(blocks);
    for (size_t i = 0; i < blocks; i++)
        add_run(&layout, places[i] * amount.element.width, lengths[i] * amount.element.width);
    MPI_Type_indexed((int)blocks, lengths, places, amount.element.type, &layout.type);
    return layout;
}

/* Copies of an inner type, going up in memory or down. */
static struct layout build_repeated(struct dice *dice, struct amount amount, int depth)
{
    size_t repeats = draw_divisor(dice, amount.count, MOST_REPEATS >> 2 * depth);
    struct amount part = {amount.element, amount.count / repeats};
    struct layout inner = build(dice, part, depth - 1);
    MPI_Aint stride = (MPI_Aint)(inner.extent + draw_gap(dice, part) * part.element.width);
    MPI_Aint first = 0;
    if (one_in(dice, 3)) {
        first = stride * (MPI_Aint)(repeats - 1);
        stride = -stride;
    }
    struct layout layout = with_room_for(repeats * inner.run_count);
    for (MPI_Aint i = 0; i < (MPI_Aint)repeats; i++)
        add_runs_of(&layout, first + i * stride, &inner);
    MPI_Datatype vector;
    MPI_Type_create_hvector((int)repeats, 1, stride, inner.type, &vector);
    MPI_Type_create_hindexed_block(1, 1, &first, vector, &layout.type);
    MPI_Type_free(&vector);
    layout_free(&inner);
    return layout;
}

/* A structure of two inner types, of which either may lie first. */
static struct layout build_pair(struct dice *dice, struct amount amount, int depth)
{
    size_t cut = between(dice, 1, amount.count - 1), lower = below(dice, 2);
    struct layout parts[2];
    parts[0] = build(dice, (struct amount){amount.element, cut}, depth - 1);
    parts[1] = build(dice, (struct amount){amount.element, amount.count - cut}, depth - 1);
    MPI_Aint places[2] = {0, 0};
    places[!lower] = (MPI_Aint)(parts[lower].extent + below(dice, 3) * amount.element.width);
    struct layout layout = with_room_for(parts[0].run_count + parts[1].run_count);
    MPI_Type_create_struct(2, (int[]){1, 1}, places, (MPI_Datatype[]){parts[0].type, parts[1].type},
                           &layout.type);
    for (int i = 0; i < 2; i++) {
        add_runs_of(&layout, places[i], &parts[i]);
        layout_free(&parts[i]);
    }
    return layout;
}

static struct layout build(struct dice *dice, struct amount amount, int depth)
{
    switch (amount.count == 1 ? 0 : below(dice, depth > 0 ? 6 : 4)) {
    case 0:
        return build_contiguous(amount);
    case 1:
        return build_indexed(dice, amount);
    case 4:
        return build_repeated(dice, amount, depth);
    case 5:
        return build_pair(dice, amount, depth);
    default:
        return build_rows(dice, amount);
    }
}

struct layout layout_plain(struct element element)
{
    return (struct layout){element.type, .item_bytes = element.width, .extent = element.width};
}

struct layout layout_draw(struct dice *dice, struct amount amount)
{
    if (!one_in(dice, 3))
        return layout_plain(amount.element);
    amount.count = draw_divisor(dice, amount.count ? amount.count : 12, SIZE_MAX);
    struct layout layout = build(dice, amount, (int)below(dice, MOST_DEPTH));
    layout.extent += below(dice, 2) * amount.element.width;
    MPI_Datatype unsized = layout.type;
    MPI_Type_create_resized(unsized, 0, (MPI_Aint)layout.extent, &layout.type);
    MPI_Type_free(&unsized);
    MPI_Type_commit(&layout.type);
    return layout;
}

void layout_free_type(struct layout *layout)
{
    if (layout->is_derived && layout->type != MPI_DATATYPE_NULL)
        MPI_Type_free(&layout->type);
}

void layout_free(struct layout *layout)
{
    layout_free_type(layout);
    free(layout->runs);
}

static void copy(const struct layout *layout, char *items, char *packed, size_t bytes,
                 bool to_items)
{
    struct run whole = {0, bytes};
    const struct run *runs = layout->is_derived ? layout->runs : &whole;
    size_t run_count = layout->is_derived ? layout->run_count : 1;
    for (; bytes; items += layout->extent)
        for (const struct run *run = runs; bytes && run < runs + run_count; run++) {
            size_t length = smaller(run->bytes, bytes);
            char *place = items + run->offset;
            memcpy(to_items ? place : packed, to_items ? packed : place, length);
            packed += length;
            bytes -= length;
        }
}

void layout_scatter(const struct layout *layout, void *items, const void *packed, size_t bytes)
{
    copy(layout, items, (char *)packed, bytes, true);
}

void layout_gather(const struct layout *layout, const void *items, void *packed, size_t bytes)
{
    copy(layout, (char *)items, packed, bytes, false);
}

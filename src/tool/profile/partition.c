#include "tool/profile/partition.h"

#include "base/compiler.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_TRIES = 24, MOST_TRIES = 128, WORK = 1 << 24, MOST_PASSES = 16 };

struct edge {
    int to;
    int64_t weight;
};

struct vertex {
    const struct edge *edges, *edges_end;
    int64_t gain;   /* by how much moving it to the other part would lower the cut */
    int touched_at; /* the last move of a neighbour */
    bool is_first, is_locked;
};

struct split {
    int count, wanted, first_count, move_count;
    int64_t cut;
    struct vertex *vertices;
    struct edge *edges;
    int *moves; /* of the current pass */
};

static void list_edges(struct split *split, const struct graph *graph, const int *members)
{
    struct edge *next = split->edges;
    for (int i = 0; i < split->count; i++) {
        const int64_t *row = &graph->weights[(size_t)members[i] * graph->size];
        split->vertices[i].edges = next;
        for (int j = 0; j < split->count; j++)
            if (row[members[j]])
                *next++ = (struct edge){j, row[members[j]]};
        split->vertices[i].edges_end = next;
    }
}

static void empty_first_part(struct split *split)
{
    split->cut = split->first_count = split->move_count = 0;
    for (struct vertex *v = split->vertices; v < split->vertices + split->count; v++) {
        *v = (struct vertex){.edges = v->edges, .edges_end = v->edges_end};
        for (const struct edge *edge = v->edges; edge < v->edges_end; edge++)
            v->gain -= edge->weight;
    }
}

static void move(struct split *split, int index)
{
    struct vertex *moved = &split->vertices[index];
    split->cut -= moved->gain;
    split->move_count++;
    split->first_count += moved->is_first ? -1 : 1;
    moved->is_first = !moved->is_first;
    moved->gain = -moved->gain;
    for (const struct edge *edge = moved->edges; edge < moved->edges_end; edge++) {
        struct vertex *neighbour = &split->vertices[edge->to];
        neighbour->gain += (neighbour->is_first == moved->is_first ? -2 : 2) * edge->weight;
        neighbour->touched_at = split->move_count;
    }
}

/* Among equals the one nearest the last move wins, so that a whole row of a grid moves together.
 * Gives -1 if there is none. */
static int best_move(const struct split *split, bool from_first, bool from_second)
{
    const struct vertex *best = NULL;
    for (const struct vertex *v = split->vertices; v < split->vertices + split->count; v++)
        if (!v->is_locked && (v->is_first ? from_first : from_second) &&
            (!best || v->gain > best->gain ||
             (v->gain == best->gain && v->touched_at > best->touched_at)))
            best = v;
    return best ? (int)(best - split->vertices) : -1;
}

/* Moves every vertex once, even for the worse, and goes back to the best split of the right sizes
 * on the way. The sizes may stray by `slack`. Returns whether the cut is lower. */
static bool improve(struct split *split, int slack)
{
    int64_t before = split->cut, least = before;
    int made = 0, kept = 0;
    for (;;) {
        int excess = split->first_count - split->wanted;
        int index = best_move(split, excess > -slack, excess < slack);
        if (index < 0)
            break;
        move(split, index);
        split->vertices[index].is_locked = true;
        split->moves[made++] = index;
        if (split->first_count == split->wanted && split->cut < least) {
            least = split->cut;
            kept = made;
        }
    }
    while (made > kept)
        move(split, split->moves[--made]);
    for (int i = 0; i < split->count; i++)
        split->vertices[i].is_locked = false;
    return least < before;
}

static void try_from(struct split *split, int seed, int slack)
{
    empty_first_part(split);
    move(split, seed);
    while (split->first_count < split->wanted)
        move(split, best_move(split, false, true));
    for (int pass = 0; pass < MOST_PASSES && (improve(split, slack) || improve(split, 1)); pass++)
        continue;
}

static void write_order(const struct split *split, const int *members, int *order)
{
    int next[2] = {split->wanted, 0};
    for (int i = 0; i < split->count; i++)
        order[next[split->vertices[i].is_first]++] = members[i];
}

void partition_in_two(const struct graph *graph, int *vertices, int count, int first_count)
{
    if (first_count == 0 || first_count == count)
        return;
    int *members = memory_copy(vertices, count * sizeof *vertices);
    struct split split = {.count = count,
                          .wanted = first_count,
                          .vertices = memory_zeroed(count, sizeof *split.vertices),
                          .edges = memory_zeroed((size_t)count * count, sizeof *split.edges),
                          .moves = memory_zeroed(count, sizeof *split.moves)};
    list_edges(&split, graph, members);
    int tries = (int)min64(min64(count, MOST_TRIES), max64(LEAST_TRIES, WORK / count / count));
    int64_t least = INT64_MAX;
    for (int try = 0; try < tries; try++) {
        try_from(&split, try * count / tries, 1 + count / (4 << try % 4));
        if (split.cut < least)
            write_order(&split, members, vertices);
        least = min64(least, split.cut);
    }
    free(split.moves);
    free(split.edges);
    free(split.vertices);
    free(members);
}

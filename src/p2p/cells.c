#include "p2p/cells.h"

#include "base/memory.h"
#include "shm/heap.h"

#include <stdlib.h>

enum {
    /* A circle grows to this before it looks at credits, so that one look frees several cells. */
    WORKING_BYTES = 16 * KIB,
    LEAST_WORKING_CELLS = 2,
    MOST_WORKING_CELLS = 32,
    /* A circle that grew past both of these shrinks again as it is used. */
    KEPT_BYTES = 512 * KIB,
    KEPT_CELLS = MOST_WORKING_CELLS,
    WIDE_BYTES = MIB,
};

static bool is_free(const struct cell *cell)
{
    return ring_has_consumed(&cell->outbox->ring, cell->free_after);
}

static struct cell *add_cell(struct cell_circle *circle, size_t bytes, int node)
{
    struct cell *cell = memory_new(sizeof *cell);
    cell->address =
        heap_require(heap_allocate(own_job, HEAP_BUFFERS, cell_block_bytes(bytes), node));
    cell->bytes = job_at(own_job, cell->address);
    cell->next = circle->newest ? circle->newest->next : cell;
    if (circle->newest)
        circle->newest->next = cell;
    circle->count++;
    return cell;
}

static void remove_oldest(struct cell_circle *circle, size_t bytes)
{
    struct cell *cell = circle->newest->next;
    circle->newest->next = cell->next;
    if (--circle->count == 0)
        circle->newest = NULL;
    heap_free(own_job, cell->address, cell_block_bytes(bytes));
    free(cell);
}

static bool is_small(const struct cell_circle *circle, size_t bytes, bool wide)
{
    size_t wanted = wide ? WIDE_BYTES : WORKING_BYTES;
    return circle->count < LEAST_WORKING_CELLS ||
           (circle->count < MOST_WORKING_CELLS && circle->count * bytes < wanted);
}

static bool is_large(const struct cell_circle *circle, size_t bytes)
{
    return circle->count > KEPT_CELLS && circle->count * bytes > KEPT_BYTES;
}

/* One of the two oldest cells, or NULL. A slow receiver's cell is passed over for a lap. */
static struct cell *reuse_cell(struct cell_circle *circle, size_t bytes)
{
    struct cell *oldest = circle->newest->next;
    if (is_free(oldest)) {
        if (is_large(circle, bytes) && is_free(oldest->next))
            remove_oldest(circle, bytes);
        return circle->newest->next;
    }
    if (oldest->next->outbox == oldest->outbox && oldest->next->free_after > oldest->free_after &&
        oldest->outbox == circle->newest->outbox)
        return NULL; /* a burst to one receiver, whose cells come back in order */
    circle->newest = oldest;
    return is_free(oldest->next) ? oldest->next : NULL;
}

struct cell *cell_take(struct cell_pool *pool, struct outbox *outbox, size_t bytes, bool wide)
{
    int node = outbox->node < MAX_NODES ? outbox->node : NODE_ANY;
    struct cell_circle **circles = &pool->by_node[node - NODE_INTERLEAVED];
    if (unlikely(!*circles))
        *circles = memory_zeroed(CELL_SIZES, sizeof **circles);
    int size = cell_size_for(bytes);
    struct cell_circle *circle = &(*circles)[size];
    bytes = cell_bytes(size);

    struct cell *cell = is_small(circle, bytes, wide) ? NULL : reuse_cell(circle, bytes);
    if (!cell)
        cell = add_cell(circle, bytes, node);
    circle->was_used = true;
    cell->outbox = outbox;
    cell->free_after = outbox->ring.published + 1;
    return circle->newest = cell;
}

static void trim_circle(struct cell_circle *circle, size_t bytes, struct trim_report *report)
{
    for (uint32_t left = circle->count; left > 0; left--) {
        struct cell *oldest = circle->newest->next;
        if (is_free(oldest) || job_is_retired(oldest->outbox->receiver->job)) {
            remove_oldest(circle, bytes);
            report->has_freed = true;
        } else {
            circle->newest = oldest;
        }
    }
}

void cells_trim(struct cell_pool *pool, struct trim_report *report, bool all)
{
    for (size_t node = 0; node < LENGTH_OF(pool->by_node); node++)
        for (int size = 0; pool->by_node[node] && size < CELL_SIZES; size++) {
            struct cell_circle *circle = &pool->by_node[node][size];
            if (all || !circle->was_used)
                trim_circle(circle, cell_bytes(size), report);
            circle->was_used = false;
            report->held_bytes += (int64_t)(circle->count * cell_bytes(size));
        }
}

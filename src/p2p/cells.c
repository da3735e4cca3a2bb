#include "p2p/cells.h"

#include "base/memory.h"
#include "shm/heap.h"

#include <stdlib.h>

enum {
    /* A FIFO grows to this before it looks at credits, so that one look frees several cells. */
    WORKING_BYTES = 16 * KIB,
    LEAST_WORKING_CELLS = 2,
    MOST_WORKING_CELLS = 32,
    /* A FIFO that grew past both of these shrinks again as it is used. */
    KEPT_BYTES = 512 * KIB,
    KEPT_CELLS = MOST_WORKING_CELLS,
    WIDE_BYTES = MIB,
    BACKLOG_BYTES = 128 * KIB,
};

static bool is_free(const struct cell *cell)
{
    return ring_has_consumed(&cell->outbox->ring, cell->free_after);
}

static struct cell *add_cell(struct cell_fifo *fifo, size_t bytes, int node)
{
    struct cell *cell = memory_new(sizeof *cell);
    cell->address = heap_require(heap_allocate(own_job, HEAP_BUFFERS, bytes, node));
    cell->bytes = job_at(own_job, cell->address);
    cell->next = fifo->newest ? fifo->newest->next : cell;
    if (fifo->newest)
        fifo->newest->next = cell;
    fifo->count++;
    return cell;
}

static shared_address detach_oldest(struct cell_fifo *fifo)
{
    struct cell *cell = fifo->newest->next;
    shared_address address = cell->address;
    fifo->newest->next = cell->next;
    if (--fifo->count == 0)
        fifo->newest = NULL;
    free(cell);
    return address;
}

static void remove_oldest(struct cell_fifo *fifo, size_t bytes)
{
    heap_free(own_job, detach_oldest(fifo), bytes);
}

static bool is_small(const struct cell_fifo *fifo, size_t bytes, bool wide)
{
    size_t wanted = wide ? WIDE_BYTES : WORKING_BYTES;
    return fifo->count < LEAST_WORKING_CELLS ||
           (fifo->count < MOST_WORKING_CELLS && fifo->count * bytes < wanted);
}

static bool is_large(const struct cell_fifo *fifo, size_t bytes)
{
    return fifo->count > KEPT_CELLS && fifo->count * bytes > KEPT_BYTES;
}

/* A free cell that is now the oldest, or NULL. A slow receiver's cell is passed over for a lap. */
ALWAYS_INLINE struct cell *reuse_cell(struct cell_fifo *fifo, size_t bytes)
{
    struct cell *oldest = fifo->newest->next;
    if (is_free(oldest)) {
        if (is_large(fifo, bytes) && is_free(oldest->next))
            remove_oldest(fifo, bytes);
        return fifo->newest->next;
    }
    if (oldest->next->outbox == oldest->outbox && oldest->next->free_after > oldest->free_after &&
        oldest->outbox == fifo->newest->outbox)
        return NULL; /* a burst to one receiver, whose cells come back in order */
    fifo->newest = oldest;
    return is_free(oldest->next) ? oldest->next : NULL;
}

/* Receivers that have read nothing since the last time may be computing, and a yield to them loses
 * a whole time slice. So then the backlog must have doubled. */
static bool has_new_backlog(struct cell_fifo *fifo, size_t bytes)
{
    bool was_read = fifo->taken_since_backlog + fifo->count_at_backlog > fifo->count;
    if (fifo->count <= KEPT_CELLS || fifo->count * bytes <= BACKLOG_BYTES ||
        fifo->taken_since_backlog < (was_read ? KEPT_CELLS : fifo->count_at_backlog))
        return false;
    fifo->count_at_backlog = fifo->count;
    fifo->taken_since_backlog = 0;
    return true;
}

static int node_of(const struct outbox *outbox)
{
    return outbox->node < MAX_NODES ? outbox->node : NODE_ANY;
}

HOT struct cell *cell_take(struct cell_pool *pool, struct outbox *outbox, size_t bytes, bool wide)
{
    int node = node_of(outbox);
    struct cell_fifo **fifos = &pool->by_node[node - NODE_INTERLEAVED];
    if (unlikely(!*fifos))
        *fifos = memory_zeroed(CELL_SIZES, sizeof **fifos);
    int size = cell_size_for(bytes);
    struct cell_fifo *fifo = &(*fifos)[size];
    bytes = cell_bytes(size);

    struct cell *cell = is_small(fifo, bytes, wide) ? NULL : reuse_cell(fifo, bytes);
    fifo->taken_since_backlog++;
    if (!cell) {
        cell = add_cell(fifo, bytes, node);
        pool->is_backlogged |= has_new_backlog(fifo, bytes);
    }
    fifo->was_used = true;
    cell->outbox = outbox;
    cell->free_after = outbox->ring.published + 1;
    return fifo->newest = cell;
}

shared_address cell_detach(struct cell_pool *pool, const struct outbox *outbox, int size)
{
    struct cell_fifo *fifos = pool->by_node[node_of(outbox) - NODE_INTERLEAVED];
    if (!fifos || !fifos[size].count || !reuse_cell(&fifos[size], cell_bytes(size)))
        return 0;
    return detach_oldest(&fifos[size]);
}

static void trim_fifo(struct cell_fifo *fifo, size_t bytes, struct trim_report *report)
{
    for (uint32_t left = fifo->count; left > 0; left--) {
        struct cell *oldest = fifo->newest->next;
        if (is_free(oldest) || job_is_retired(oldest->outbox->receiver->job)) {
            remove_oldest(fifo, bytes);
            report->has_freed = true;
        } else {
            fifo->newest = oldest;
        }
    }
}

void cells_trim(struct cell_pool *pool, struct trim_report *report, bool all)
{
    for (size_t node = 0; node < LENGTH_OF(pool->by_node); node++)
        for (int size = 0; pool->by_node[node] && size < CELL_SIZES; size++) {
            struct cell_fifo *fifo = &pool->by_node[node][size];
            if (all || !fifo->was_used)
                trim_fifo(fifo, cell_bytes(size), report);
            fifo->was_used = false;
            report->held_bytes += (int64_t)(fifo->count * cell_bytes(size));
        }
}

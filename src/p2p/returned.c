#include "p2p/returned.h"

#include "base/valgrind.h"
#include "shm/heap.h"

enum { LENT_PER_LATE_BUFFER = 128 };

bool returned_buffers_suit(const struct peer *peer)
{
    /* Memcheck would take what comes back in a cell for the padding that left in it. */
    return peer->job == own_job && !under_memcheck() &&
           heap_node_between(own_peer, peer) == heap_node_between(peer, own_peer);
}

static bool may_make(const struct returned_stack *stack)
{
    return stack->made < stack->lent_received &&
           stack->made < MOST_RETURNED + stack->lent_received / LENT_PER_LATE_BUFFER;
}

static NOINLINE shared_address make(struct cell_pool *lent, const struct outbox *outbox, int size)
{
    shared_address cell = cell_detach(lent, outbox, size);
    return cell ? cell
                : heap_allocate(own_job, HEAP_BUFFERS, cell_bytes(size),
                                heap_node_between(own_peer, own_peer));
}

HOT shared_address returned_take(struct returned_pool *pool, struct cell_pool *lent,
                                 const struct outbox *outbox, size_t bytes)
{
    int size = cell_size_for(bytes);
    struct returned_stack *stack = &pool->by_size[size];
    if (stack->count) {
        stack->unneeded -= stack->unneeded == stack->count;
        return stack->cells[--stack->count];
    }
    if (!may_make(stack))
        return 0;
    stack->made++;
    return make(lent, outbox, size);
}

static void free_cell(shared_address cell, int size)
{
    heap_free(own_job, cell, cell_bytes(size));
}

HOT void returned_keep(struct returned_pool *pool, shared_address cell, size_t bytes)
{
    int size = cell_size_for(bytes);
    struct returned_stack *stack = &pool->by_size[size];
    if (stack->count < MOST_RETURNED)
        stack->cells[stack->count++] = cell;
    else
        free_cell(cell, size);
}

static void free_oldest(struct returned_stack *stack, int size, int count)
{
    for (int i = 0; i < count; i++)
        free_cell(stack->cells[i], size);
    stack->count -= count;
    memmove(stack->cells, stack->cells + count, stack->count * sizeof *stack->cells);
    stack->made = stack->lent_received = 0; /* so that they can soon be made again */
}

void returned_trim(struct returned_pool *pool, struct trim_report *report, bool all)
{
    for (int size = 0; size < CELL_SIZES; size++) {
        struct returned_stack *stack = &pool->by_size[size];
        int count = all ? stack->count : stack->unneeded;
        if (count > 0)
            free_oldest(stack, size, count);
        stack->unneeded = stack->count;
        report->has_freed |= count > 0;
        report->held_bytes += stack->count * (int64_t)cell_bytes(size);
    }
}

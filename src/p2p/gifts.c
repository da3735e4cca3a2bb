#include "p2p/gifts.h"

#include "base/valgrind.h"
#include "shm/heap.h"

enum { LOANS_PER_LATE_GIFT = 128 };

bool gifts_suit(const struct peer *peer)
{
    /* Memcheck would take what comes back in a cell for the padding that left in it. */
    return peer->job == own_job && !under_memcheck() &&
           heap_node_between(own_peer, peer) == heap_node_between(peer, own_peer);
}

static bool may_make(const struct gift_shelf *shelf)
{
    return shelf->made < shelf->loans_received &&
           shelf->made < MOST_GIFTS + shelf->loans_received / LOANS_PER_LATE_GIFT;
}

shared_address gift_take(struct gift_pool *pool, size_t bytes)
{
    int size = cell_size_for(bytes);
    struct gift_shelf *shelf = &pool->by_size[size];
    if (shelf->count)
        return shelf->cells[--shelf->count];
    if (!may_make(shelf))
        return 0;
    shelf->made++;
    return heap_allocate(own_job, cell_block_bytes(cell_bytes(size)),
                         heap_node_between(own_peer, own_peer));
}

void gift_keep(struct gift_pool *pool, shared_address payload, size_t bytes)
{
    shared_address cell = payload - payload % CACHE_LINE;
    int size = cell_size_for(bytes);
    struct gift_shelf *shelf = &pool->by_size[size];
    if (shelf->count < MOST_GIFTS)
        shelf->cells[shelf->count++] = cell;
    else
        heap_free(own_job, cell, cell_block_bytes(cell_bytes(size)));
}

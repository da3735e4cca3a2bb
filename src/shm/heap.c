/* A rank keeps the blocks that it frees in a *bin* for their use, node and size class, and takes
 * from there first. So a program's steady state touches no shared lock, and no fresh page. */
#include "shm/heap.h"

#include "base/error.h"
#include "base/fork.h"
#include "base/futex.h"
#include "base/memory.h"
#include "shm/arena.h"
#include "shm/whereabouts.h"
#include "topo/limits.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    CLASSES_PER_DOUBLING = 4,
    LINEAR_CLASSES_BYTES = CLASSES_PER_DOUBLING * LINE_PAIR,
    /* As with glibc's malloc, anything larger goes back to the kernel when it is freed. */
    CACHE_BYTES = 32 * MIB,
    CLASSES = 68,
    HEAP_BATCH_BYTES = 64 * KIB,
    MOST_BATCH_BLOCKS = 128,
    /* From here on a block is zeroed by dropping its pages, and so takes no memory until used. */
    SPARSE_BYTES = 256 * KIB,
    IS_ZERO = 1, /* added to an address */
};

struct size_class {
    int index;
    uint64_t bytes;
};

static struct size_class class_of(uint64_t bytes)
{
    bytes = round_up(bytes ? bytes : 1, bytes > HUGE_PAGE ? HUGE_PAGE : LINE_PAIR);
    if (bytes > CACHE_BYTES)
        return (struct size_class){CLASSES, bytes};
    if (bytes <= LINEAR_CLASSES_BYTES)
        return (struct size_class){(int)(bytes / LINE_PAIR) - 1, bytes};
    int doublings = ceil_log2(bytes) - ceil_log2(LINEAR_CLASSES_BYTES);
    int step_bits = ceil_log2(LINE_PAIR) + doublings - 1;
    uint64_t steps = ((bytes - 1) >> step_bits) + 1;
    return (struct size_class){CLASSES_PER_DOUBLING * (doublings - 1) + (int)steps - 1,
                               steps << step_bits};
}

static uint32_t batch_of(uint64_t block_bytes)
{
    return max64(1, min64(HEAP_BATCH_BYTES / (int64_t)block_bytes, MOST_BATCH_BLOCKS));
}

/* A stack. It may hold what this rank has itself taken from the arena, and one batch more: a rank
 * that only frees a size, as the reader of a stream does, hands the blocks on. */
struct bin {
    shared_address *blocks;
    uint32_t count, capacity;
    uint32_t limit;
    uint32_t unneeded; /* this many at the bottom have stayed there since the last trim */
    uint32_t block_bytes;
    bool was_refilled;
    struct bin *next;
};

/* All under the lock, which is private to the process. */
static _Atomic uint32_t cache_lock;
static struct bin **bins[MAX_NODES + 2][HEAP_USES]; /* each by class, made on first use */
static struct bin *all_bins;
static int64_t cached_bytes;

static void bin_change_limit(struct bin *bin, int64_t blocks)
{
    bin->limit = max64(batch_of(bin->block_bytes),
                       min64(bin->limit + blocks, CACHE_BYTES / bin->block_bytes + 1));
}

static COLD struct bin *bin_create(uint64_t block_bytes)
{
    struct bin *bin = memory_zeroed(1, sizeof *bin);
    bin->block_bytes = block_bytes;
    bin->next = all_bins;
    bin->limit = batch_of(block_bytes);
    return all_bins = bin;
}

static struct bin *bin_for(enum heap_use use, int node, struct size_class class)
{
    struct bin ***table = &bins[node - NODE_INTERLEAVED][use];
    if (unlikely(!*table))
        *table = memory_zeroed(CLASSES, sizeof(struct bin *));
    struct bin **bin = &(*table)[class.index];
    return likely(*bin) ? *bin : (*bin = bin_create(class.bytes));
}

static void bin_push(struct bin *bin, shared_address block)
{
    if (unlikely(bin->count == bin->capacity)) {
        bin->capacity = 2 * bin->capacity + 1;
        bin->blocks = memory_resize(bin->blocks, bin->capacity, sizeof *bin->blocks);
    }
    bin->blocks[bin->count++] = block;
    cached_bytes += bin->block_bytes;
}

static shared_address bin_pop(struct bin *bin)
{
    bin->unneeded -= bin->unneeded == bin->count;
    cached_bytes -= bin->block_bytes;
    return bin->blocks[--bin->count];
}

/* Gives the oldest blocks to the arena, which takes no notice of IS_ZERO. */
static void bin_flush(struct bin *bin, uint32_t count, bool are_idle)
{
    if (count == 0)
        return;
    arena_give(own_job, bin->blocks, count, bin->block_bytes);
    bin->count -= count;
    bin_change_limit(bin, -(int64_t)count);
    bin->unneeded -= min64(count, bin->unneeded);
    memmove(bin->blocks, bin->blocks + count, bin->count * sizeof *bin->blocks);
    if (bin->count == 0 && are_idle) {
        free(bin->blocks);
        bin->blocks = NULL;
        bin->capacity = 0;
    }
    cached_bytes -= (int64_t)count * bin->block_bytes;
    trim_note_growth((int64_t)count * bin->block_bytes);
}

static struct extent take_extent(struct job *job, enum heap_use use, int node, uint64_t bytes,
                                 uint64_t most_blocks)
{
    int saved = errno;
    struct extent extent = arena_take(job, use, node, bytes, most_blocks);
    /* The pages of a large block that has no node follow whoever touches them first. */
    if (extent.start && !extent.is_zero && bytes >= SPARSE_BYTES && node == NODE_ANY &&
        job->header->node_count > 1) {
        arena_clear(job, extent.start, extent.bytes);
        extent.is_zero = true;
    }
    if (use == HEAP_BUFFERS) {
        atomic_fetch_add_explicit(&job->header->buffer_misses, 1, memory_order_relaxed);
        trim_note_growth((int64_t)extent.bytes);
    }
    errno = saved;
    return extent;
}

/* The first time it takes a single block. Where each rank has one, as for a communicator, they then
 * lie side by side, and a rank that visits them all needs few pages. */
static NOINLINE void bin_refill(struct bin *bin, enum heap_use use, int node)
{
    uint32_t most_blocks = bin->was_refilled ? batch_of(bin->block_bytes) : 1;
    struct extent extent = take_extent(own_job, use, node, bin->block_bytes, most_blocks);
    bin->was_refilled = true;
    bin_change_limit(bin, (int64_t)(extent.bytes / bin->block_bytes));
    for (uint64_t end = extent.bytes; end > 0; end -= bin->block_bytes)
        bin_push(bin, extent.start + end - bin->block_bytes + (extent.is_zero ? IS_ZERO : 0));
}

static shared_address take_cached(enum heap_use use, int node, struct size_class class)
{
    futex_lock(&cache_lock);
    struct bin *bin = bin_for(use, node, class);
    if (unlikely(bin->count == 0))
        bin_refill(bin, use, node);
    shared_address block = bin->count ? bin_pop(bin) : 0;
    futex_unlock(&cache_lock);
    return block;
}

/* The program may reserve whatever malloc would give it, and a private mapping tells what that is.
 * The library uses all that it asks for. */
static COLD int check_memory(enum heap_use use, size_t bytes)
{
    if (use != HEAP_ALLOC_MEM) {
        int64_t available = limits_free_memory();
        if (bytes <= (uint64_t)available)
            return MPI_SUCCESS;
        return fail(MPI_ERR_NO_MEM,
                    "%zu MiB were asked for, but the machine or its cgroup has only %" PRId64
                    " MiB free",
                    bytes / MIB, available / MIB);
    }
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial == MAP_FAILED)
        return fail(MPI_ERR_NO_MEM,
                    "%zu MiB were asked for, which is more than the machine has or than "
                    "`ulimit -v` leaves free; ask for less",
                    bytes / MIB);
    munmap(trial, bytes);
    return MPI_SUCCESS;
}

static bool has_cache(const struct job *job, struct size_class class)
{
    return job == own_job && class.index < CLASSES && fork_depth() == 0;
}

/* With IS_ZERO added if it is. */
static shared_address take_block(struct job *job, enum heap_use use, size_t bytes, int node)
{
    if (unlikely(bytes > CACHE_BYTES) && check_memory(use, bytes) != MPI_SUCCESS)
        return 0;
    if (job->header->node_count <= 1 || node >= MAX_NODES)
        node = NODE_ANY;
    struct size_class class = class_of(bytes);
    if (likely(has_cache(job, class)))
        return take_cached(use, node, class);
    struct extent extent = take_extent(job, use, node, class.bytes, 1);
    return extent.start + (extent.is_zero ? IS_ZERO : 0);
}

shared_address heap_allocate(struct job *job, enum heap_use use, size_t bytes, int node)
{
    return take_block(job, use, bytes, node) & ~(shared_address)IS_ZERO;
}

static void clear_block(struct job *job, shared_address block, size_t bytes)
{
    int saved = errno;
    arena_clear(job, block, bytes);
    errno = saved;
}

shared_address heap_allocate_zeroed(struct job *job, enum heap_use use, size_t bytes, int node)
{
    shared_address block = take_block(job, use, bytes, node);
    if (!block || block & IS_ZERO)
        return block & ~(shared_address)IS_ZERO;
    if (bytes < SPARSE_BYTES)
        memset(job_at(job, block), 0, bytes);
    else
        clear_block(job, block, bytes);
    return block;
}

shared_address heap_require(shared_address block)
{
    if (!block)
        die("%s", error_detail(MPI_ERR_NO_MEM));
    return block;
}

/* Blocks merge only in the arenas, so a full cache starts afresh. */
static NOINLINE void make_room(struct bin *bin)
{
    if (bin->count >= bin->limit)
        bin_flush(bin, min64(bin->count, batch_of(bin->block_bytes)), false);
    if (cached_bytes + bin->block_bytes > CACHE_BYTES)
        for (struct bin *any = all_bins; any; any = any->next)
            bin_flush(any, any->count, false);
}

static void give_cached(shared_address block, struct size_class class)
{
    const struct segment_entry *entry = &own_job->header->segments[address_segment(block)];
    futex_lock(&cache_lock);
    struct bin *bin = bin_for(entry->use, entry->node, class);
    if (unlikely(bin->count >= bin->limit || cached_bytes + bin->block_bytes > CACHE_BYTES))
        make_room(bin);
    bin_push(bin, block);
    trim_note_held(cached_bytes);
    futex_unlock(&cache_lock);
}

void heap_free(struct job *job, shared_address block, size_t bytes)
{
    struct size_class class = class_of(bytes);
    if (likely(has_cache(job, class)))
        give_cached(block, class);
    else if (class.index == CLASSES || (job != own_job && bytes >= SPARSE_BYTES))
        heap_discard(job, block, bytes);
    else if (fork_depth() == 0 && !job_is_retired(job))
        arena_give(job, &block, 1, class.bytes);
}

void heap_discard(struct job *job, shared_address block, size_t bytes)
{
    if (fork_depth() > 0 || job_is_retired(job))
        return;
    bytes = class_of(bytes).bytes;
    clear_block(job, block, bytes);
    arena_give(job, &block, 1, bytes);
}

void heap_trim_cache(struct trim_report *report, bool all)
{
    futex_lock(&cache_lock);
    int64_t before = cached_bytes;
    for (struct bin *bin = all_bins; bin; bin = bin->next) {
        bin_flush(bin, all ? bin->count : bin->unneeded, true);
        bin->unneeded = bin->count;
    }
    report->has_freed |= cached_bytes < before;
    report->held_bytes += cached_bytes;
    futex_unlock(&cache_lock);
}

int heap_node_between(const struct peer *sender, const struct peer *receiver)
{
    const struct job_header *header = sender->job->header;
    switch (header->shm_placement) {
    case PLACE_AT_SENDER:
        return whereabouts_node(sender);
    case PLACE_INTERLEAVED:
        return NODE_INTERLEAVED;
    case PLACE_AT_NODE:
        return header->shm_node;
    default:
        return whereabouts_node(receiver);
    }
}

/* Each NUMA node has an *arena*: the unused rest of its newest segment, and a list of free blocks
 * for each size class. Blocks are never split or merged, and segments never move or shrink, so a
 * mapping that another process made stays right for ever. The waste is address space only, since
 * untouched pages of the file take no memory and large free blocks give theirs back. */
#include "shm/heap.h"

#include "base/error.h"
#include "base/futex.h"
#include "shm/limits.h"
#include "topo/id_set.h"

#include <inttypes.h>
#include <linux/mempolicy.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SMALL_PAGE = 4 * KIB,
    RETURNED_BYTES = 256 * KIB, /* free blocks of this size and up hold no pages */
    OWN_SEGMENT_BYTES = 4 * MIB,
    CHECKED_BYTES = 16 * MIB, /* from here on it is worth asking whether the memory exists */
    ARENA_BYTES = 32 * MIB,
    CLASSES_PER_DOUBLING = 4,
    LINEAR_CLASSES_BYTES = CLASSES_PER_DOUBLING * CACHE_LINE,
};

struct size_class {
    int index;
    uint64_t bytes;
};

static struct size_class class_of(uint64_t bytes)
{
    bytes = round_up(bytes ? bytes : 1, bytes > SMALL_PAGE ? SMALL_PAGE : CACHE_LINE);
    if (bytes <= LINEAR_CLASSES_BYTES)
        return (struct size_class){(int)(bytes / CACHE_LINE) - 1, bytes};
    int doublings = ceil_log2(bytes) - ceil_log2(LINEAR_CLASSES_BYTES);
    uint64_t step = (uint64_t)CACHE_LINE << (doublings - 1), steps = round_up(bytes, step) / step;
    return (struct size_class){CLASSES_PER_DOUBLING * (doublings - 1) + (int)steps - 1,
                               steps * step};
}

static struct heap_arena *arena_of(struct job *job, int node)
{
    return &job->header->arenas[node - NODE_INTERLEAVED];
}

/* The policy belongs to the file, so it holds whoever touches a page first. A failure only means
 * that the node does not exist here, as with a simulated topology. */
static void place_pages(void *base, size_t bytes, int node)
{
    struct id_set nodes = {0};
    if (node == NODE_INTERLEAVED) /* a kernel refuses nodes beyond those that it was built for */
        syscall(SYS_get_mempolicy, NULL, &nodes, MAX_IDS, NULL, MPOL_F_MEMS_ALLOWED);
    else
        id_set_add(&nodes, node);
    syscall(SYS_mbind, base, bytes, node == NODE_INTERLEAVED ? MPOL_INTERLEAVE : MPOL_PREFERRED,
            &nodes, MAX_IDS, 0);
}

static shared_address add_segment(struct job *job, uint64_t bytes, int node)
{
    struct job_header *header = job->header;
    uint64_t segment = atomic_load_explicit(&header->segment_count, memory_order_relaxed);
    if (segment == MAX_SEGMENTS) {
        error_describe(MPI_ERR_NO_MEM,
                       "the job has %d large shared blocks, which is the limit; "
                       "allocate fewer and larger ones",
                       MAX_SEGMENTS);
        return 0;
    }
    if (bytes > header->file_bytes - header->file_used) {
        error_describe(MPI_ERR_NO_MEM,
                       "the job's shared memory is limited to %" PRIu64
                       " MiB and is full; raise `ulimit -f`",
                       header->file_bytes / MIB);
        return 0;
    }
    header->segments[segment] = (struct segment_entry){header->file_used, bytes, node};
    char *base = job_try_map(job, segment);
    if (!base)
        return 0;
    if (node != NODE_ANY)
        place_pages(base, bytes, node);
    header->file_used += bytes;
    atomic_store_explicit(&header->segment_count, segment + 1, memory_order_release);
    return segment << ADDRESS_OFFSET_BITS;
}

static bool refill_arena(struct job *job, int node, uint64_t needed)
{
    /* Under a tight file size limit, leave room for other arenas and blocks. */
    uint64_t share = (job->header->file_bytes - job->header->file_used) / 2;
    uint64_t bytes =
        round_up(max64((int64_t)needed, min64(ARENA_BYTES, (int64_t)share)), LARGEST_PAGE);
    shared_address start = add_segment(job, bytes, node);
    if (start) {
        arena_of(job, node)->unused = start;
        arena_of(job, node)->unused_end = start + bytes;
    }
    return start != 0;
}

/* Lines come from the low end and pages from the high end, so that alignment leaves few gaps. */
static shared_address carve(struct job *job, int node, uint64_t bytes)
{
    struct heap_arena *arena = arena_of(job, node);
    uint64_t alignment = bytes >= RETURNED_BYTES ? LARGEST_PAGE : SMALL_PAGE;
    if (arena->unused_end - arena->unused < bytes + alignment &&
        !refill_arena(job, node, bytes + alignment))
        return 0;
    if (bytes >= SMALL_PAGE)
        return arena->unused_end = (arena->unused_end - bytes) & ~(alignment - 1);
    arena->unused += bytes;
    return arena->unused - bytes;
}

static shared_address take_block(struct job *job, int node, struct size_class class, bool *is_zero)
{
    shared_address *first = &arena_of(job, node)->free_blocks[class.index], block = *first;
    *is_zero = !block || class.bytes >= RETURNED_BYTES;
    if (!block)
        return class.bytes >= OWN_SEGMENT_BYTES ? add_segment(job, class.bytes, node)
                                                : carve(job, node, class.bytes);
    if (!job_try_map(job, address_segment(block)))
        return 0;
    shared_address *link = job_at(job, block);
    *first = *link;
    *link = 0;
    return block;
}

static shared_address allocate(struct job *job, size_t bytes, int node, bool *is_zero)
{
    int64_t available = bytes >= CHECKED_BYTES ? limits_free_memory() : INT64_MAX;
    if (bytes > (uint64_t)available || bytes >> (ADDRESS_OFFSET_BITS - 1)) {
        error_describe(MPI_ERR_NO_MEM,
                       "%zu MiB were asked for, but the machine or its cgroup has "
                       "only %" PRId64 " MiB free",
                       bytes / MIB, available / MIB);
        return 0;
    }
    if (job->header->node_count <= 1 || node >= MAX_NODES)
        node = NODE_ANY;
    futex_lock(&job->header->heap_lock);
    shared_address block = take_block(job, node, class_of(bytes), is_zero);
    futex_unlock(&job->header->heap_lock);
    return block && job_try_map(job, address_segment(block)) ? block : 0;
}

shared_address heap_allocate(struct job *job, size_t bytes, int node)
{
    bool is_zero;
    return allocate(job, bytes, node, &is_zero);
}

shared_address heap_allocate_zeroed(struct job *job, size_t bytes, int node)
{
    bool is_zero;
    shared_address block = allocate(job, bytes, node, &is_zero);
    if (block && !is_zero)
        memset(job_at(job, block), 0, bytes);
    return block;
}

shared_address heap_require(struct job *job, size_t bytes, int node)
{
    shared_address block = heap_allocate_zeroed(job, bytes, node);
    if (!block)
        die("%s", error_detail(MPI_ERR_NO_MEM));
    return block;
}

/* Locked pages cannot be removed, and qemu-user only says that it has removed them. */
static bool return_pages(uint64_t *block, size_t bytes)
{
    *block = 1;
    return madvise(block, bytes, MADV_REMOVE) == 0 && *block == 0;
}

void heap_free(struct job *job, shared_address block, size_t bytes)
{
    struct size_class class = class_of(bytes);
    shared_address *link = job_at(job, block);
    if (class.bytes >= RETURNED_BYTES && !return_pages(link, class.bytes))
        memset(link, 0, class.bytes);
    int node = job->header->segments[address_segment(block)].node;
    futex_lock(&job->header->heap_lock);
    shared_address *first = &arena_of(job, node)->free_blocks[class.index];
    *link = *first;
    *first = block;
    futex_unlock(&job->header->heap_lock);
}

int heap_node_between(const struct peer *sender, const struct peer *receiver)
{
    const struct job_header *header = sender->job->header;
    switch (header->shm_placement) {
    case PLACE_AT_SENDER:
        return sender->record->place.node;
    case PLACE_INTERLEAVED:
        return NODE_INTERLEAVED;
    case PLACE_AT_NODE:
        return header->shm_node;
    default:
        return receiver->record->place.node;
    }
}

#include "shm/mapping.h"

#include "base/error.h"
#include "base/futex.h"
#include "base/memory.h"
#include "base/tsan.h"
#include "topo/id_set.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/mempolicy.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { READ_WRITE = PROT_READ | PROT_WRITE };
enum { UNRESERVED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static void *map_at(void *place, int fd, uint64_t offset, size_t bytes)
{
    /* An ended job's file is closed. What is still sent there needs room, but has no reader. */
    int flags = (fd < 0 ? UNRESERVED : MAP_SHARED) | (place ? MAP_FIXED : 0);
    void *base = mmap(place, bytes, READ_WRITE, flags, fd, (off_t)offset);
    if (base != MAP_FAILED)
        return base;
    error_describe(
        MPI_ERR_NO_MEM, "cannot map %zu KiB of shared memory: %s; %s", bytes / KIB, strerror(errno),
        errno == ENOMEM ? "raise `ulimit -v`" : "do not close the library's file descriptors");
    return NULL;
}

void *mapping_create(int fd, uint64_t offset, size_t bytes)
{
    return map_at(NULL, fd, offset, bytes);
}

static bool holds_huge_pages(const struct segment_entry *entry)
{
    return entry->unit == HEAP_UNITS - 1;
}

/* A huge page can be mapped only at an address that is aligned like its place in the file. */
static char *map_aligned(int fd, const struct segment_entry *entry)
{
    char *room = mmap(NULL, entry->bytes + HUGE_PAGE, PROT_NONE, UNRESERVED, -1, 0);
    if (room == MAP_FAILED)
        return mapping_create(fd, entry->file_offset, entry->bytes);
    size_t head = -(uintptr_t)room % HUGE_PAGE;
    char *base = map_at(room + head, fd, entry->file_offset, entry->bytes);
    if (!base) {
        munmap(room, entry->bytes + HUGE_PAGE);
        return NULL;
    }
    if (head)
        munmap(room, head);
    munmap(base + entry->bytes, HUGE_PAGE - head);
    return base;
}

/* The program's segments, by address. */
struct user_mapping {
    uintptr_t base;
    uint64_t segment;
};

/* How many of them start at or below the address. The caller holds the job's mapping_lock. */
static size_t count_up_to(const struct job *job, uintptr_t address)
{
    size_t low = 0, high = atomic_load_explicit(&job->user_mapping_count, memory_order_relaxed);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (job->user_mappings[middle].base <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void note_user_mapping(struct job *job, struct user_mapping mapping)
{
    size_t count = atomic_load_explicit(&job->user_mapping_count, memory_order_relaxed);
    size_t place = count_up_to(job, mapping.base);
    struct user_mapping *all = memory_resize(job->user_mappings, count + 1, sizeof mapping);
    memmove(all + place + 1, all + place, (count - place) * sizeof mapping);
    all[place] = mapping;
    job->user_mappings = all;
    atomic_store_explicit(&job->user_mapping_count, count + 1, memory_order_relaxed);
}

shared_address job_address_of(struct job *job, const void *pointer, size_t bytes)
{
    if (atomic_load_explicit(&job->user_mapping_count, memory_order_relaxed) == 0)
        return 0;
    futex_lock(&job->mapping_lock);
    size_t count = count_up_to(job, (uintptr_t)pointer);
    struct user_mapping below = count ? job->user_mappings[count - 1] : (struct user_mapping){0};
    futex_unlock(&job->mapping_lock);
    uint64_t offset = (uintptr_t)pointer - below.base;
    uint64_t capacity = job->header->segments[below.segment].capacity;
    return offset < capacity && bytes <= capacity - offset
               ? below.segment << ADDRESS_OFFSET_BITS | offset
               : 0;
}

/* The caller holds the job's mapping_lock. */
static char *map_segment(struct job *job, uint64_t segment)
{
    const struct segment_entry *entry = &job->header->segments[segment];
    char *base = holds_huge_pages(entry)
                     ? map_aligned(job->fd, entry)
                     : mapping_create(job->fd, entry->file_offset, entry->bytes);
    if (!base)
        return NULL;
    tsan_disregard_shared(base, entry->bytes);
    if (entry->use == HEAP_ALLOC_MEM || entry->use == HEAP_WINDOWS)
        note_user_mapping(job, (struct user_mapping){(uintptr_t)base, segment});
    /* Pairs with the acquire in job_at. */
    atomic_store_explicit(&job->mapped[segment], base, memory_order_release);
    return base;
}

char *job_try_map(struct job *job, uint64_t segment)
{
    char *base = atomic_load_explicit(&job->mapped[segment], memory_order_acquire);
    if (base)
        return base;
    int saved = errno;
    futex_lock(&job->mapping_lock);
    base = atomic_load_explicit(&job->mapped[segment], memory_order_relaxed);
    if (!base)
        base = map_segment(job, segment);
    futex_unlock(&job->mapping_lock);
    errno = saved;
    return base;
}

char *job_map(struct job *job, uint64_t segment)
{
    char *base = job_try_map(job, segment);
    if (!base)
        die("%s", error_detail(MPI_ERR_NO_MEM));
    return base;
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

int64_t job_unused_bytes(const struct job *job)
{
    return (int64_t)(job->header->file_bytes -
                     atomic_load_explicit(&job->header->file_used, memory_order_relaxed));
}

static int check_room(const struct job_header *header, uint64_t segment, uint64_t end)
{
    if (segment == MAX_SEGMENTS)
        return fail(MPI_ERR_NO_MEM,
                    "the job's shared memory has grown %d times, which is the limit; free blocks "
                    "before allocating larger ones",
                    MAX_SEGMENTS);
    if (end > header->file_bytes)
        return fail(MPI_ERR_NO_MEM,
                    "the job's shared memory is limited to %" PRIu64
                    " MiB and is full; raise `ulimit -f`",
                    header->file_bytes / MIB);
    return MPI_SUCCESS;
}

static uint64_t append_segment(struct job *job, const struct segment_entry *entry)
{
    struct job_header *header = job->header;
    uint64_t segment = job_segment_count(job);
    uint64_t offset = round_up(atomic_load_explicit(&header->file_used, memory_order_relaxed),
                               holds_huge_pages(entry) ? HUGE_PAGE : LARGEST_PAGE);
    if (check_room(header, segment, offset + entry->bytes) != MPI_SUCCESS)
        return 0;
    memcpy(&header->segments[segment], entry, sizeof *entry);
    header->segments[segment].file_offset = offset;
    if (!job_try_map(job, segment))
        return 0;
    atomic_store_explicit(&header->file_used, offset + entry->bytes, memory_order_relaxed);
    atomic_store_explicit(&header->segment_count, segment + 1, memory_order_release);
    return segment;
}

uint64_t job_add_segment(struct job *job, const struct segment_entry *entry)
{
    futex_lock(&job->header->segment_lock);
    uint64_t segment = append_segment(job, entry);
    futex_unlock(&job->header->segment_lock);
    if (segment && entry->node != NODE_ANY)
        place_pages(job_map(job, segment), entry->bytes, entry->node);
    return segment;
}

bool job_has_its_file(const struct job *job)
{
    struct job_identity identity;
    return pread(job->fd, &identity, sizeof identity, 0) == sizeof identity &&
           identity.magic == SEGMENT_MAGIC && identity.id == job->header->id;
}

/* Mapping the same bytes over themselves is one step to the other threads. */
void job_drop_page_tables(struct job *job, bool everywhere)
{
    for (uint64_t segment = 1, count = job_segment_count(job); segment < count; segment++) {
        const struct segment_entry *entry = &job->header->segments[segment];
        if (entry->use != HEAP_BUFFERS || !job_has_mapped(job, segment) ||
            !(everywhere || atomic_load_explicit(&entry->has_free_pages, memory_order_relaxed)) ||
            !job_has_its_file(job))
            continue;
        char *base = job_map(job, segment);
        map_at(base, job->fd, entry->file_offset, entry->bytes);
        tsan_disregard_shared(base, entry->bytes);
    }
}

void job_unmap_segments(struct job *job)
{
    for (uint64_t segment = 1, count = job_segment_count(job); segment < count; segment++)
        if (job_has_mapped(job, segment))
            munmap(job_map(job, segment), job->header->segments[segment].bytes);
    free(job->user_mappings);
}

static void replace_header(struct job_header *header)
{
    size_t bytes = header->segments[0].bytes;
    struct job_header *copy = mmap(NULL, bytes, READ_WRITE, UNRESERVED, -1, 0);
    if (copy == MAP_FAILED)
        return;
    memcpy(copy, header, offsetof(struct job_header, arenas));
    memcpy(copy->ranks, header->ranks, header->size * sizeof *header->ranks);
    if (mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, header) == MAP_FAILED)
        munmap(copy, bytes);
}

/* Private mappings that touch merge, so even the kernel's count of mappings stays low. */
void job_retire(struct job *job)
{
    atomic_store_explicit(&job->is_retired, true, memory_order_relaxed);
    for (uint64_t segment = 1, count = job_segment_count(job); segment < count; segment++)
        if (job_has_mapped(job, segment))
            (void)!mmap(job_map(job, segment), job->header->segments[segment].bytes, READ_WRITE,
                        UNRESERVED | MAP_FIXED, -1, 0);
    replace_header(job->header);
}

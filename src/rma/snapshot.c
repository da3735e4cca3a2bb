#include "rma/snapshot.h"

#include "base/memory.h"
#include "shm/mapping.h"
#include "topo/limits.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Asking how much memory is free costs more than copying this much. */
enum { UNCHECKED_BYTES = MIB };

/* One for each segment: the pages from its first block to its last. */
struct snapshot {
    shared_address start;
    size_t bytes;
    char *copy; /* NULL if there was no room */
    struct snapshot *next;
};

/* A walk through the parts of the file that hold data, in memory or in swap, by rising offsets. */
struct data_walk {
    int fd; /* -1 makes everything count as data */
    int64_t start, end;
};

static void walk_to(struct data_walk *walk, int64_t offset)
{
    if (offset < walk->end)
        return;
    walk->start = lseek(walk->fd, offset, SEEK_DATA);
    if (walk->start < 0)
        walk->start = errno == ENXIO ? INT64_MAX : offset;
    walk->end = lseek(walk->fd, walk->start, SEEK_HOLE);
    if (walk->end < 0)
        walk->end = INT64_MAX;
}

/* Returns the bytes of data in a block, and copies them unless `to` is NULL. */
static int64_t copy_data(struct data_walk *walk, struct snapshot_block block, char *to)
{
    const char *from = job_at(own_job, block.start);
    int64_t first = (int64_t)job_offset_in_file(own_job, block.start), copied = 0;
    for (int64_t at = first, end = first + (int64_t)block.bytes; at < end; at = walk->end) {
        walk_to(walk, at);
        at = max64(at, walk->start);
        int64_t bytes = max64(0, min64(end, walk->end) - at);
        if (to && bytes)
            memcpy(to + (at - first), from + (at - first), bytes);
        copied += bytes;
    }
    return copied;
}

static bool has_room_for_data(int fd, const struct snapshot_block *blocks, size_t count)
{
    struct data_walk walk = {fd, 0, 0};
    int64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += copy_data(&walk, blocks[i], NULL);
    return bytes <= UNCHECKED_BYTES || bytes < limits_free_memory();
}

static struct snapshot *copy_segment(const struct snapshot_block *blocks, size_t count,
                                     struct data_walk *walk)
{
    const struct snapshot_block *last = &blocks[count - 1];
    struct snapshot *part = memory_zeroed(1, sizeof *part);
    part->start = blocks->start - blocks->start % getpagesize();
    part->bytes = round_up(last->start + last->bytes, getpagesize()) - part->start;
    char *copy = !walk ? MAP_FAILED
                       : mmap(NULL, part->bytes, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED)
        return part;
    madvise(copy, part->bytes, MADV_NOHUGEPAGE); /* or a sparse block's copy would be dense */
    for (size_t i = 0; i < count; i++)
        copy_data(walk, blocks[i], copy + (blocks[i].start - part->start));
    part->copy = copy;
    return part;
}

static int compare_starts(const void *a, const void *b)
{
    const struct snapshot_block *left = a, *right = b;
    return (left->start > right->start) - (left->start < right->start);
}

struct snapshot *snapshot_take(struct snapshot_block *blocks, size_t count)
{
    qsort(blocks, count, sizeof *blocks, compare_starts);
    struct data_walk walk = {job_has_its_file(own_job) ? own_job->fd : -1, 0, 0};
    bool has_room = has_room_for_data(walk.fd, blocks, count);
    struct snapshot *snapshot = NULL;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count &&
               address_segment(blocks[end].start) == address_segment(blocks[first].start))
            end++;
        struct snapshot *part = copy_segment(blocks + first, end - first, has_room ? &walk : NULL);
        part->next = snapshot;
        snapshot = part;
    }
    return snapshot;
}

static struct snapshot *free_first(struct snapshot *snapshot)
{
    struct snapshot *rest = snapshot->next;
    free(snapshot);
    return rest;
}

void snapshot_install(struct snapshot *snapshot)
{
    for (struct snapshot *part = snapshot; part; part = free_first(part)) {
        char *place = job_at(own_job, part->start);
        if (part->copy)
            mremap(part->copy, part->bytes, part->bytes, MREMAP_MAYMOVE | MREMAP_FIXED, place);
        else if (job_has_its_file(own_job))
            (void)!mmap(place, part->bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, own_job->fd,
                        (off_t)job_offset_in_file(own_job, part->start));
    }
}

void snapshot_drop(struct snapshot *snapshot)
{
    int saved = errno; /* it says why a fork failed */
    for (struct snapshot *part = snapshot; part; part = free_first(part))
        if (part->copy)
            munmap(part->copy, part->bytes);
    errno = saved;
}

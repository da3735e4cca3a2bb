/* Mappings. pages.c has the pages behind them. */
#include "host/memory.h"

#include "host/process.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Below where Linux puts a program, and far below its other mappings. */
#define FIRST_REGION ((uintptr_t)1 << 44)
#define REGION_BYTES ((uintptr_t)1 << 38)
#define END_OF_ADDRESSES ((uintptr_t)1 << 47)

/* A file's pages get addresses with the low bits of their offsets, which core.c relies on. */
enum { ALIGNMENT = 1 << 16, FILE_SHIFT = 40 };

void memory_open(struct address_space *space, int rank)
{
    space->start = FIRST_REGION + rank * REGION_BYTES;
    memset(space->tlb, 0xff, sizeof space->tlb);
}

bool memory_is_simulated(const void *address)
{
    return (uintptr_t)address - FIRST_REGION < (LAUNCHER + 1) * REGION_BYTES;
}

bool memory_is_hosts(uint64_t number)
{
    return number >= FIRST_REGION + (LAUNCHER + 1) * REGION_BYTES && number < END_OF_ADDRESSES;
}

uint64_t memory_key_in_file(int fd, off_t offset)
{
    static struct table numbers;
    struct stat file = {0};
    fstat(fd, &file);
    uint64_t identity = file.st_dev << FILE_SHIFT ^ file.st_ino;
    if (!table_find(&numbers, identity))
        table_add(&numbers, identity, (void *)(numbers.count + 1));
    return (uintptr_t)table_find(&numbers, identity) << FILE_SHIFT | (uint64_t)offset / PAGE_BYTES;
}

bool memory_key_is_shared(uint64_t key)
{
    return key >> FILE_SHIFT;
}

/* The place of the first mapping that ends after the address. */
static int place_of(const struct address_space *space, uintptr_t address)
{
    int low = 0, high = space->mapping_count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (space->mappings[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

uint64_t memory_key_at(const struct address_space *space, uintptr_t address)
{
    int place = place_of(space, address);
    if (place == space->mapping_count || space->mappings[place].start > address)
        return 0;
    return space->mappings[place].key + (address - space->mappings[place].start) / PAGE_BYTES;
}

static void insert(struct address_space *space, struct mapping added)
{
    int place = place_of(space, added.start);
    space->mappings = resized(space->mappings, space->mapping_count + 1, sizeof added);
    memmove(space->mappings + place + 1, space->mappings + place,
            (space->mapping_count++ - place) * sizeof added);
    space->mappings[place] = added;
}

static struct mapping part_of(struct mapping whole, uintptr_t start, uintptr_t end)
{
    start = start > whole.start ? start : whole.start;
    return (struct mapping){start, end < whole.end ? end : whole.end,
                            whole.key + (start - whole.start) / PAGE_BYTES};
}

static void remove_range(struct address_space *space, uintptr_t start, uintptr_t end)
{
    for (int place; (place = place_of(space, start)) < space->mapping_count &&
                    space->mappings[place].start < end;) {
        struct mapping whole = space->mappings[place], removed = part_of(whole, start, end);
        memmove(space->mappings + place, space->mappings + place + 1,
                (--space->mapping_count - place) * sizeof whole);
        memory_release(removed.key, removed.end - removed.start);
        if (whole.start < start)
            insert(space, part_of(whole, whole.start, start));
        if (whole.end > end)
            insert(space, part_of(whole, end, whole.end));
    }
}

/* Leaves a page free on either side, so that running off a block or a stack still crashes. */
static uintptr_t find_room(const struct address_space *space, size_t bytes, off_t offset)
{
    uintptr_t start = space->start;
    for (int place = 0;; start = space->mappings[place++].end + PAGE_BYTES) {
        start += (offset - start) % ALIGNMENT;
        if (place == space->mapping_count || start + bytes < space->mappings[place].start)
            return start;
    }
}

static size_t whole_pages(size_t bytes)
{
    return bytes + -bytes % PAGE_BYTES;
}

void *memory_map(struct address_space *space, void *wanted, size_t bytes, int access, int flags,
                 int fd, off_t offset)
{
    uintptr_t start = flags & MAP_FIXED ? (uintptr_t)wanted : find_room(space, bytes, offset);
    if (bytes > REGION_BYTES || start - space->start > REGION_BYTES - bytes) {
        errno = ENOMEM;
        return MAP_FAILED;
    }
    if (mmap((void *)start, bytes, access, flags | MAP_FIXED, fd, offset) == MAP_FAILED)
        return MAP_FAILED;
    bool is_shared = flags & MAP_SHARED && !(flags & MAP_ANONYMOUS);
    remove_range(space, start, start + whole_pages(bytes));
    insert(space,
           (struct mapping){start, start + whole_pages(bytes),
                            is_shared ? memory_key_in_file(fd, offset) : start / PAGE_BYTES});
    return (void *)start;
}

int memory_unmap(struct address_space *space, void *start, size_t bytes)
{
    if (munmap(start, bytes) != 0)
        return -1;
    remove_range(space, (uintptr_t)start, (uintptr_t)start + whole_pages(bytes));
    return 0;
}

void *memory_map_private(struct address_space *space, size_t bytes)
{
    void *start =
        memory_map(space, NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        give_up(1, "cannot map %zu KiB: %s; use fewer ranks", bytes / 1024, strerror(errno));
    return start;
}

/* A heap for each process, in its own region. Like glibc's, it puts a large block 16 bytes into a
 * mapping of its own, and keeps freed memory unless the block is huge. */
#include "host/access.h"
#include "libc/kernel.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

OVERRIDE(malloc);
OVERRIDE(calloc);
OVERRIDE(realloc);
OVERRIDE(reallocarray);
OVERRIDE(free);
OVERRIDE(aligned_alloc);
OVERRIDE(posix_memalign);
OVERRIDE(malloc_usable_size);
OVERRIDE(getdelim);
OVERRIDE(getline);
OVERRIDE(memalign) __attribute__((alias("simulated_aligned_alloc")));
OVERRIDE(__getdelim) __attribute__((alias("simulated_getdelim")));
EXPORTED void *simulated_memset(void *to, int byte, size_t bytes);
EXPORTED void *simulated_memcpy(void *to, const void *from, size_t bytes);

enum { CALL_CYCLES = 30 }; /* a guess */
enum { CLASSES_PER_DOUBLING = 4, CLASSES = 48 * CLASSES_PER_DOUBLING };
enum { LEAST_BYTES = 64, LARGE_BYTES = 128 << 10, CHUNK_BYTES = 4 << 20, HUGE_BYTES = 32 << 20 };

/* Lies just before what the program gets. */
struct header {
    int class;
    char *block;
};

static struct heap {
    char *unused, *unused_end;
    void *free_blocks[CLASSES];
} heaps[MOST_RANKS + 1];

static size_t bytes_of(int class)
{
    size_t base = (size_t)LEAST_BYTES << class / CLASSES_PER_DOUBLING;
    return base + base / CLASSES_PER_DOUBLING * (class % CLASSES_PER_DOUBLING);
}

static char *map(size_t bytes)
{
    enter_kernel();
    void *block = memory_map(&current->space, NULL, bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return block == MAP_FAILED ? NULL : block;
}

static char *fresh_block(struct heap *heap, size_t bytes)
{
    if (bytes >= LARGE_BYTES)
        return map(bytes);
    if ((size_t)(heap->unused_end - heap->unused) < bytes) {
        char *chunk = map(CHUNK_BYTES);
        if (!chunk)
            return NULL;
        heap->unused = chunk;
        heap->unused_end = chunk + CHUNK_BYTES;
    }
    heap->unused += bytes;
    return heap->unused - bytes;
}

static void *allocate(size_t bytes, size_t alignment, bool is_zeroed)
{
    struct heap *heap = &heaps[current->rank];
    spend(CALL_CYCLES * current->core.cycle);
    alignment = alignment > sizeof(struct header) ? alignment : sizeof(struct header);
    int class = 0;
    while (class < CLASSES && (bytes_of(class) < bytes || bytes_of(class) - bytes < alignment))
        class += 1;
    char *used = class < CLASSES ? heap->free_blocks[class] : NULL;
    char *block = used || class == CLASSES ? used : fresh_block(heap, bytes_of(class));
    if (!block) {
        errno = ENOMEM;
        return NULL;
    }
    if (used)
        heap->free_blocks[class] = *(void **)used;
    char *start = block + alignment - (uintptr_t)block % alignment;
    ((struct header *)start)[-1] = (struct header){class, block};
    return is_zeroed && used ? simulated_memset(start, 0, bytes) : start;
}

static size_t product(size_t count, size_t size)
{
    return size && count > SIZE_MAX / size ? SIZE_MAX : count * size;
}

void *simulated_malloc(size_t bytes)
{
    return allocate(bytes, 0, false);
}

void *simulated_calloc(size_t count, size_t size)
{
    return allocate(product(count, size), 0, true);
}

void *simulated_aligned_alloc(size_t alignment, size_t bytes)
{
    return allocate(bytes, alignment, false);
}

int simulated_posix_memalign(void **result, size_t alignment, size_t bytes)
{
    return (*result = allocate(bytes, alignment, false)) ? 0 : ENOMEM;
}

/* Other pointers come from the C library itself, as strdup's do. */
size_t simulated_malloc_usable_size(void *start)
{
    if (!memory_is_simulated(start))
        return malloc_usable_size(start);
    struct header header = ((struct header *)start)[-1];
    return header.block + bytes_of(header.class) - (char *)start;
}

void simulated_free(void *start)
{
    if (!memory_is_simulated(start)) {
        free(start);
        return;
    }
    struct header header = ((struct header *)start)[-1];
    void **first = &heaps[current->rank].free_blocks[header.class];
    spend(CALL_CYCLES * current->core.cycle);
    if (bytes_of(header.class) > HUGE_BYTES) {
        enter_kernel();
        memory_unmap(&current->space, header.block, bytes_of(header.class));
    } else {
        *(void **)header.block = *first;
        *first = header.block;
    }
}

void *simulated_realloc(void *start, size_t bytes)
{
    if (start && !memory_is_simulated(start))
        return realloc(start, bytes);
    size_t room = simulated_malloc_usable_size(start);
    if (start && bytes <= room)
        return start;
    void *larger = simulated_malloc(bytes);
    if (larger && start) {
        simulated_memcpy(larger, start, room);
        simulated_free(start);
    }
    return larger;
}

void *simulated_reallocarray(void *start, size_t count, size_t size)
{
    return simulated_realloc(start, product(count, size));
}

/* The C library would resize the program's buffer, so give it none of ours. */
ssize_t simulated_getdelim(char **line, size_t *room, int delimiter, FILE *file)
{
    if (memory_is_simulated(*line)) {
        simulated_free(*line);
        *line = NULL;
    }
    return getdelim(line, room, delimiter, file);
}

ssize_t simulated_getline(char **line, size_t *room, FILE *file)
{
    return simulated_getdelim(line, room, '\n', file);
}

#include "rma/alloc_mem.h"

#include "base/error.h"
#include "base/fork.h"
#include "base/memory.h"
#include "rma/snapshot.h"

#include <stdlib.h>

enum { FIRST_BUCKET_BITS = 6 };

struct allocation {
    void *base;
    struct allocation *next;   /* in its bucket, or among the spares */
    struct user_memory memory; /* none if it was made in a forked child, by malloc */
};

/* A hash table by base. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct allocation **buckets, *spare;
static int bucket_bits;
static size_t count;

static struct allocation **bucket_of(const void *base)
{
    return &buckets[(uintptr_t)base * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bucket_bits)];
}

static void link_in(struct allocation *allocation)
{
    struct allocation **bucket = bucket_of(allocation->base);
    allocation->next = *bucket;
    *bucket = allocation;
}

static size_t bucket_count(void)
{
    return buckets ? (size_t)1 << bucket_bits : 0;
}

static struct snapshot *snapshot;

/* A child's blocks are private already. */
static void before_fork(void)
{
    pthread_mutex_lock(&lock);
    snapshot = NULL;
    if (count == 0 || fork_depth() > 0)
        return;
    struct snapshot_block *blocks = memory_zeroed(count, sizeof *blocks), *next = blocks;
    for (size_t i = 0; i < bucket_count(); i++)
        for (const struct allocation *it = buckets[i]; it; it = it->next)
            *next++ = (struct snapshot_block){it->memory.block, it->memory.block_bytes};
    snapshot = snapshot_take(blocks, count);
    free(blocks);
}

static void after_fork_in_parent(void)
{
    snapshot_drop(snapshot);
    pthread_mutex_unlock(&lock);
}

static void after_fork_in_child(void)
{
    snapshot_install(snapshot);
    pthread_mutex_unlock(&lock);
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static COLD void grow_table(void)
{
    struct allocation **old = buckets;
    size_t old_count = bucket_count();
    bucket_bits = old ? bucket_bits + 1 : FIRST_BUCKET_BITS;
    buckets = memory_zeroed((size_t)1 << bucket_bits, sizeof(struct allocation *));
    for (size_t i = 0; i < old_count; i++)
        for (struct allocation *it = old[i], *next; it; it = next) {
            next = it->next;
            link_in(it);
        }
    free(old);
}

static void note(void *base, const struct user_memory *memory)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&lock);
    if (unlikely(count++ == bucket_count()))
        grow_table();
    struct allocation *allocation = spare ? spare : memory_new(sizeof *allocation);
    spare = NULL;
    *allocation = (struct allocation){.base = base, .memory = *memory};
    link_in(allocation);
    pthread_mutex_unlock(&lock);
}

/* False if there is none. */
static bool forget(void *base, struct user_memory *memory)
{
    pthread_mutex_lock(&lock);
    struct allocation **link = buckets ? bucket_of(base) : NULL;
    while (link && *link && (*link)->base != base)
        link = &(*link)->next;
    struct allocation *found = link ? *link : NULL;
    if (found) {
        *link = found->next;
        *memory = found->memory;
        count--;
        free(spare);
        spare = found;
    }
    pthread_mutex_unlock(&lock);
    return found != NULL;
}

int alloc_mem(size_t bytes, const struct memory_hints *hints, void **base)
{
    struct user_memory memory = {0};
    if (likely(fork_depth() == 0)) {
        TRY(user_memory_allocate(&memory, USER_MEMORY_RAW, bytes, hints));
        *base = job_at(own_job, memory.start);
    } else if (posix_memalign(base, max64(hints->alignment, CACHE_LINE), bytes) != 0) {
        return fail(MPI_ERR_NO_MEM,
                    "out of memory; ask for less, or raise `ulimit -v` or `ulimit -d`");
    }
    note(*base, &memory);
    return MPI_SUCCESS;
}

int free_mem(void *base)
{
    struct user_memory memory;
    if (!forget(base, &memory))
        return fail(MPI_ERR_BASE,
                    "base is %p, which MPI_Alloc_mem did not give or is already freed", base);
    if (!memory.block)
        free(base);
    else if (fork_depth() == 0)
        user_memory_free(&memory);
    return MPI_SUCCESS;
}

/* Each member lists its regions in shared memory, sorted by address. Origins search the list while
 * the member may be changing it, and search again if its version was odd or has moved. A list that
 * was outgrown stays until the window is freed, since an origin may still be reading it. */
#include "rma/regions.h"

#include "base/error.h"
#include "shm/heap.h"

#include <inttypes.h>

enum { FIRST_CAPACITY = 16 };

struct list_of_regions {
    uint64_t capacity;
    shared_address outgrown;
    _Atomic uint64_t count;
    struct listed_region {
        _Atomic uint64_t base, bytes, shared;
    } entries[];
};

static size_t list_bytes(uint64_t capacity)
{
    return sizeof(struct list_of_regions) + capacity * sizeof(struct listed_region);
}

static struct list_of_regions *list_of(struct win_member *member, struct job *job)
{
    /* Pairs with the release in make_room. */
    shared_address address = atomic_load_explicit(&member->regions, memory_order_acquire);
    return address ? job_at(job, address) : NULL;
}

static uint64_t count_of(const struct list_of_regions *list)
{
    return list ? atomic_load_explicit(&list->count, memory_order_relaxed) : 0;
}

static struct region region_at(const struct list_of_regions *list, uint64_t i)
{
    const struct listed_region *entry = &list->entries[i];
    return (struct region){atomic_load_explicit(&entry->base, memory_order_relaxed),
                           atomic_load_explicit(&entry->bytes, memory_order_relaxed),
                           atomic_load_explicit(&entry->shared, memory_order_relaxed)};
}

static void set_region(struct list_of_regions *list, uint64_t i, struct region region)
{
    struct listed_region *entry = &list->entries[i];
    atomic_store_explicit(&entry->base, region.base, memory_order_relaxed);
    atomic_store_explicit(&entry->bytes, region.bytes, memory_order_relaxed);
    atomic_store_explicit(&entry->shared, region.shared, memory_order_relaxed);
}

/* How many regions start at or below `address`. Gives the last of those, or an empty one. */
static uint64_t search(const struct list_of_regions *list, uint64_t address, struct region *last)
{
    uint64_t low = 0;
    for (uint64_t high = count_of(list); low < high;) {
        uint64_t middle = (low + high) / 2;
        if (region_at(list, middle).base <= address)
            low = middle + 1;
        else
            high = middle;
    }
    *last = low ? region_at(list, low - 1) : (struct region){0};
    return low;
}

static bool try_search(struct win_member *member, struct job *job, uint64_t address,
                       struct region *last)
{
    /* These pair with end_change and begin_change. */
    uint64_t version = atomic_load_explicit(&member->regions_version, memory_order_acquire);
    search(list_of(member, job), address, last);
    atomic_thread_fence(memory_order_acquire);
    return version % 2 == 0 &&
           atomic_load_explicit(&member->regions_version, memory_order_relaxed) == version;
}

bool regions_find(const struct win *win, int rank, uint64_t address, struct region *found)
{
    struct wait wait = brief_wait();
    while (!try_search(win->targets[rank].member, win_peer(win, rank)->job, address, found))
        progress_wait(&wait);
    return address - found->base < found->bytes;
}

static void begin_change(struct win_member *own)
{
    atomic_fetch_add_explicit(&own->regions_version, 1, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
}

static void end_change(struct win_member *own, struct list_of_regions *list, uint64_t count)
{
    atomic_store_explicit(&list->count, count, memory_order_relaxed);
    atomic_fetch_add_explicit(&own->regions_version, 1, memory_order_release);
}

static int make_room(struct win_member *own)
{
    struct list_of_regions *old = list_of(own, own_job);
    if (old && count_of(old) < old->capacity)
        return MPI_SUCCESS;
    uint64_t capacity = old ? 2 * old->capacity : FIRST_CAPACITY;
    shared_address address =
        heap_allocate(own_job, HEAP_RECORDS, list_bytes(capacity), own_peer->record->place.node);
    if (!address)
        return fail(MPI_ERR_RMA_ATTACH, "there is no shared memory left to list another region; "
                                        "detach some, or attach fewer and larger ones");
    struct list_of_regions *list = job_at(own_job, address);
    list->capacity = capacity;
    list->outgrown = atomic_load_explicit(&own->regions, memory_order_relaxed);
    for (uint64_t i = 0; i < count_of(old); i++)
        set_region(list, i, region_at(old, i));
    atomic_store_explicit(&list->count, count_of(old), memory_order_relaxed);
    atomic_store_explicit(&own->regions, address, memory_order_release);
    return MPI_SUCCESS;
}

static int insert(struct win_member *own, struct region region)
{
    TRY(make_room(own));
    struct list_of_regions *list = list_of(own, own_job);
    struct region before;
    uint64_t place = search(list, region.base + region.bytes - 1, &before), count = count_of(list);
    if (before.base + before.bytes > region.base)
        return fail(MPI_ERR_RMA_ATTACH,
                    "the %" PRIu64 " bytes at %#" PRIx64 " overlap the %" PRIu64
                    " already attached at %#" PRIx64 "; detach those first",
                    region.bytes, region.base, before.bytes, before.base);
    begin_change(own);
    for (uint64_t i = count; i > place; i--)
        set_region(list, i, region_at(list, i - 1));
    set_region(list, place, region);
    end_change(own, list, count + 1);
    return MPI_SUCCESS;
}

static bool erase(struct win_member *own, uint64_t base)
{
    struct list_of_regions *list = list_of(own, own_job);
    struct region region;
    uint64_t place = search(list, base, &region), count = count_of(list);
    if (!place || region.base != base)
        return false;
    begin_change(own);
    for (uint64_t i = place; i < count; i++)
        set_region(list, i - 1, region_at(list, i));
    end_change(own, list, count - 1);
    return true;
}

static int check_dynamic(const struct win *win)
{
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return MPI_SUCCESS;
    return fail(MPI_ERR_RMA_FLAVOR, "this window's memory is fixed; to attach and detach memory, "
                                    "make the window with MPI_Win_create_dynamic");
}

int regions_attach(struct win *win, void *base, int64_t bytes)
{
    TRY(check_dynamic(win));
    if (bytes < 0 || (uintptr_t)base + bytes < (uintptr_t)base)
        return fail(MPI_ERR_SIZE, "size is %" PRId64 "; pass the memory's size in bytes", bytes);
    if (!base && bytes > 0)
        return fail(MPI_ERR_BASE, "base is a null pointer; pass the memory's address");
    int error = MPI_SUCCESS;
    pthread_mutex_lock(&win->mutex);
    if (bytes == 0)
        win->empty_regions++;
    else
        error = insert(win->own, (struct region){(uintptr_t)base, bytes,
                                                 job_address_of(own_job, base, bytes)});
    pthread_mutex_unlock(&win->mutex);
    return error;
}

int regions_detach(struct win *win, const void *base)
{
    TRY(check_dynamic(win));
    pthread_mutex_lock(&win->mutex);
    bool was_attached = erase(win->own, (uintptr_t)base);
    if (!was_attached && win->empty_regions > 0) {
        win->empty_regions--;
        was_attached = true;
    }
    pthread_mutex_unlock(&win->mutex);
    if (!was_attached)
        return fail(MPI_ERR_BASE,
                    "no attached memory starts at %p; pass the base given to MPI_Win_attach", base);
    return MPI_SUCCESS;
}

void regions_free(struct win *win)
{
    shared_address address = atomic_load_explicit(&win->own->regions, memory_order_relaxed);
    while (address) {
        const struct list_of_regions *list = job_at(own_job, address);
        shared_address outgrown = list->outgrown;
        heap_free(own_job, address, list_bytes(list->capacity));
        address = outgrown;
    }
}

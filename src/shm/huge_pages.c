#include "shm/huge_pages.h"

#include "base/fork.h"
#include "base/list.h"
#include "base/memory.h"
#include "queues/bitmap.h"
#include "shm/segment.h"
#include "shm/trim.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

enum {
    /* A collapse takes about a millisecond, and a look a hundredth of that. */
    WORK_PER_TICK = 10000,
    WORK_OF_COLLAPSE = 100,
    LONGEST_PAUSE = 1024, /* in ticks; after that the rest of a block stays in small pages */
};

struct huge_watch {
    struct list link; /* among the watched, or linked to itself */
    char *start;
    size_t count, next; /* of huge pages; the one that the current look has reached */
    int pause, ticks_left;
    uint64_t collapsed[];
};

FORK_SAFE_MUTEX(lock);
static struct list watched = LIST_EMPTY_AT(watched);
static atomic_bool is_unsupported;

static bool is_all_touched(char *huge_page)
{
    unsigned char present[HUGE_PAGE / SMALL_PAGE];
    if (mincore(huge_page, HUGE_PAGE, present) != 0)
        return false;
    int page = HUGE_PAGE / getpagesize();
    while (page > 0 && present[page - 1] & 1)
        page--;
    return page == 0;
}

/* Returns the work that it took. */
static int look_at_next(struct huge_watch *watch)
{
    size_t index = watch->next++;
    char *huge_page = watch->start + index * HUGE_PAGE;
    if (!is_all_touched(huge_page))
        return 1;
    if (madvise(huge_page, HUGE_PAGE, MADV_COLLAPSE) == 0) {
        bitmap_fill(watch->collapsed, index, index + 1, true);
        watch->pause = 0;
    } else if (errno == EINVAL) {
        atomic_store_explicit(&is_unsupported, true, memory_order_relaxed);
    }
    return WORK_OF_COLLAPSE;
}

/* Takes one step with the first watch, and moves it to `done` once it needs no more in this tick.
 */
static int advance_first(struct list *done)
{
    struct huge_watch *watch = CONTAINER_OF(watched.next, struct huge_watch, link);
    bool is_hopeless = atomic_load_explicit(&is_unsupported, memory_order_relaxed);
    if (watch->ticks_left == 0) {
        watch->next = bitmap_find(watch->collapsed, watch->next, watch->count, false);
        if (watch->next < watch->count && !is_hopeless)
            return look_at_next(watch);
        watch->next = 0;
        watch->ticks_left = watch->pause = watch->pause ? 2 * watch->pause : 1;
    }
    watch->ticks_left--;
    list_remove(&watch->link);
    if (is_hopeless || watch->pause > LONGEST_PAUSE ||
        bitmap_find(watch->collapsed, 0, watch->count, false) == watch->count)
        list_init(&watch->link);
    else
        list_append(done, &watch->link);
    return 0;
}

/* The lock is let go between steps, so that a free waits for at most one collapse. */
static void collapse_touched(struct trim_report *report, bool is_leaving)
{
    struct list done = LIST_EMPTY_AT(done);
    pthread_mutex_lock(&lock);
    for (int work = 0; !is_leaving && work < WORK_PER_TICK && !list_is_empty(&watched);) {
        work += advance_first(&done);
        pthread_mutex_unlock(&lock);
        pthread_mutex_lock(&lock);
    }
    for (struct list *link; (link = done.next) != &done;) {
        list_remove(link);
        list_append(&watched, link);
    }
    report->wants_ticks |= !list_is_empty(&watched);
    pthread_mutex_unlock(&lock);
}

struct huge_watch *huge_watch_begin(void *block, size_t bytes)
{
    size_t head = -(uintptr_t)block % HUGE_PAGE;
    if (bytes < head + HUGE_PAGE || atomic_load_explicit(&is_unsupported, memory_order_relaxed))
        return NULL;
    size_t count = (bytes - head) / HUGE_PAGE;
    struct huge_watch *watch = memory_zeroed(1, sizeof *watch + bitmap_bytes(count));
    watch->start = (char *)block + head;
    watch->count = count;
    pthread_mutex_lock(&lock);
    list_append(&watched, &watch->link);
    pthread_mutex_unlock(&lock);
    trim_add(collapse_touched);
    trim_request();
    return watch;
}

void huge_watch_end(struct huge_watch *watch)
{
    pthread_mutex_lock(&lock);
    list_remove(&watch->link);
    pthread_mutex_unlock(&lock);
    free(watch);
}

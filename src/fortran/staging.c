#include "fortran/staging.h"

#include "base/list.h"
#include "fortran/lock.h"

#include <stdlib.h>

/* A handle as a watched call shows it, which in a foreign dialect is not the program's. */
#ifndef WATCHED_HANDLE
#define WATCHED_HANDLE(handle) ((uintptr_t)(handle))
#endif

enum { FEW_BUCKETS = 16, ORPHANS_TESTED_PER_CALL = 2 };

/* The stages of one operation. */
struct holding {
    struct list link; /* among one_sided, orphans or abandoned; first, to stand for the whole */
    struct holding *next_in_bucket;
    enum holder holder;
    uintptr_t key;   /* its request or file; 0 if its window holds it */
    uintptr_t owner; /* its communicator, window or file, or 0 */
    MPI_Request request;
    int target;
    uint64_t serial;
    int stage_count;
    struct stage *stages[MOST_BUFFERS];
};

_Atomic(const struct call_watcher *) staging_own_watcher;
static const struct call_watcher watcher;
static _Thread_local bool is_own_call;

BINDING_MUTEX(lock); /* guards all below */
static size_t held_count;
static uint64_t last_serial;
static struct holding **buckets; /* a hash table by key; operations may share a complete request */
static size_t bucket_count;
static struct list one_sided = LIST_EMPTY_AT(one_sided);
static struct list orphans = LIST_EMPTY_AT(orphans);
static size_t orphan_count, written_orphan_count;
static struct list abandoned = LIST_EMPTY_AT(abandoned); /* may be in use until the process ends */

/* The table */

static struct holding **bucket_of(uintptr_t key)
{
    return &buckets[(key * 0x9e3779b97f4a7c15U >> 32) % bucket_count];
}

static void table_insert(struct holding *holding)
{
    struct holding **bucket = bucket_of(holding->key);
    holding->next_in_bucket = *bucket;
    *bucket = holding;
}

static void table_grow(void)
{
    struct holding **old = buckets;
    size_t old_count = bucket_count;
    bucket_count = 2 * old_count + FEW_BUCKETS;
    buckets = allocate(bucket_count * sizeof(void *));
    for (size_t i = 0; i < old_count; i++)
        for (struct holding *holding = old[i], *next; holding; holding = next) {
            next = holding->next_in_bucket;
            table_insert(holding);
        }
    free(old);
}

static void table_remove(struct holding *holding)
{
    struct holding **link = bucket_of(holding->key);
    while (*link != holding)
        link = &(*link)->next_in_bucket;
    *link = holding->next_in_bucket;
    holding->key = 0;
}

/* Holdings */

static void count_held(int change)
{
    bool was_watching = held_count;
    held_count += change;
    if (was_watching && held_count)
        return;
    const struct call_watcher *wanted = held_count ? &watcher : NULL;
    if (HEARTH_watch_calls)
        HEARTH_watch_calls(wanted);
    else
        atomic_store_explicit(&staging_own_watcher, wanted, memory_order_relaxed);
}

static uintptr_t owner_of(const struct staged_operation *operation)
{
    if (operation->win)
        return WATCHED_HANDLE(PMPI_Win_f2c(*operation->win));
    if (operation->fh)
        return WATCHED_HANDLE(PMPI_File_f2c(*operation->fh));
    return operation->comm ? WATCHED_HANDLE(PMPI_Comm_f2c(*operation->comm)) : 0;
}

void staging_hold(const struct staged_operation *operation)
{
    struct holding *holding = allocate(sizeof *holding);
    *holding = (struct holding){.link = LIST_EMPTY_AT(holding->link),
                                .holder = operation->holder,
                                .owner = owner_of(operation),
                                .target = operation->target,
                                .stage_count = operation->stage_count};
    for (int i = 0; i < operation->stage_count; i++)
        holding->stages[i] = operation->stages[i];
    if (operation->request) {
        holding->request = PMPI_Request_f2c(*operation->request);
        holding->key = WATCHED_HANDLE(holding->request);
    } else if (operation->fh) {
        holding->key = holding->owner;
    }

    pthread_mutex_lock(&lock);
    holding->serial = ++last_serial;
    if (held_count >= bucket_count)
        table_grow();
    if (holding->key)
        table_insert(holding);
    if (operation->win)
        list_append(&one_sided, &holding->link);
    count_held(1);
    pthread_mutex_unlock(&lock);
}

typedef void holding_action(struct holding *holding);

static void each_stage(struct holding *holding, void (*action)(struct stage *))
{
    for (int i = 0; i < holding->stage_count; i++)
        action(holding->stages[i]);
}

static void deliver(struct holding *holding)
{
    each_stage(holding, stage_deliver);
}

static void finish(struct holding *holding)
{
    if (holding->key)
        table_remove(holding);
    list_remove(&holding->link);
    each_stage(holding, stage_finish);
    free(holding);
    count_held(-1);
}

static void refill_if_restartable(struct holding *holding)
{
    if (holding->holder != HELD_BY_REQUEST)
        each_stage(holding, stage_fill);
}

static bool is_written(const struct holding *holding)
{
    for (int i = 0; i < holding->stage_count; i++)
        if (stage_is_written(holding->stages[i]))
            return true;
    return false;
}

/* Watched calls. A call's *mark* leaves out what was held after the call began: by its end, another
 * thread may have been given the same handle, or have started more on the same window. */

static uintptr_t handle_at(const struct watched_call *call, int i)
{
    return (uintptr_t)((void *const *)call->handles)[i];
}

static bool matches(const struct holding *holding, const struct watched_call *call, uintptr_t key)
{
    return holding->key == key && holding->serial <= call->mark &&
           (holding->holder == HELD_BY_FILE) == (call->effect == CALL_ENDS_SPLIT);
}

static struct holding *find(const struct watched_call *call, uintptr_t key)
{
    struct holding *holding = *bucket_of(key);
    while (holding && !matches(holding, call, key))
        holding = holding->next_in_bucket;
    return holding;
}

static void each_holding(const struct watched_call *call, uintptr_t key, holding_action *action)
{
    pthread_mutex_lock(&lock);
    for (struct holding *holding = *bucket_of(key), *next; holding; holding = next) {
        next = holding->next_in_bucket;
        if (matches(holding, call, key))
            action(holding);
    }
    pthread_mutex_unlock(&lock);
}

static bool is_complete(MPI_Request request)
{
    int complete = false;
    is_own_call = true;
    int error = PMPI_Request_get_status(request, &complete, MPI_STATUS_IGNORE);
    is_own_call = false;
    return complete || error != MPI_SUCCESS;
}

/* Orphans */

static bool adopt_if_active(const struct watched_call *call)
{
    pthread_mutex_lock(&lock);
    struct holding *holding = find(call, handle_at(call, 0));
    MPI_Request request = holding ? holding->request : MPI_REQUEST_NULL;
    pthread_mutex_unlock(&lock);
    if (!holding || is_complete(request))
        return false;
    pthread_mutex_lock(&lock);
    table_remove(holding);
    list_remove(&holding->link);
    list_append(&orphans, &holding->link);
    orphan_count++;
    written_orphan_count += is_written(holding);
    pthread_mutex_unlock(&lock);
    return true;
}

/* Off the list, an orphan is the calling thread's alone. */
static void take_orphan(struct holding *orphan, struct list *taken)
{
    list_remove(&orphan->link);
    list_append(taken, &orphan->link);
    orphan_count--;
    written_orphan_count -= is_written(orphan);
}

static void release_request(struct holding *orphan, bool is_done)
{
    is_own_call = true;
    if (is_done)
        PMPI_Wait(&orphan->request, MPI_STATUS_IGNORE);
    if (orphan->request != MPI_REQUEST_NULL)
        PMPI_Request_free(&orphan->request);
    is_own_call = false;
}

static void test_orphan(struct holding *orphan)
{
    bool is_done = is_complete(orphan->request);
    if (is_done)
        release_request(orphan, true);
    pthread_mutex_lock(&lock);
    if (is_done) {
        finish(orphan);
    } else {
        list_remove(&orphan->link);
        list_append(&orphans, &orphan->link);
        orphan_count++;
        written_orphan_count += is_written(orphan);
    }
    pthread_mutex_unlock(&lock);
}

/* Results must be there by the end of the call that brought them. Sends only hold memory. */
static void test_orphans(void)
{
    struct list taken = LIST_EMPTY_AT(taken);
    pthread_mutex_lock(&lock);
    size_t wanted = written_orphan_count ? orphan_count : ORPHANS_TESTED_PER_CALL;
    for (; wanted && orphan_count; wanted--)
        take_orphan((struct holding *)orphans.next, &taken);
    pthread_mutex_unlock(&lock);
    for (struct list *link = taken.next, *next; link != &taken; link = next) {
        next = link->next;
        test_orphan((struct holding *)link);
    }
}

/* A call that closes something waits for its freed requests, so these must now really be freed. */
static struct list *hand_back_orphans(const struct watched_call *call)
{
    struct list *taken = allocate(sizeof *taken);
    list_init(taken);
    pthread_mutex_lock(&lock);
    for (struct list *link = orphans.next, *next; link != &orphans; link = next) {
        struct holding *orphan = (struct holding *)link;
        next = link->next;
        if (call->effect == CALL_FINALIZES || !orphan->owner || orphan->owner == handle_at(call, 0))
            take_orphan(orphan, taken);
    }
    pthread_mutex_unlock(&lock);
    for (struct list *link = taken->next; link != taken; link = link->next)
        release_request((struct holding *)link, false);
    return taken;
}

/* Finalizing may leave other sessions at work, and a matched receive has no known owner. */
static void settle_handed_back(const struct watched_call *call, bool succeeded)
{
    struct list *taken = call->state;
    pthread_mutex_lock(&lock);
    for (struct list *link = taken->next, *next; link != taken; link = next) {
        struct holding *orphan = (struct holding *)link;
        next = link->next;
        if (succeeded && call->effect == CALL_CLOSES && orphan->owner) {
            finish(orphan);
            continue;
        }
        deliver(orphan);
        list_remove(link);
        list_append(&abandoned, link);
        count_held(-1);
    }
    pthread_mutex_unlock(&lock);
}

/* Completion */

/* One of a call's requests that holds stages. The call may overwrite its handle. */
struct awaited {
    uintptr_t key; /* 0 ends a list */
    int position;
    MPI_Request request;
};

static struct awaited *list_awaited(const struct watched_call *call)
{
    struct awaited *list = NULL;
    int count = 0;
    pthread_mutex_lock(&lock);
    for (int i = 0; i < call->count; i++) {
        const struct holding *holding = find(call, handle_at(call, i));
        if (!holding)
            continue;
        if (!list)
            list = allocate((size_t)(call->count - i + 1) * sizeof *list);
        list[count++] = (struct awaited){holding->key, i, holding->request};
    }
    pthread_mutex_unlock(&lock);
    return list;
}

static void settle_awaited(const struct watched_call *call)
{
    for (const struct awaited *one = call->state; one && one->key; one++)
        if (handle_at(call, one->position) != one->key)
            each_holding(call, one->key, finish);
        else if (is_complete(one->request))
            each_holding(call, one->key, deliver);
}

static void settle_window(const struct watched_call *call)
{
    pthread_mutex_lock(&lock);
    for (struct list *link = one_sided.next, *next; link != &one_sided; link = next) {
        struct holding *holding = (struct holding *)link;
        next = link->next;
        if (holding->serial > call->mark || holding->owner != handle_at(call, 0) ||
            (call->target != EVERY_TARGET && call->target != holding->target))
            continue;
        if (holding->holder == HELD_BY_WINDOW)
            finish(holding);
        else /* its request keeps it until a wait or test */
            deliver(holding);
    }
    pthread_mutex_unlock(&lock);
}

static bool before_call(struct watched_call *call)
{
    if (is_own_call || (call->count && !call->handles)) {
        call->watcher = NULL;
        return false;
    }
    pthread_mutex_lock(&lock);
    call->mark = last_serial;
    pthread_mutex_unlock(&lock);
    switch (call->effect) {
    case CALL_STARTS:
    case CALL_READIES:
        for (int i = 0; i < call->count; i++)
            each_holding(call, handle_at(call, i), refill_if_restartable);
        break;
    case CALL_FREES:
        if (adopt_if_active(call)) {
            test_orphans();
            return true;
        }
        call->state = list_awaited(call);
        break;
    case CALL_COMPLETES:
        call->state = list_awaited(call);
        break;
    case CALL_CLOSES:
    case CALL_FINALIZES:
        call->state = hand_back_orphans(call);
        break;
    default:
        break;
    }
    return false;
}

static void after_call(struct watched_call *call, bool succeeded)
{
    switch (call->effect) {
    case CALL_TESTS_PARTITION:
        if (succeeded && *call->flag)
            each_holding(call, handle_at(call, 0), deliver);
        break;
    case CALL_FREES:
    case CALL_COMPLETES:
        settle_awaited(call);
        break;
    case CALL_FLUSHES:
        if (succeeded)
            settle_window(call);
        break;
    case CALL_ENDS_SPLIT:
        if (succeeded)
            each_holding(call, handle_at(call, 0), finish);
        break;
    case CALL_CLOSES:
    case CALL_FINALIZES:
        settle_handed_back(call, succeeded);
        break;
    default:
        break;
    }
    free(call->state);
    if (call->effect != CALL_FINALIZES)
        test_orphans();
}

static const struct call_watcher watcher = {before_call, after_call};

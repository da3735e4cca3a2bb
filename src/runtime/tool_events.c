#include "runtime/tool_events.h"

#include "base/clock.h"
#include "base/fork.h"
#include "base/list.h"
#include "base/memory.h"
#include "base/settings.h"
#include "observe/hooks.h"
#include "runtime/state.h"

#include <pthread.h>
#include <stdlib.h>

/* From the least demanding to the most. */
static const MPI_T_cb_safety safeties[] = {MPI_T_CB_REQUIRE_NONE, MPI_T_CB_REQUIRE_MPI_RESTRICTED,
                                           MPI_T_CB_REQUIRE_THREAD_SAFE,
                                           MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE};
enum { SAFETY_LEVELS = LENGTH_OF(safeties), THE_SOURCE = 0 };

struct callback {
    MPI_T_event_cb_function *function;
    void *user_data;
};

/* A handle is the address of the link. */
struct subscription {
    struct list link;
    enum event_kind kind;
    bool freed;
    int users; /* the tool until it frees it, and each thread that is delivering to it */
    struct callback callbacks[SAFETY_LEVELS];
    int64_t dropped; /* and not yet reported */
    MPI_T_event_dropped_cb_function *on_dropped;
    MPI_T_event_free_cb_function *on_freed;
    void *on_freed_data;
};

FORK_SAFE_MUTEX(lock);
static struct list subscriptions = LIST_EMPTY_AT(subscriptions);
static int live_subscriptions[EVENT_KINDS];

static int level_of(MPI_T_cb_safety safety)
{
    int level = 0;
    while (level < SAFETY_LEVELS && safeties[level] != safety)
        level++;
    return level;
}

int subscription_check_safety(MPI_T_cb_safety safety)
{
    return level_of(safety) < SAFETY_LEVELS ? MPI_SUCCESS : MPI_T_ERR_INVALID;
}

/* The callback with the least restrictions on itself among those that are safe enough. */
static struct callback choose_callback(const struct subscription *subscription,
                                       MPI_T_cb_safety safety)
{
    for (int level = level_of(safety); level < SAFETY_LEVELS; level++)
        if (subscription->callbacks[level].function)
            return subscription->callbacks[level];
    return (struct callback){0};
}

/* This and the next two are called with the lock held, and let go of it around the tool's code. */
static void report_dropped(struct subscription *subscription, MPI_T_cb_safety safety)
{
    MPI_T_event_dropped_cb_function *on_dropped = subscription->on_dropped;
    int64_t dropped = subscription->dropped;
    if (!on_dropped || dropped == 0)
        return;
    void *user_data = choose_callback(subscription, safety).user_data;
    subscription->dropped = 0;
    pthread_mutex_unlock(&lock);
    on_dropped(dropped, (MPI_T_event_registration)subscription, THE_SOURCE, safety, user_data);
    pthread_mutex_lock(&lock);
}

static void deliver(struct subscription *subscription, struct occurrence *occurrence,
                    MPI_T_cb_safety safety)
{
    struct callback callback = choose_callback(subscription, safety);
    if (!callback.function) {
        subscription->dropped +=
            choose_callback(subscription, MPI_T_CB_REQUIRE_NONE).function != NULL;
        return;
    }
    report_dropped(subscription, safety);
    pthread_mutex_unlock(&lock);
    callback.function((MPI_T_event_instance)occurrence, (MPI_T_event_registration)subscription,
                      safety, callback.user_data);
    pthread_mutex_lock(&lock);
}

/* Returns the link that follows. */
static struct list *let_go(struct subscription *subscription, MPI_T_cb_safety safety)
{
    if (--subscription->users > 0)
        return subscription->link.next;
    if (subscription->on_freed) {
        pthread_mutex_unlock(&lock);
        subscription->on_freed((MPI_T_event_registration)subscription, safety,
                               subscription->on_freed_data);
        pthread_mutex_lock(&lock);
    }
    struct list *next = subscription->link.next;
    list_remove(&subscription->link);
    free(subscription);
    return next;
}

static void deliver_to_all(enum event_kind kind, struct occurrence *occurrence,
                           MPI_T_cb_safety safety)
{
    pthread_mutex_lock(&lock);
    for (struct list *link = subscriptions.next; link != &subscriptions;) {
        struct subscription *subscription = (struct subscription *)link;
        if (subscription->freed || subscription->kind != kind) {
            link = link->next;
            continue;
        }
        subscription->users++;
        deliver(subscription, occurrence, safety);
        link = let_go(subscription, safety);
    }
    pthread_mutex_unlock(&lock);
}

static void hear(enum event_kind kind, const struct event *event)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    struct occurrence occurrence = {*event, clock_now()};
    if (runtime_thread_level() == MPI_THREAD_MULTIPLE || settings.progress_thread) {
        deliver_to_all(kind, &occurrence, MPI_T_CB_REQUIRE_THREAD_SAFE);
        return;
    }
    /* Threads may still be in several sessions at once. Waiting here with a lane's lock is safe,
     * since the tool interface takes none. */
    pthread_mutex_lock(&turn);
    deliver_to_all(kind, &occurrence, MPI_T_CB_REQUIRE_MPI_RESTRICTED);
    pthread_mutex_unlock(&turn);
}

static void count_subscriptions(enum event_kind kind, int change)
{
    live_subscriptions[kind] += change;
    /* Pairs with the acquire in hooks_raise_event. */
    atomic_store_explicit(&hooks.event[kind], live_subscriptions[kind] ? hear : NULL,
                          memory_order_release);
}

MPI_T_event_registration subscription_create(enum event_kind kind)
{
    struct subscription *subscription = memory_new(sizeof *subscription);
    *subscription = (struct subscription){.kind = kind, .users = 1};
    pthread_mutex_lock(&lock);
    list_append(&subscriptions, &subscription->link);
    count_subscriptions(kind, 1);
    pthread_mutex_unlock(&lock);
    return (MPI_T_event_registration)subscription;
}

/* Keeps the lock if it succeeds. */
static int lock_and_find(MPI_T_event_registration handle, struct subscription **found)
{
    TRY(tool_check_open());
    pthread_mutex_lock(&lock);
    for (struct list *link = subscriptions.next; link != &subscriptions; link = link->next) {
        *found = (struct subscription *)link;
        if (link == (struct list *)handle && !(*found)->freed)
            return MPI_SUCCESS;
    }
    pthread_mutex_unlock(&lock);
    return MPI_T_ERR_INVALID_HANDLE;
}

int subscription_check(MPI_T_event_registration handle)
{
    struct subscription *subscription;
    TRY(lock_and_find(handle, &subscription));
    pthread_mutex_unlock(&lock);
    return MPI_SUCCESS;
}

int subscription_set_callback(MPI_T_event_registration handle, MPI_T_cb_safety safety,
                              MPI_T_event_cb_function *function, void *user_data)
{
    struct subscription *subscription;
    TRY(lock_and_find(handle, &subscription));
    int error = subscription_check_safety(safety);
    if (!error)
        subscription->callbacks[level_of(safety)] = (struct callback){function, user_data};
    pthread_mutex_unlock(&lock);
    return error;
}

int subscription_set_dropped_handler(MPI_T_event_registration handle,
                                     MPI_T_event_dropped_cb_function *function)
{
    struct subscription *subscription;
    TRY(lock_and_find(handle, &subscription));
    subscription->on_dropped = function;
    pthread_mutex_unlock(&lock);
    return MPI_SUCCESS;
}

static void stop_delivery(struct subscription *subscription)
{
    subscription->freed = true;
    count_subscriptions(subscription->kind, -1);
}

int subscription_free(MPI_T_event_registration handle, MPI_T_event_free_cb_function *on_freed,
                      void *user_data)
{
    struct subscription *subscription;
    TRY(lock_and_find(handle, &subscription));
    subscription->on_freed = on_freed;
    subscription->on_freed_data = user_data;
    stop_delivery(subscription);
    report_dropped(subscription, MPI_T_CB_REQUIRE_NONE);
    let_go(subscription, MPI_T_CB_REQUIRE_NONE);
    pthread_mutex_unlock(&lock);
    return MPI_SUCCESS;
}

void subscriptions_free_all(void)
{
    pthread_mutex_lock(&lock);
    for (struct list *link = subscriptions.next, *next; link != &subscriptions; link = next) {
        struct subscription *subscription = (struct subscription *)link;
        next = link->next;
        if (!subscription->freed) {
            stop_delivery(subscription);
            let_go(subscription, MPI_T_CB_REQUIRE_NONE);
        }
    }
    pthread_mutex_unlock(&lock);
}

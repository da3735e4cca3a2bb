#include "runtime/tool_counters.h"

#include "base/fork.h"
#include "base/list.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdlib.h>

/* A handle is the address of the link, which comes first. */
struct counter_session {
    struct list link, gauges;
};

struct gauge {
    struct list link;
    enum p2p_statistic statistic;
    bool running;
    uint64_t bias; /* the value, less the statistic while it runs */
};

FORK_SAFE_MUTEX(lock);
static struct list sessions = LIST_EMPTY_AT(sessions);

static void *find(struct list *list, const void *handle)
{
    for (struct list *link = list->next; link != list; link = link->next)
        if (link == handle)
            return link;
    return NULL;
}

static void do_each(struct counter_session *session, gauge_action *action)
{
    for (struct list *link = session->gauges.next, *next; link != &session->gauges; link = next) {
        next = link->next;
        action((struct gauge *)link, NULL);
    }
}

static void destroy(struct counter_session *session)
{
    do_each(session, gauge_free);
    list_remove(&session->link);
    free(session);
}

MPI_T_pvar_session counter_session_create(void)
{
    struct counter_session *session = memory_new(sizeof *session);
    list_init(&session->gauges);
    pthread_mutex_lock(&lock);
    list_append(&sessions, &session->link);
    pthread_mutex_unlock(&lock);
    return (MPI_T_pvar_session)session;
}

int counter_session_free(MPI_T_pvar_session handle)
{
    pthread_mutex_lock(&lock);
    struct counter_session *session = find(&sessions, handle);
    int error = session ? MPI_SUCCESS : MPI_T_ERR_INVALID_SESSION;
    if (session)
        destroy(session);
    pthread_mutex_unlock(&lock);
    return error;
}

void counter_sessions_free_all(void)
{
    pthread_mutex_lock(&lock);
    while (!list_is_empty(&sessions))
        destroy((struct counter_session *)sessions.next);
    pthread_mutex_unlock(&lock);
}

int gauge_create(MPI_T_pvar_session handle, enum p2p_statistic statistic,
                 MPI_T_pvar_handle *created)
{
    pthread_mutex_lock(&lock);
    struct counter_session *session = find(&sessions, handle);
    if (session) {
        struct gauge *gauge = memory_new(sizeof *gauge);
        *gauge = (struct gauge){.statistic = statistic, .running = statistic_is_level(statistic)};
        list_append(&session->gauges, &gauge->link);
        *created = (MPI_T_pvar_handle)gauge;
    }
    pthread_mutex_unlock(&lock);
    return session ? MPI_SUCCESS : MPI_T_ERR_INVALID_SESSION;
}

int gauge_do(MPI_T_pvar_session session_handle, MPI_T_pvar_handle handle, gauge_action *action,
             unsigned long long *value)
{
    pthread_mutex_lock(&lock);
    struct counter_session *session = find(&sessions, session_handle);
    struct gauge *gauge = session ? find(&session->gauges, handle) : NULL;
    int error = session ? MPI_T_ERR_INVALID_HANDLE : MPI_T_ERR_INVALID_SESSION;
    if (gauge)
        error = action(gauge, value);
    pthread_mutex_unlock(&lock);
    return error;
}

int gauge_do_all(MPI_T_pvar_session handle, gauge_action *action)
{
    pthread_mutex_lock(&lock);
    struct counter_session *session = find(&sessions, handle);
    if (session)
        do_each(session, action);
    pthread_mutex_unlock(&lock);
    return session ? MPI_SUCCESS : MPI_T_ERR_INVALID_SESSION;
}

static uint64_t moving_part(const struct gauge *gauge)
{
    return gauge->running ? p2p_statistic(gauge->statistic) : 0;
}

static int set_running(struct gauge *gauge, bool running)
{
    if (statistic_is_level(gauge->statistic))
        return MPI_T_ERR_PVAR_NO_STARTSTOP;
    if (running != gauge->running)
        gauge->bias += running ? -p2p_statistic(gauge->statistic) : p2p_statistic(gauge->statistic);
    gauge->running = running;
    return MPI_SUCCESS;
}

/* Gives the old value in place of the new, with nothing lost in between. */
static int exchange(struct gauge *gauge, unsigned long long *value)
{
    if (statistic_is_level(gauge->statistic))
        return MPI_T_ERR_PVAR_NO_WRITE;
    uint64_t moving = moving_part(gauge), old = gauge->bias + moving;
    gauge->bias = *value - moving;
    *value = old;
    return MPI_SUCCESS;
}

int gauge_free(struct gauge *gauge, unsigned long long *value)
{
    (void)value;
    list_remove(&gauge->link);
    free(gauge);
    return MPI_SUCCESS;
}

int gauge_start(struct gauge *gauge, unsigned long long *value)
{
    (void)value;
    return set_running(gauge, true);
}

int gauge_stop(struct gauge *gauge, unsigned long long *value)
{
    (void)value;
    return set_running(gauge, false);
}

int gauge_reset(struct gauge *gauge, unsigned long long *value)
{
    (void)value;
    return exchange(gauge, &(unsigned long long){0});
}

int gauge_read(struct gauge *gauge, unsigned long long *value)
{
    *value = gauge->bias + moving_part(gauge);
    return MPI_SUCCESS;
}

int gauge_write(struct gauge *gauge, unsigned long long *value)
{
    return exchange(gauge, &(unsigned long long){*value});
}

int gauge_read_and_reset(struct gauge *gauge, unsigned long long *value)
{
    unsigned long long swapped = 0;
    TRY(exchange(gauge, &swapped));
    *value = swapped;
    return MPI_SUCCESS;
}

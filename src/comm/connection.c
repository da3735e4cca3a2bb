#include "comm/connection.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/fork.h"
#include "base/memory.h"
#include "base/process_stat.h"
#include "base/thread.h"
#include "comm/create.h"
#include "comm/setup.h"
#include "object/abort.h"
#include "object/attribute.h"
#include "p2p/buffered.h"
#include "p2p/request.h"
#include "shm/mapping.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { LOOKS_PER_SECOND = 10 };

/* Stays in the list until the job has been disconnected and has ended. */
struct connection {
    struct job *job;
    int64_t memberships; /* of that job's processes, in communicators that were not disconnected */
    int64_t partings;    /* those of them in communicators that all members are disconnecting */
    bool has_ended;
    struct connection *next;
};

FORK_SAFE_MUTEX(lock);
static struct connection *connections;

static pthread_t watcher;
static pthread_cond_t watcher_must_stop;
static bool is_watching;

/* A job lasts as long as its launcher, or as its only rank. */
static int pid_of(const struct job *job)
{
    const struct job_header *header = job->header;
    return header->launcher_pid ? header->launcher_pid
                                : atomic_load_explicit(&header->ranks[0].pid, memory_order_relaxed);
}

/* For a job that has ended: the rank that aborted, or else one that did not finalise, or -1. */
static int failed_rank(const struct job *job)
{
    int failed = -1;
    for (int rank = job->header->size - 1; rank >= 0; rank--) {
        uint32_t state =
            atomic_load_explicit(&job->header->ranks[rank].state, memory_order_acquire);
        if (state == RANK_ABORTED)
            return rank;
        if (state == RANK_RUNNING)
            failed = rank;
    }
    return failed;
}

static void follow_if_failed(const struct job *job)
{
    int rank = failed_rank(job);
    if (rank < 0)
        return;
    warn("the connected job of process %d has failed, so this one ends too; to outlive a job, call "
         "MPI_Comm_disconnect on every communicator that is shared with it",
         pid_of(job));
    int code = job->header->ranks[rank].abort_code;
    job_abort(code ? code : MPI_ERR_PROC_ABORTED);
}

/* A program may spawn more jobs in turn than it can have files open. An ended job's file is needed
 * only to map segments, which late messages may still lie in. */
static void close_file_of(struct job *job)
{
    for (uint64_t segment = 0, count = job_segment_count(job); segment < count; segment++)
        if (!job_try_map(job, segment))
            return;
    if (job->fd >= 0)
        close(job->fd);
    job->fd = -1;
}

static void look_at_connections(void)
{
    for (struct connection **link = &connections; *link;) {
        struct connection *connection = *link;
        if (!connection->has_ended && process_has_ended(pid_of(connection->job), 0)) {
            if (connection->memberships > connection->partings)
                follow_if_failed(connection->job);
            close_file_of(connection->job);
            connection->has_ended = true;
        }
        if (connection->has_ended && connection->memberships == 0) {
            job_retire(connection->job);
            *link = connection->next;
            free(connection);
        } else {
            link = &connection->next;
        }
    }
}

static void *watch(void *unused)
{
    pthread_mutex_lock(&lock);
    while (is_watching) {
        look_at_connections();
        int64_t next = clock_now() + SECOND / LOOKS_PER_SECOND;
        struct timespec deadline = {next / SECOND, next % SECOND};
        pthread_cond_timedwait(&watcher_must_stop, &lock, &deadline);
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

static void stop_watching(void)
{
    pthread_mutex_lock(&lock);
    is_watching = false;
    pthread_cond_signal(&watcher_must_stop);
    pthread_mutex_unlock(&lock);
    pthread_join(watcher, NULL);
    pthread_cond_destroy(&watcher_must_stop);
}

static void start_watching(void)
{
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&watcher_must_stop, &monotonic);
    int error = thread_start(&watcher, "hearth-watch", watch, NULL);
    is_watching = !error;
    if (error)
        warn("%s; the failure of a connected job will go unnoticed", error_detail(error));
    else
        cleanup_add(stop_watching);
}

/* The link that points to the job's connection, or the last one, which is NULL. */
static struct connection **find_connection(const struct job *job)
{
    struct connection **link = &connections;
    while (*link && (*link)->job != job)
        link = &(*link)->next;
    return link;
}

static void count_group(const struct group *group, int memberships, int partings)
{
    for (int rank = 0; rank < group->size; rank++) {
        struct job *job = group->members[rank]->job;
        if (job == own_job)
            continue;
        struct connection **link = find_connection(job);
        if (!*link)
            *link = memory_copy(&(struct connection){.job = job}, sizeof **link);
        (*link)->memberships += memberships;
        (*link)->partings += partings;
    }
}

/* Adds to the counts of each member's job. */
static void count_comm(const struct comm *comm, int memberships, int partings)
{
    pthread_mutex_lock(&lock);
    count_group(comm->group, memberships, partings);
    if (comm_is_inter(comm))
        count_group(comm->remote, memberships, partings);
    if (connections && !is_watching)
        start_watching();
    pthread_mutex_unlock(&lock);
}

void connections_add(const struct comm *comm)
{
    count_comm(comm, 1, 0);
}

bool connections_saw_end_of(const struct job *job)
{
    pthread_mutex_lock(&lock);
    const struct connection *connection = *find_connection(job);
    bool has_ended = connection && connection->has_ended;
    pthread_mutex_unlock(&lock);
    return has_ended;
}

int connections_status_of_launcher(int pid)
{
    enum { STATUS_KILLED = 128 + SIGKILL };
    pthread_mutex_lock(&lock);
    const struct connection *connection = connections;
    while (connection && !(connection->memberships && connection->job->header->launcher_pid == pid))
        connection = connection->next;
    int status = 0;
    if (connection)
        status =
            atomic_load_explicit(&connection->job->header->exit_status, memory_order_relaxed) - 1;
    pthread_mutex_unlock(&lock);
    return status < 0 ? STATUS_KILLED : status;
}

static struct group *all_members(const struct comm *comm)
{
    if (!comm_is_inter(comm))
        return group_retain(comm->group);
    return group_goes_first(comm->group, comm->remote) ? group_union(comm->group, comm->remote)
                                                       : group_union(comm->remote, comm->group);
}

/* Programs often disconnect on one side and only finalise on the other, so this is no collective of
 * coll/. It borrows the context, under a tag that no agreement on it is using.
 *
 * A process may die as soon as it returns, so by then no other job may still count on it. Hence two
 * barriers: the first shows that all have called, and the second that all have taken note. */
static int part_from_all_members(const struct comm *comm)
{
    struct group *group = all_members(comm);
    struct party party = {comm_create(group, comm->context), NULL, group->size, group->rank,
                          INT_MAX};
    int error = party_barrier(&party);
    if (!error && group->spans_jobs) {
        count_comm(comm, 0, 1);
        error = party_barrier(&party);
        count_comm(comm, error ? 0 : -1, -1);
    }
    comm_release(party.comm);
    group_release(group);
    return error;
}

int connections_disconnect(struct comm *comm)
{
    TRY(attributes_delete_all(&comm->object, &comm->attributes));
    buffered_detach_all(comm);
    request_drain_orphans_of(&comm->object);
    TRY(part_from_all_members(comm));
    return comm_free(comm);
}

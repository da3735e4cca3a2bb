/* An ordered set of processes. Never changes once it is made. */
#ifndef HEARTH_OBJECT_GROUP_H
#define HEARTH_OBJECT_GROUP_H

#include "base/object.h"
#include "shm/job.h"
#include "wait/wait.h"

struct group {
    struct object object;
    int size;
    int rank;         /* the caller's, or MPI_UNDEFINED */
    bool spans_jobs;  /* some member is not in the caller's job */
    atomic_int comms; /* that have it; together they hold one reference */
    struct peer **members;
    struct session *session; /* that it derives from; NULL in the world model */
};

extern struct group group_empty HIDDEN;

/* Takes over `members`, which came from malloc. With no members the result is group_empty. */
struct group *group_create(struct peer **members, int size);
/* The same, for a group that derives from `origin` and so belongs to its session. */
struct group *group_derive(const struct group *origin, struct peer **members, int size);
/* The members at these ranks of `group`, in this order. */
struct group *group_select(const struct group *group, int count, const int *ranks);
/* All ranks of a job. */
struct group *group_of_job(struct job *job);
struct group *group_of_one(struct peer *member);
/* For a group that was just made. Returns it. */
struct group *group_join_session(struct group *group, struct session *session);
void group_release(struct group *group);

static inline struct group *group_retain(struct group *group)
{
    object_retain(&group->object);
    return group;
}

/* Like retain and release, for a communicator. */
struct group *group_attach(struct group *group);
void group_detach(struct group *group);
/* False if only communicators hold it, so that a handle to it must be stale. */
bool group_may_be_released(struct group *group);

/* False if peer_wake would do nothing for any member. Only the own job's sleepers are counted. */
static inline bool group_may_have_sleepers(const struct group *group)
{
    return group->spans_jobs || job_has_sleepers();
}

/* peer_wake for every member; one load if none of them sleeps. */
void group_wake(const struct group *group);

/* ranks_in_to[i] is the rank in `to` of from's member ranks[i], or MPI_UNDEFINED. With NULL for
 * `ranks`, translates members 0 to count - 1. MPI_PROC_NULL stays as it is. Linear in the sizes. */
void group_translate(const struct group *from, int count, const int *ranks, const struct group *to,
                     int *ranks_in_to);

/* How many members of `group` are also in `other`. */
int group_count_shared(const struct group *group, const struct group *other);

/* MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL. */
int group_compare(const struct group *first, const struct group *second);

/* Members keep their order, and those of `first` come first. */
struct group *group_union(const struct group *first, const struct group *second);
struct group *group_intersection(const struct group *first, const struct group *second);
struct group *group_difference(const struct group *first, const struct group *second);

#endif

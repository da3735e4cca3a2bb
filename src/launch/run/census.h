/* The job's processes at one moment, and how to name some of them to the user. */
#ifndef HEARTH_LAUNCH_RUN_CENSUS_H
#define HEARTH_LAUNCH_RUN_CENSUS_H

#include "base/process_stat.h"
#include "launch/run/run.h"

struct census_member {
    pid_t pid;
    struct process_stat stat;
    struct census_member *parent; /* NULL for a child of the caller */
    int rank;       /* whose process or program it is or descends from; else NO_RANK */
    bool is_rank;   /* it is that process or program itself */
    bool is_chosen; /* the caller's mark, false at first */
};

/* Parents come before their children. Processes that have exited are left out. */
struct census {
    struct census_member *members;
    int count;
    struct census_member **by_pid;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `member` is the name of a new variable */
#define FOR_EACH_MEMBER(member, census)                                                            \
    for (struct census_member *member = (census)->members;                                         \
         member < (census)->members + (census)->count; member++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct census census_take(const struct launch_run *run);
void census_free(struct census *census);

struct census_member *census_find(const struct census *census, pid_t pid);
/* The process that has called MPI_Init as this rank, or NULL. */
struct census_member *census_program(const struct census *census, const struct launch_run *run,
                                     int rank);

/* Reads the member's state again. False if it has exited. */
bool member_refresh(struct census_member *member);
bool member_is_named(const struct census_member *member, const char *name);

/* Such as "ranks 0-2,5, sort (pids 71, 74) and xz (pid 80)". NULL if no member is chosen. The
 * caller frees it. */
char *census_name_chosen(const struct census *census);

#endif

/* What the keeper knows, and how signals, exits and the crews' news change that. */
#ifndef HEARTH_LAUNCH_RUN_ATTEND_H
#define HEARTH_LAUNCH_RUN_ATTEND_H

#include "launch/run/verdict.h"

struct keeper {
    struct run *run;
    struct verdict verdict;
    sigset_t awaited;
    int exited_ranks, ended_ranks;
    bool has_children, has_started_all, has_left_group;
    bool is_guard_dead;
    bool is_quiet;         /* the reader has gone, which needs no comment */
    uint64_t owed;         /* warnings for the ranks: a bit for each signal */
    bool is_in_a_hurry;    /* the user, or the timeout, wants the job gone */
    int64_t timeout_at;    /* or INT64_MAX */
    int64_t paused_since;  /* or 0 */
    int64_t next_census;   /* not before this */
    int64_t waiting_since; /* for leftovers; 0 before that, and INT64_MAX once the user knows */

    /* The user's request to stop. */
    int stop_signal; /* or 0 */
    int64_t stopped_at;
    bool group_has_it;     /* the signal, and so the ranks do */
    bool may_checkpoint;   /* until the job fails, times out or is asked again */
    bool is_out_of_grace;  /* so that SIGKILL is next */
    int64_t patient_until; /* with a slow reader of a checkpoint's output; or 0 */
};

/* Waits for one event, or until the deadline, and brings the keeper up to date. */
void attend(struct keeper *keeper, int64_t deadline);
void attend_to_crews(struct keeper *keeper);
/* After leftovers_find_heirs: ends the ranks that have none. */
void attend_to_heirs(struct keeper *keeper);

/* From here on the job's processes get no more time. */
void keeper_lose_patience(struct keeper *keeper);

#endif

/* What the supervisor knows, and how signals, exits and the spawn threads' news change that. */
#ifndef HEARTH_LAUNCH_RUN_ATTEND_H
#define HEARTH_LAUNCH_RUN_ATTEND_H

#include "launch/run/exit_reason.h"

struct supervisor {
    struct launch_run *run;
    struct exit_reason reason;
    sigset_t awaited;
    int exited_ranks, ended_ranks;
    bool has_children, has_started_all, has_left_group;
    bool is_front_dead;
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

/* Waits for one event, or until the deadline, and brings the supervisor up to date. */
void attend(struct supervisor *supervisor, int64_t deadline);
void attend_to_spawn_threads(struct supervisor *supervisor);
/* After leftovers_find_heirs: ends the ranks that have none. */
void attend_to_heirs(struct supervisor *supervisor);

/* From here on the job's processes get no more time. */
void supervisor_lose_patience(struct supervisor *supervisor);

#endif

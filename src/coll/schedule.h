/* The engine of the algorithms that use messages.
 *
 * A *schedule* is a list of actions, planned when a run's turn comes and then begun in order.
 * Transfers go on together until the next schedule_wait, or the end. */
#ifndef HEARTH_COLL_SCHEDULE_H
#define HEARTH_COLL_SCHEDULE_H

#include "p2p/p2p.h"

struct coll_run;

/* Zero at the start. */
struct schedule {
    struct action *actions;
    int count, room;
    int begun, ended;
    int64_t received; /* bytes, by the latest receive that has ended */
    struct scratch *scratch;
    bool lacks_memory;
    bool may_be_kept; /* by the sequence, unless it holds scratch memory */
};

/* `comm` is the run's, or its own side of an intercommunicator. */
void schedule_send(struct coll_run *run, struct comm *comm, int rank, struct payload data);
void schedule_receive(struct coll_run *run, struct comm *comm, int rank, struct payload data);
/* Sends only as much of `data` as the latest receive brought. */
void schedule_relay(struct coll_run *run, struct comm *comm, int rank, struct payload data);
void schedule_wait(struct coll_run *run);
void schedule_copy(struct coll_run *run, struct payload to, struct payload from);
/* inout = left op inout, on the whole of the run's reduction. */
void schedule_combine(struct coll_run *run, const void *left, void *inout);
/* Evaluates the rank tree over a leaf for each rank. The list must last as long as the schedule. */
void schedule_fold(struct coll_run *run, struct payload result, const char **leaves);

/* Memory that lasts as long as the schedule. If there is none, nothing of the schedule is carried
 * out, so a planner need not check. */
char *schedule_scratch(struct coll_run *run, int64_t bytes);

/* Begins what has been planned so far. The planner may go on, but takes no more scratch memory. */
void schedule_begin(struct coll_run *run);

/* For a receive that has begun, and that no message will match. Actions are numbered from 0. */
void schedule_cancel(struct coll_run *run, int action);

/* The `algorithm` of every schedule. It leaves a finished one empty. */
bool schedule_advance(struct coll_run *run);

#endif

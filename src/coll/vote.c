#include "coll/vote.h"

#include "base/clock.h"
#include "base/memory.h"
#include "coll/select.h"

#include <stdlib.h>

/* Tests count as unbroken if none is further from the one before than a step takes, and they go on
 * for about a hundredth of the call's own time. */
enum { LONGEST_BREAK = 20 * MICROSECOND, BYTES_PER_WATCHED_NANOSECOND = 256 };

struct vote {
    struct collective allreduce;
    int wants_messages;
    int earlier_error; /* a reduction that has failed combines nothing */
    int64_t watched_until, tested_at;
};

const struct collective *vote_begin(struct coll_run *run)
{
    struct vote *vote = run->vote = memory_new(sizeof *vote);
    struct collective *call = &vote->allreduce;
    collective_init(call, COLL_ALLREDUCE, run->comm);
    call->bytes = sizeof vote->wants_messages;
    call->send.first = call->receive.first = payload_of_bytes(&vote->wants_messages, call->bytes);
    call->in_place = true;
    call->op = op_predefined(MPI_MAX);
    call->type = datatype_predefined(MPI_INT);
    call->count = 1;
    vote->earlier_error = run->error;
    run->error = MPI_SUCCESS;
    vote->tested_at = clock_now();
    vote->watched_until = vote->tested_at + run->asked->bytes / BYTES_PER_WATCHED_NANOSECOND;
    return call;
}

/* Any other wait may end, and the program compute, long before this call does. */
static bool outlasts_the_call(const struct wait *wait)
{
    return wait->kind == WAIT_BACKGROUND || (wait->request && request_is_collective(wait->request));
}

/* Returns false if it is too early to tell. */
static bool decide(struct vote *vote)
{
    const struct wait *wait = progress_task_wait();
    if (wait) {
        vote->wants_messages = !outlasts_the_call(wait);
        return true;
    }
    int64_t now = clock_now();
    vote->wants_messages = now - vote->tested_at > LONGEST_BREAK;
    vote->tested_at = now;
    return vote->wants_messages || now > vote->watched_until;
}

bool vote_cast(struct coll_run *run)
{
    run->moved = true; /* or a test might give the core away, and look like a break */
    if (!run->is_task || !decide(run->vote))
        return false;
    run->advance = select_algorithm(run);
    return run->advance(run);
}

void vote_end(struct coll_run *run)
{
    run->verdict = run->vote->wants_messages ? VERDICT_MESSAGES : VERDICT_SLOTS;
    run->error = run->vote->earlier_error;
    free(run->vote);
}

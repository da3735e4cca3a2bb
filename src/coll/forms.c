/* The blocking, nonblocking and persistent forms, which differ only in who advances the run. */
#include "base/error.h"
#include "base/fork.h"
#include "base/memory.h"
#include "base/settings.h"
#include "coll/select.h"
#include "coll/vote.h"
#include "p2p/progress.h"

#include <pthread.h>
#include <stdlib.h>

/* The news that a run waits for is often a single cache-line transfer away, and then a few spins
 * at that line are quicker than a pass of the progress loop, or than setting up a request and a
 * task. On oversubscribed cores it is often one turn of the other ranks away. A spin then gives the
 * core up, without touching the progress loop's pages, each of which costs a TLB miss after a
 * switch. */
enum { BLOCKING_SPIN_NANOSECONDS = 1600, STARTING_SPIN_NANOSECONDS = 200 };
enum { SPINS_IF_OVERSUBSCRIBED = 1 };

/* A profile learns of idle time only from the progress loop. */
static int spins_if_blocking(void)
{
    if (likely(!wait_is_oversubscribed))
        return relaxes_in(BLOCKING_SPIN_NANOSECONDS);
    bool is_profiled = atomic_load_explicit(&own_header->profile_until, memory_order_relaxed);
    return is_profiled ? 0 : SPINS_IF_OVERSUBSCRIBED;
}

static int spins_at_start(void)
{
    return wait_is_oversubscribed ? 0 : relaxes_in(STARTING_SPIN_NANOSECONDS);
}

/* Nonblocking runs that were started before their turn. They share one task, so that a pass of the
 * progress loop costs the same however many there are. */
struct backlog {
    struct task task; /* in the progress loop while there is a `first` */
    pthread_mutex_t lock;
    struct pending *first, *last;
};

/* What collectives keep for a communicator. */
struct comm_collectives {
    struct comm_extension extension;
    /* The standard wants one order for both, but programs cross them, and other MPIs allow it. */
    struct sequence blocking, nonblocking;
    struct backlog backlog;
    /* Persistent requests start in any order, so each has a tag for life. The numbers are used a
     * half at a time, and a half is entered only if none of its earlier requests is left. */
    uint32_t next_persistent;
    atomic_int live_in_half[2];
};

static enum task_result advance_backlog(struct task *task);

static void destroy_collectives(struct comm_extension *extension)
{
    struct comm_collectives *state = CONTAINER_OF(extension, struct comm_collectives, extension);
    sequence_destroy(&state->blocking);
    sequence_destroy(&state->nonblocking);
    pthread_mutex_destroy(&state->backlog.lock);
    free(state);
}

NOINLINE static void create_collectives(struct comm *comm)
{
    struct comm_collectives *state = memory_new(sizeof *state);
    *state = (struct comm_collectives){.extension.destroy = destroy_collectives,
                                       .backlog.task.advance = advance_backlog,
                                       .next_persistent = FIRST_TICKET};
    sequence_init(&state->blocking);
    sequence_init(&state->nonblocking);
    pthread_mutex_init(&state->backlog.lock, NULL);
    comm->extensions[COMM_COLLECTIVES] = &state->extension;
}

static struct comm_collectives *collectives_of(struct comm *comm)
{
    if (unlikely(!comm->extensions[COMM_COLLECTIVES]))
        create_collectives(comm);
    return CONTAINER_OF(comm->extensions[COMM_COLLECTIVES], struct comm_collectives, extension);
}

HOT static void discard_if_owner(const struct collective *call)
{
    if (unlikely(blocks_are_owned(&call->send) || blocks_are_owned(&call->receive) ||
                 call->kind == COLL_REDUCE_SCATTER))
        collective_discard(call);
}

/* The first run_advance, with a fast path for a run that has only one stage, on slots, and is like
 * the one before. */
ALWAYS_INLINE bool start_run(struct coll_run *run, const struct collective *call)
{
    if (unlikely(!run_has_turn(run) || settings.coll_sync_before | settings.coll_sync_after))
        return run_advance(run);
    struct slots *slots = run->sequence->slots;
    bool reduces = collective_reduces(call);
    if (unlikely(!slots || (reduces && !reduction_begin_contiguous(&run->reduction, call))))
        return run_advance(run);
    run->advance = select_as_before(slots, call, reduces ? run->reduction.element : 0);
    if (unlikely(!run->advance))
        return run_advance(run);
    run->stages = STAGE_CALL;
    run->call = call;
    run->slots = slots;
    run->position = (struct position){0};
    if (!run->advance(run))
        return false;
    run_end_turn(run);
    return true;
}

/* Whichever thread sleeps, and for whatever reason, this run's news must wake it. */
static bool advance_in_background(struct coll_run *run)
{
    run->moved = false;
    if (unlikely(peer_is_armed(own_peer)))
        run_prepare_to_sleep(run);
    return run_advance(run);
}

/* Blocking. */

/* News on slots wakes a rank, and would wake all its threads. So one that sleeps leaves its run to
 * a task until that moves, and meanwhile parks: see p2p/parking.h. */
struct parked_run {
    struct task task;
    struct coll_run *run;
    struct request *request;
    bool has_ended;
};

static enum task_result advance_parked(struct task *task)
{
    struct parked_run *parked = CONTAINER_OF(task, struct parked_run, task);
    parked->has_ended = advance_in_background(parked->run);
    if (!parked->has_ended && !parked->run->moved)
        return TASK_IDLE;
    request_complete(parked->request);
    return TASK_FINISHED;
}

static void explain_parked(const struct request *request, struct wait *wait)
{
    wait->kind = WAIT_COLLECTIVE;
    wait->rank = ((const struct parked_run *)request->state)->run->awaited;
}

/* Returns true if the run has ended. */
static COLD bool park(struct coll_run *run)
{
    static const struct request_class class = {.explain = explain_parked};
    struct parked_run parked = {.task.advance = advance_parked,
                                .run = run,
                                .request = request_create(&class, &run->comm->object)};
    int spins = run->spins;
    run->spins = 0;
    run->is_task = true;
    parked.request->state = &parked;
    progress_add_task(&parked.task);
    request_await(parked.request, NULL);
    run->spins = spins;
    run->is_task = false;
    return parked.has_ended;
}

/* A program's own operator stays in the thread that called. */
static bool may_park(const struct coll_run *run)
{
    return progress_has_threads() && (!collective_reduces(run->asked) || run->asked->op->name);
}

HOT NOINLINE static void await_run(struct coll_run *run)
{
    struct wait wait = wait_for(WAIT_COLLECTIVE, run->comm, MPI_ANY_SOURCE, MPI_ANY_TAG);
    do {
        if (run->moved)
            wait.waiter = (struct waiter){0};
        run->moved = false;
        wait.rank = run->awaited;
        progress_wait(&wait);
        if (unlikely(wait.waiter.armed_word))
            run_prepare_to_sleep(run);
    } while (!(unlikely(wait.waiter.armed_word) && may_park(run) ? park(run) : run_advance(run)));
}

HOT int collective_run(const struct collective *call)
{
    struct coll_run run;
    run_init(&run, call, &collectives_of(call->comm)->blocking, spins_if_blocking());
    if (!start_run(&run, call))
        await_run(&run);
    discard_if_owner(call);
    return unlikely(run.error) ? run_explain(&run) : MPI_SUCCESS;
}

/* Nonblocking. */

struct pending {
    struct task task;
    struct request *request;
    struct collective call;
    struct coll_run run;
    struct pending *later; /* in the backlog */
};

/* Returns true if that has completed it. */
ALWAYS_INLINE bool start_pending(struct pending *pending)
{
    struct coll_run *run = &pending->run;
    run->verdict = VERDICT_OPEN;
    bool is_complete = unlikely(vote_comes_first(&pending->call)) ? run_advance(run)
                                                                  : start_run(run, &pending->call);
    run->spins = 0;
    run->is_task = true;
    return is_complete;
}

static void complete_pending(struct pending *pending)
{
    pending->request->outcome.error = pending->run.error;
    request_complete(pending->request);
}

static enum task_result advance_pending(struct task *task)
{
    struct pending *pending = CONTAINER_OF(task, struct pending, task);
    if (!advance_in_background(&pending->run))
        return pending->run.moved ? TASK_ADVANCED : TASK_IDLE;
    complete_pending(pending);
    return TASK_FINISHED;
}

static void launch_pending(struct pending *pending)
{
    pending->task = (struct task){.advance = advance_pending};
    progress_add_task(&pending->task);
}

static enum task_result advance_backlog(struct task *task)
{
    struct backlog *backlog = CONTAINER_OF(task, struct backlog, task);
    enum task_result result = TASK_IDLE;
    for (struct pending *pending = backlog->first, *later; pending; pending = later) {
        if (!advance_in_background(&pending->run))
            return pending->run.moved ? TASK_ADVANCED : result;
        pthread_mutex_lock(&backlog->lock);
        later = backlog->first = pending->later;
        pthread_mutex_unlock(&backlog->lock);
        complete_pending(pending); /* after the last one, the communicator may be gone */
        result = TASK_ADVANCED;
    }
    return TASK_FINISHED;
}

static void join_backlog(struct backlog *backlog, struct pending *pending)
{
    pending->later = NULL;
    pthread_mutex_lock(&backlog->lock);
    bool was_empty = !backlog->first;
    if (was_empty)
        backlog->first = pending;
    else
        backlog->last->later = pending;
    backlog->last = pending;
    pthread_mutex_unlock(&backlog->lock);
    if (was_empty)
        progress_add_task(&backlog->task);
}

static int report_pending(struct request *request)
{
    const struct pending *pending = request->state;
    return unlikely(request->outcome.error) ? run_explain(&pending->run) : MPI_SUCCESS;
}

static void explain_pending(const struct request *request, struct wait *wait)
{
    const struct pending *pending = request->state;
    wait->kind = WAIT_COLLECTIVE;
    wait->rank = pending->run.awaited;
}

/* A thread keeps one, since malloc and free would be a tenth of a short call. */
static struct pending *take_pending(void)
{
    struct thread *self = thread_self();
    struct pending *spare = self->spare_pending;
    self->spare_pending = NULL;
    return likely(spare) ? spare : memory_new(sizeof *spare);
}

static void give_back_pending(struct pending *pending)
{
    struct thread *self = thread_self();
    if (likely(!self->spare_pending))
        self->spare_pending = pending;
    else
        free(pending);
}

static int destroy_pending(struct request *request)
{
    struct pending *pending = request->state;
    collective_release(&pending->call);
    discard_if_owner(&pending->call);
    give_back_pending(pending);
    return MPI_SUCCESS;
}

static const struct request_class nonblocking = {
    .report = report_pending, .explain = explain_pending, .destroy = destroy_pending};

struct request *collective_start(const struct collective *call)
{
    struct pending *pending = take_pending();
    pending->call = *call;
    run_init(&pending->run, &pending->call, &collectives_of(call->comm)->nonblocking,
             spins_at_start());
    pending->run.tag |= TAG_NONBLOCKING;
    bool is_complete = start_pending(pending);
    if (is_complete && likely(!pending->run.error)) {
        discard_if_owner(call);
        give_back_pending(pending);
        return &request_already_complete;
    }
    /* The other ranks are already on their way, so this costs no latency. */
    collective_retain(call);
    struct request *request = pending->request = request_create(&nonblocking, &call->comm->object);
    request->state = pending;
    if (is_complete)
        complete_pending(pending);
    else if (likely(pending->run.advance))
        launch_pending(pending);
    else
        join_backlog(&collectives_of(call->comm)->backlog, pending);
    return request;
}

/* Persistent. */

struct persistent {
    struct pending pending; /* first, so that destroy_pending frees the whole */
    struct sequence sequence;
    int number;
};

enum { HALF_OF_NUMBERS = TAG_NUMBERS / 2 };

static int start_persistent(struct request *request)
{
    struct persistent *persistent = request->state;
    struct pending *pending = &persistent->pending;
    run_init(&pending->run, &pending->call, &persistent->sequence, spins_at_start());
    pending->run.tag = TAG_PERSISTENT | persistent->number;
    if (start_pending(pending))
        complete_pending(pending);
    else
        launch_pending(pending);
    return MPI_SUCCESS;
}

static int destroy_persistent(struct request *request)
{
    struct persistent *persistent = request->state;
    struct comm_collectives *state = collectives_of(persistent->pending.call.comm);
    atomic_fetch_sub_explicit(&state->live_in_half[persistent->number / HALF_OF_NUMBERS], 1,
                              memory_order_relaxed);
    if (!fork_depth()) /* its slots are the rank's */
        sequence_destroy(&persistent->sequence);
    return destroy_pending(request);
}

static const struct request_class persistent_class = {.start = start_persistent,
                                                      .report = report_pending,
                                                      .explain = explain_pending,
                                                      .destroy = destroy_persistent};

bool request_is_collective(const struct request *request)
{
    return request->class->explain == explain_pending;
}

int collective_prepare(const struct collective *call, struct request **request)
{
    struct comm_collectives *state = collectives_of(call->comm);
    int number = (int)(state->next_persistent % TAG_NUMBERS);
    atomic_int *live = &state->live_in_half[number / HALF_OF_NUMBERS];
    if (number % HALF_OF_NUMBERS == 0 && atomic_load_explicit(live, memory_order_relaxed) > 0) {
        collective_discard(call);
        return fail(MPI_ERR_OTHER,
                    "a persistent collective on this communicator has outlived %d later ones; "
                    "free it, or make the short-lived ones on a duplicate",
                    HALF_OF_NUMBERS);
    }
    state->next_persistent++;
    atomic_fetch_add_explicit(live, 1, memory_order_relaxed);

    struct persistent *persistent = memory_new(sizeof *persistent);
    persistent->number = number;
    persistent->pending.call = *call;
    collective_retain(call);
    sequence_init(&persistent->sequence);
    *request = persistent->pending.request =
        request_create_persistent(&persistent_class, &call->comm->object, persistent);
    return MPI_SUCCESS;
}

static int start_empty(struct request *request)
{
    request_complete(request);
    return MPI_SUCCESS;
}

static int destroy_empty(struct request *request)
{
    comm_release(request->state);
    return MPI_SUCCESS;
}

struct request *collective_prepare_empty(const struct collective *call)
{
    static const struct request_class empty = {.start = start_empty, .destroy = destroy_empty};
    return request_create_persistent(&empty, &call->comm->object, comm_retain(call->comm));
}

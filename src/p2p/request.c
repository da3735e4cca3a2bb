#include "p2p/request.h"

#include "base/error.h"
#include "base/fork.h"
#include "p2p/finalize_drain.h"
#include "p2p/link.h"
#include "p2p/parking.h"

enum { FEW_ORPHANS = 16 };

FORK_SAFE_MUTEX(lock);
static struct request *orphans;
static size_t orphan_count, orphans_before_reaping = FEW_ORPHANS;

static const struct request_class complete_class = {0};
READ_MOSTLY struct request request_already_complete = {
    .state_now = REQUEST_COMPLETE,
    .class = &complete_class,
    .outcome = {.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG},
};

__attribute__((constructor)) static void register_complete_request(void)
{
    object_register(&request_already_complete.object, OBJECT_REQUEST);
}

static void push(struct request **stack, struct request *request)
{
    request->next = *stack;
    *stack = request;
}

static struct request *pop(struct request **stack)
{
    struct request *request = *stack;
    *stack = request->next;
    return request;
}

static void set_state(struct request *request, enum request_state state)
{
    atomic_store_explicit(&request->state_now, state, memory_order_relaxed);
}

struct request *request_create_persistent(const struct request_class *class,
                                          const struct object *owner, void *state)
{
    struct request *request = request_create(class, owner);
    request->state = state;
    set_state(request, REQUEST_INACTIVE);
    return request;
}

int request_start(struct request *request)
{
    if (!request->class->start)
        return fail(MPI_ERR_REQUEST,
                    "the request is not persistent; start only those that an _init call made");
    if (request_state(request) != REQUEST_INACTIVE)
        return fail(MPI_ERR_REQUEST,
                    "the request is already active; wait for it before starting it again");
    request->outcome = OUTCOME_EMPTY;
    set_state(request, REQUEST_ACTIVE);
    int error = request->class->start(request);
    if (error)
        set_state(request, REQUEST_INACTIVE);
    return error;
}

int request_cancel(struct request *request)
{
    enum request_state state = request_state(request);
    if (state == REQUEST_INACTIVE)
        return MPI_SUCCESS;
    if (!request->class->cancel && state == REQUEST_ACTIVE)
        return fail(MPI_ERR_REQUEST,
                    "this kind of request cannot be cancelled; wait for it instead");
    if (!request->class->cancel || (state == REQUEST_COMPLETE && request->class->is_operation))
        return MPI_SUCCESS;
    int error = request->class->cancel(request);
    peer_wake(own_peer);
    return error;
}

static void watch_request(struct wait *wait, struct thread *sleeper)
{
    request_set_sleeper((struct request *)wait->request, sleeper);
}

HOT void request_wait(struct request *request)
{
    if (request_state(request) != REQUEST_ACTIVE)
        return;
    struct wait wait = wait_for_request(request);
    wait.watch = watch_request;
    wait.ends_with_request = true;
    do
        progress_wait(&wait);
    while (request_state(request) == REQUEST_ACTIVE);
    parking_end(&wait);
}

int request_report(struct request *request, struct outcome *outcome)
{
    int error = request->class->report ? request->class->report(request) : MPI_SUCCESS;
    if (outcome)
        *outcome = request->outcome;
    return error ? error : request->outcome.error;
}

static int release(struct request *request)
{
    if (request == &request_already_complete)
        return MPI_SUCCESS;
    int error = request->class->destroy ? request->class->destroy(request) : MPI_SUCCESS;
    request_recycle(request);
    return error;
}

static int refuse_freed(void)
{
    return fail(MPI_ERR_REQUEST,
                "the request has already been freed; do not use a copy of its handle");
}

int request_finish(struct request **request, struct outcome *outcome)
{
    int error = request_report(*request, outcome);
    if (request_is_orphan(*request))
        return refuse_freed();
    if ((*request)->class->start) {
        set_state(*request, REQUEST_INACTIVE);
        return error;
    }
    int release_error = release(*request);
    *request = NULL;
    return error ? error : release_error;
}

HOT int request_await(struct request *request, struct outcome *outcome)
{
    request_wait(request);
    if (unlikely(!request_is_plain(request)))
        return request_finish(&request, outcome);
    if (outcome)
        *outcome = request->outcome;
    request_recycle(request);
    return MPI_SUCCESS;
}

static void set_references(struct request *request, int references)
{
    atomic_store_explicit(&request->object.references, references, memory_order_relaxed);
}

int request_reap_orphans(void)
{
    struct request *complete = NULL;
    pthread_mutex_lock(&lock);
    for (struct request **link = &orphans; *link;)
        if (request_is_complete(*link)) {
            push(&complete, pop(link));
            orphan_count--;
        } else {
            link = &(*link)->next;
        }
    orphans_before_reaping = 2 * orphan_count + FEW_ORPHANS;
    pthread_mutex_unlock(&lock);

    int first_error = MPI_SUCCESS;
    while (complete) {
        set_references(complete, 1);
        int error = release(pop(&complete));
        first_error = first_error ? first_error : error;
    }
    return first_error;
}

int request_free(struct request *request)
{
    if (request_is_orphan(request))
        return refuse_freed();
    if (request_state(request) != REQUEST_ACTIVE)
        return release(request);
    set_references(request, 0);
    pthread_mutex_lock(&lock);
    push(&orphans, request);
    bool are_many = ++orphan_count >= orphans_before_reaping;
    pthread_mutex_unlock(&lock);
    if (are_many && !fork_depth()) { /* a child's progress would take the rank's messages */
        progress_advance(0);
        request_reap_orphans();
    }
    return MPI_SUCCESS;
}

static bool is_depended_on(const struct request *request, bool unmatched_sends)
{
    const struct operation *operation = &request->operation;
    if (request_is_complete(request) || !request->class->is_operation ||
        operation->stage == OPERATION_POSTED)
        return false;
    const struct peer *other_end = operation->transfer.link->peer;
    if (operation->stage == OPERATION_AWAITS_CTS && !unmatched_sends && other_end->job == own_job)
        return false;
    return atomic_load_explicit(&other_end->record->state, memory_order_acquire) < RANK_FINALIZED;
}

/* Only the finalising thread is left, so the list holds still. */
void request_drain_orphans(bool unmatched_sends)
{
    if (orphans)
        while (progress_advance(0))
            continue;
    for (struct request *request = orphans; request; request = request->next) {
        struct wait wait = wait_for_request(request);
        while (is_depended_on(request, unmatched_sends))
            progress_wait(&wait);
    }
    /* A sender that has finalised may have left the rest of a message behind. */
    while (orphans && progress_advance(0))
        continue;
    request_reap_orphans();
}

/* They leave the list, so that no other thread reaps them while the caller looks at them. */
static struct request *take_orphans_of(const struct object *owner)
{
    struct request *taken = NULL;
    pthread_mutex_lock(&lock);
    for (struct request **link = &orphans; *link;)
        if ((*link)->owner == owner->index)
            push(&taken, pop(link));
        else
            link = &(*link)->next;
    pthread_mutex_unlock(&lock);
    return taken;
}

void request_drain_orphans_of(const struct object *owner)
{
    for (struct request *taken = take_orphans_of(owner); taken;) {
        struct wait wait = wait_for(WAIT_SEND, NULL, MPI_ANY_SOURCE, MPI_ANY_TAG);
        while (!finalize_drain_drop_if_futile(taken))
            progress_wait(&wait);
        pthread_mutex_lock(&lock);
        push(&orphans, pop(&taken));
        pthread_mutex_unlock(&lock);
    }
    request_reap_orphans();
}

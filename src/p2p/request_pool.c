/* Where requests come from. Each thread has its own spares, and passes batches of them to and from
 * a common stack. A spare keeps its index, until the trim thread finds the common ones idle. */
#include "base/fork.h"
#include "base/slab.h"
#include "p2p/request.h"
#include "shm/trim.h"

/* Fewer are made at a time than are passed on, since most programs need only a few. */
enum { NEW_REQUESTS = 15, BATCH = MOST_SPARE_REQUESTS / 2 };
enum { REQUEST_BYTES = 4 * CACHE_LINE };
static_assert(sizeof(struct request) <= REQUEST_BYTES, "a request fits in its block");

FORK_SAFE_MUTEX(lock);
static struct slab_pool pool = {.slab_bytes = 16 * KIB};
static struct slab_size one_size;
static struct request *batches; /* the first of each, whose `state` is that of the next batch */
static int64_t batch_count;
static int64_t unneeded; /* this many batches have stayed since the last trim */

/* The caller holds the lock. */
static struct request *pop_batch(void)
{
    struct request *batch = batches;
    batches = batch->state;
    unneeded -= unneeded == batch_count--;
    return batch;
}

static void destroy_batch(struct request *request)
{
    for (struct request *next; request; request = next) {
        next = request->next;
        object_unregister(&request->object);
        slab_give(&pool, request);
    }
}

static void trim_requests(struct trim_report *report, bool all)
{
    pthread_mutex_lock(&lock);
    for (int64_t left = all ? batch_count : unneeded; left > 0; left--)
        destroy_batch(pop_batch());
    slabs_trim(&pool, true);
    unneeded = batch_count;
    report->held_bytes += batch_count * BATCH * REQUEST_BYTES;
    pthread_mutex_unlock(&lock);
}

static COLD void create_spares(struct thread *thread)
{
    for (; thread->spare_request_count < NEW_REQUESTS; thread->spare_request_count++) {
        struct request *request = slab_take(&pool, &one_size, REQUEST_BYTES);
        *request = (struct request){.next = thread->spare_requests};
        object_register(&request->object, OBJECT_NONE);
        thread->spare_requests = request;
    }
}

void request_refill_spares(struct thread *thread)
{
    pthread_mutex_lock(&lock);
    if (batches) {
        thread->spare_requests = pop_batch();
        thread->spare_request_count = BATCH;
    } else {
        create_spares(thread);
    }
    pthread_mutex_unlock(&lock);
}

/* The latest, which are in the cache for the walk. */
void request_shed_spares(struct thread *thread)
{
    struct request *first = thread->spare_requests, *last = first;
    for (int i = 1; i < BATCH; i++)
        last = last->next;
    thread->spare_requests = last->next;
    thread->spare_request_count -= BATCH;
    last->next = NULL;
    pthread_mutex_lock(&lock);
    first->state = batches;
    batches = first;
    int64_t idle_bytes = ++batch_count * BATCH * REQUEST_BYTES;
    pthread_mutex_unlock(&lock);
    trim_add(trim_requests);
    trim_note_held(idle_bytes);
}

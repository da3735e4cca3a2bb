/* The attached memory only sets the limit. The copies live in the library's own memory, so a
 * buffer never fragments, and a message needs no room beyond its data. */
#include "p2p/buffered.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "object/session.h"
#include "p2p/engine.h"
#include "p2p/finalize_drain.h"

#include <inttypes.h>
#include <stdlib.h>

struct copy {
    struct copy *next;
    struct payload data;
    struct request *send;
    uint64_t number;
};

struct bsend_buffer {
    struct comm_extension extension;
    void *memory;
    int64_t capacity, used;
    int64_t used_after_search; /* for sent copies behind an unsent one */
    uint64_t copies_made;
    struct copy *oldest, **end;
    int flushes; /* under way */
};

struct comm_extension *buffered_process_holder;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Frees the copies that have been sent: all of them, or those before the first that has not. */
static void reclaim(struct bsend_buffer *buffer, bool all)
{
    struct copy **link = &buffer->oldest;
    for (struct copy *copy; (copy = *link);) {
        if (request_is_complete(copy->send)) {
            *link = copy->next;
            buffer->used -= copy->data.bytes;
            request_free(copy->send);
            free(copy->data.base);
            free(copy);
        } else if (all) {
            link = &copy->next;
        } else {
            return;
        }
    }
    buffer->end = link;
}

static bool is_idle(struct bsend_buffer *buffer)
{
    pthread_mutex_lock(&lock);
    if (buffer->oldest)
        finalize_drain_drop_if_futile(buffer->oldest->send);
    reclaim(buffer, false);
    bool idle = !buffer->oldest && !buffer->flushes;
    pthread_mutex_unlock(&lock);
    return idle;
}

static void destroy(struct comm_extension *extension)
{
    struct wait wait = wait_for(WAIT_SEND, NULL, MPI_ANY_SOURCE, MPI_ANY_TAG);
    while (!is_idle((struct bsend_buffer *)extension))
        progress_wait(&wait);
    free(extension);
}

int buffered_attach(struct comm_extension **holder, void *memory, int64_t bytes)
{
    if (*holder)
        return fail(MPI_ERR_BUFFER, "a buffer is already attached; detach it first");
    if (!memory && bytes > 0)
        return fail(MPI_ERR_BUFFER,
                    "buffer is a null pointer; pass memory or MPI_BUFFER_AUTOMATIC");
    struct bsend_buffer *buffer = memory_zeroed(1, sizeof *buffer);
    buffer->extension.destroy = destroy;
    buffer->memory = memory;
    buffer->capacity = memory == MPI_BUFFER_AUTOMATIC ? INT64_MAX : bytes;
    buffer->end = &buffer->oldest;
    *holder = &buffer->extension;
    return MPI_SUCCESS;
}

int buffered_detach(struct comm_extension **holder, void **memory, int64_t *bytes)
{
    struct bsend_buffer *buffer = (struct bsend_buffer *)*holder;
    *memory = buffer ? buffer->memory : NULL;
    *bytes = buffer && buffer->memory != MPI_BUFFER_AUTOMATIC ? buffer->capacity : 0;
    *holder = NULL;
    if (buffer)
        destroy(&buffer->extension);
    return MPI_SUCCESS;
}

void buffered_detach_all(struct comm *comm)
{
    void *memory;
    int64_t bytes;
    buffered_detach(&comm->extensions[COMM_SEND_BUFFER], &memory, &bytes);
}

static struct bsend_buffer *buffer_for(const struct comm *comm)
{
    struct comm_extension *extension = comm->extensions[COMM_SEND_BUFFER];
    if (!extension && comm->session)
        extension = comm->session->send_buffer;
    return (struct bsend_buffer *)(extension ? extension : buffered_process_holder);
}

static bool reserve(struct bsend_buffer *buffer, int64_t bytes)
{
    pthread_mutex_lock(&lock);
    bool looks_at_all =
        bytes > buffer->capacity - buffer->used || buffer->used > 2 * buffer->used_after_search;
    reclaim(buffer, looks_at_all);
    if (looks_at_all || buffer->used < buffer->used_after_search)
        buffer->used_after_search = buffer->used;
    bool fits = bytes <= buffer->capacity - buffer->used;
    buffer->used += fits ? bytes : 0;
    pthread_mutex_unlock(&lock);
    return fits;
}

static int send_copy(struct bsend_buffer *buffer, const struct payload *payload,
                     const struct route *route)
{
    struct payload data;
    bool is_sent = send_if_eager(payload, route);
    int error = is_sent ? MPI_SUCCESS : payload_duplicate(payload, &data);
    struct request *send = is_sent || error ? NULL : p2p_start_send(&data, route, SEND_STANDARD);
    pthread_mutex_lock(&lock);
    if (!send) {
        buffer->used -= payload->bytes;
    } else {
        struct copy copy = {NULL, data, send, buffer->copies_made++};
        *buffer->end = memory_copy(&copy, sizeof copy);
        buffer->end = &(*buffer->end)->next;
    }
    pthread_mutex_unlock(&lock);
    return error;
}

int buffered_send(const struct payload *payload, const struct route *route)
{
    if (route->rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    struct bsend_buffer *buffer = buffer_for(route->comm);
    if (!buffer)
        return fail(MPI_ERR_BUFFER, "no buffer is attached; call MPI_Buffer_attach first");
    /* Earlier messages may have been received without this process having heard of it yet. */
    progress_advance(context_lane(route->comm->context));
    while (!reserve(buffer, payload->bytes))
        if (!progress_advance(context_lane(route->comm->context)))
            return fail(MPI_ERR_BUFFER,
                        "the message has %" PRId64 " bytes, which do not fit in what is free of "
                        "the attached %" PRId64 "%s; attach more, or MPI_BUFFER_AUTOMATIC",
                        payload->bytes, buffer->capacity,
                        settings.check ? " (under --check each stays until it is received)" : "");
    return send_copy(buffer, payload, route);
}

struct bsend_flush {
    struct task task;
    struct request *request;
    struct bsend_buffer *buffer;
    uint64_t copies;
};

static enum task_result advance_flush(struct task *task)
{
    struct bsend_flush *flush = CONTAINER_OF(task, struct bsend_flush, task);
    struct bsend_buffer *buffer = flush->buffer;
    pthread_mutex_lock(&lock);
    reclaim(buffer, false);
    bool done = !buffer->oldest || buffer->oldest->number >= flush->copies;
    buffer->flushes -= done;
    pthread_mutex_unlock(&lock);
    if (!done)
        return TASK_IDLE;
    request_complete(flush->request);
    free(flush);
    return TASK_FINISHED;
}

static void explain_flush(const struct request *request, struct wait *wait)
{
    (void)request;
    wait->kind = WAIT_SEND;
}

struct request *buffered_start_flush(struct comm_extension **holder, const struct object *owner)
{
    static const struct request_class class = {.explain = explain_flush};
    struct bsend_buffer *buffer = (struct bsend_buffer *)*holder;
    if (!buffer)
        return &request_already_complete;
    struct request *request = request_create(&class, owner);
    struct bsend_flush *flush = memory_new(sizeof *flush);
    pthread_mutex_lock(&lock);
    *flush = (struct bsend_flush){{.advance = advance_flush}, request, buffer, buffer->copies_made};
    buffer->flushes++;
    pthread_mutex_unlock(&lock);
    progress_add_task(&flush->task);
    return request;
}

#include "runtime/profile_trace.h"

#include "base/clock.h"
#include "base/fork.h"
#include "shm/heap.h"

enum { UNSHOWN_CHANNELS = 1024, LONGEST_GAP_BETWEEN_POLLS = 5 * MICROSECOND };

static tally events_taken;
static atomic_int track_count;
/* By a hash of the channel. Another channel drives one out. */
static struct trace_event unshown[UNSHOWN_CHANNELS];

static COLD struct trace_chunk *add_chunk(struct thread *self)
{
    int64_t most = own_job->header->trace_events;
    if (tally_read(&events_taken) >= most || fork_depth())
        return NULL;
    int64_t taken =
        atomic_fetch_add_explicit(&events_taken, TRACE_CHUNK_EVENTS, memory_order_relaxed);
    int32_t capacity = (int32_t)min64(TRACE_CHUNK_EVENTS, most - taken);
    if (capacity <= 0)
        return NULL;
    shared_address address = heap_allocate(
        own_job, HEAP_RECORDS, sizeof(struct trace_chunk) + capacity * sizeof(struct trace_event),
        heap_node_between(own_peer, own_peer));
    if (!address) {
        tally_set(&events_taken, most); /* a gap would pair the wrong messages */
        return NULL;
    }
    struct trace_chunk *chunk = job_at(own_job, address);
    chunk->record.self = address;
    chunk->track = self->trace_chunk
                       ? self->trace_chunk->track
                       : atomic_fetch_add_explicit(&track_count, 1, memory_order_relaxed);
    chunk->capacity = capacity;
    atomic_store_explicit(&chunk->count, 0, memory_order_relaxed);
    store_publish(PROFILE_CHUNKS, &chunk->record);
    return self->trace_chunk = chunk;
}

static inline int32_t count_in(const struct trace_chunk *chunk)
{
    return atomic_load_explicit(&chunk->count, memory_order_relaxed);
}

static inline void append(const struct trace_event *event)
{
    struct thread *self = thread_self();
    struct trace_chunk *chunk = self->trace_chunk;
    if (unlikely(!chunk || count_in(chunk) == chunk->capacity) && !(chunk = add_chunk(self))) {
        tally_add(&profile_own()->dropped_events, 1);
        return;
    }
    int32_t count = count_in(chunk);
    chunk->events[count] = *event;
    atomic_store_explicit(&chunk->count, count + 1, memory_order_release);
}

/* A loop of tests would fill the trace in a moment. */
static bool extends_last_poll(const struct visit *visit)
{
    struct trace_chunk *chunk = thread_self()->trace_chunk;
    struct trace_event *last =
        chunk && count_in(chunk) ? &chunk->events[count_in(chunk) - 1] : NULL;
    if (!last || last->kind != TRACE_CALL || last->call.row != visit->row->record.self ||
        visit->began - last->call.ended > LONGEST_GAP_BETWEEN_POLLS || last->count == UINT32_MAX)
        return false;
    last->count++;
    last->call.ended = visit->ended;
    return true;
}

void trace_call(const struct visit *visit)
{
    if (!visit->site->is_poll || !extends_last_poll(visit))
        append(
            &(struct trace_event){.kind = TRACE_CALL,
                                  .count = 1,
                                  .began = visit->began,
                                  .bytes = visit->bytes,
                                  .call = {visit->ended, visit->waited, visit->row->record.self}});
}

static void flush(struct trace_event *counted)
{
    if (counted->count)
        append(counted);
    counted->count = 0;
}

static void count_unshown(const struct trace_event *event)
{
    struct trace_message of = event->message;
    uint64_t hash =
        hash_add_word(hash_add_word(hash_add_word(0, of.context + event->kind), of.peer), of.tag);
    store_lock();
    struct trace_event *counted = &unshown[hash % UNSHOWN_CHANNELS];
    if (counted->kind != event->kind || counted->message.context != of.context ||
        counted->message.peer != of.peer || counted->message.tag != of.tag ||
        counted->count == UINT32_MAX)
        flush(counted);
    if (counted->count)
        counted->count++;
    else
        *counted = *event;
    store_unlock();
}

void trace_message(struct trace_event event)
{
    event.count = 1;
    /* This thread may have room left, but after another's gap the wrong ends would be paired. */
    tally *dropped = &profile_own()->dropped_events;
    if (unlikely(tally_read(dropped)))
        tally_add(dropped, event.message.shown_at != 0);
    else if (likely(event.message.shown_at))
        append(&event);
    else
        count_unshown(&event);
}

void trace_flush_unshown(void)
{
    for (int i = 0; i < UNSHOWN_CHANNELS; i++)
        flush(&unshown[i]);
}

/* Looking for a message among the unexpected ones, and receiving one that a probe has matched. */
#include "p2p/engine.h"
#include "p2p/parking.h"
#include "p2p/unexpected.h"

struct probing {
    const struct route *route;
    struct outcome *outcome;
    bool take;
    struct unexpected_message *found;
};

static void probe(void *argument)
{
    struct probing *probing = argument;
    const struct unexpected_message *found = probing->found = unexpected_find(
        lane_of(probing->route->comm), route_pattern(probing->route), probing->take);
    if (found)
        *probing->outcome = (struct outcome){.source = found->unexpected.entry.key.source,
                                             .tag = found->unexpected.entry.key.tag,
                                             .bytes = message_bytes(found)};
}

static struct message message_from_nobody;

__attribute__((constructor)) static void register_message_from_nobody(void)
{
    object_register_predefined(&message_from_nobody.receive.object, OBJECT_MESSAGE,
                               MPI_MESSAGE_NO_PROC);
}

struct message *message_adopt(struct unexpected_message *found, const struct object *owner)
{
    struct request *receive = request_create(&receive_class, owner);
    receive->object.kind = OBJECT_MESSAGE;
    receive->state = found;
    return CONTAINER_OF(receive, struct message, receive);
}

static NOINLINE bool probe_queue(const struct route *route, struct outcome *outcome,
                                 struct message **message)
{
    if (route->rank == MPI_PROC_NULL) {
        *outcome = OUTCOME_PROC_NULL;
        if (message)
            *message = &message_from_nobody;
        return true;
    }
    struct probing probing = {route, outcome, message != NULL, NULL};
    lane_run(lane_of(route->comm), probe, &probing);
    if (message && probing.found)
        *message = message_adopt(probing.found, &route->comm->object);
    return probing.found != NULL;
}

ALWAYS_INLINE bool look(const struct route *route, struct outcome *outcome,
                        struct message **message)
{
    if (message)
        *message = NULL;
    /* Nothing arrives in a lane before its lock has first been taken, which opens it. */
    const struct lane *lane = lane_of(route->comm);
    bool is_empty = !counter_read(&lane->unexpected.depth) &&
                    atomic_load_explicit(&lanes_open, memory_order_relaxed) >> lane->number & 1;
    return (!is_empty || route->rank == MPI_PROC_NULL) && probe_queue(route, outcome, message);
}

bool p2p_probe(const struct route *route, struct outcome *outcome, struct message **message)
{
    /* A pass of the progress loop may leave messages in their rings; a few more reach those. */
    enum { MOST_PASSES = 4 };
    struct thread *self = thread_self();
    self->probed = route;
    bool is_found;
    for (int pass = 0; !(is_found = look(route, outcome, message)) && pass < MOST_PASSES; pass++)
        if (!progress_poll(context_lane(route->comm->context)))
            break;
    self->probed = NULL;
    return is_found;
}

/* A thread that is parked in a probe has an entry in a queue like that of the posted receives. */
struct probe_wait {
    struct wait wait;
    const struct route *route;
    struct thread *sleeper; /* NULL unless the entry is in the queue */
    struct thread *wanted_sleeper;
    struct posted_entry entry;
};

void probes_wake(struct lane *lane, struct match_key envelope)
{
    for (struct posted_entry *found; (found = match_find_posted(&lane->probes, envelope));) {
        struct probe_wait *probe = CONTAINER_OF(found, struct probe_wait, entry);
        match_remove(&lane->probes, &found->entry);
        thread_wake(probe->sleeper);
        probe->sleeper = NULL;
    }
}

static void update_entry(void *argument)
{
    struct probe_wait *probe = argument;
    struct lane *lane = lane_of(probe->route->comm);
    if (probe->sleeper)
        match_remove(&lane->probes, &probe->entry.entry);
    probe->sleeper = probe->wanted_sleeper;
    if (probe->sleeper)
        match_post(&lane->probes, &probe->entry, route_pattern(probe->route));
}

static void watch_messages(struct wait *wait, struct thread *sleeper)
{
    struct probe_wait *probe = CONTAINER_OF(wait, struct probe_wait, wait);
    probe->wanted_sleeper = sleeper;
    lane_run(lane_of(probe->route->comm), update_entry, probe);
}

void p2p_await_probe(const struct route *route, struct outcome *outcome, struct message **message)
{
    struct probe_wait probe;
    probe.wait = wait_for(WAIT_RECEIVE, route->comm, route->rank, route->tag);
    probe.wait.watch = watch_messages;
    probe.route = route;
    probe.sleeper = NULL;
    struct thread *self = thread_self();
    self->probed = route;
    while (!look(route, outcome, message))
        progress_wait(&probe.wait);
    self->probed = NULL;
    parking_end(&probe.wait);
}

static void receive_matched(void *argument)
{
    struct message *message = argument;
    struct operation *receive = &message->receive.operation;
    receive_unexpected(&lanes[receive->lane], receive, message_contents(message));
}

struct request *p2p_start_matched_receive(const struct payload *payload, struct message *message)
{
    if (message == &message_from_nobody) {
        struct request *request = request_create(&receive_class, NULL);
        request->outcome = OUTCOME_PROC_NULL;
        request_complete(request);
        return request;
    }
    struct match_key envelope = message_contents(message)->unexpected.entry.key;
    struct operation *receive = &message->receive.operation;
    message->receive.object.kind = OBJECT_REQUEST;
    receive->payload = payload_retain(payload);
    receive->lane = context_lane(envelope.context);
    receive->stage = OPERATION_MATCHED;
    receive->is_send = false;
    receive->rank = envelope.source;
    receive->tag = envelope.tag;
    lane_run(&lanes[receive->lane], receive_matched, message);
    return &message->receive;
}

/* Looking for a message among the unexpected ones, and receiving one that a probe has matched. */
#include "p2p/engine.h"
#include "p2p/parking.h"
#include "p2p/unexpected.h"

struct probing {
    const struct route *route;
    struct outcome *outcome;
    bool take;
    struct message *found;
};

static void probe(void *argument)
{
    struct probing *probing = argument;
    const struct message *found = probing->found = unexpected_find(
        lane_of(probing->route->comm), route_pattern(probing->route), probing->take);
    if (found)
        *probing->outcome = (struct outcome){.source = found->unexpected.entry.key.source,
                                             .tag = found->unexpected.entry.key.tag,
                                             .bytes = message_bytes(found)};
}

static struct message message_from_nobody;

__attribute__((constructor)) static void register_message_from_nobody(void)
{
    object_register_predefined(&message_from_nobody.object, OBJECT_MESSAGE, MPI_MESSAGE_NO_PROC);
}

bool p2p_probe(const struct route *route, struct outcome *outcome, struct message **message)
{
    struct probing probing = {route, outcome, message != NULL, &message_from_nobody};
    if (route->rank == MPI_PROC_NULL)
        *outcome = OUTCOME_PROC_NULL;
    else
        lane_run(lane_of(route->comm), probe, &probing);
    if (message && probing.found && probing.found != &message_from_nobody) {
        probing.found->object.errhandler = NULL;
        object_register(&probing.found->object, OBJECT_MESSAGE);
        probing.found->owner = route->comm->object.index;
    }
    if (message)
        *message = probing.found;
    return probing.found != NULL;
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
    while (!p2p_probe(route, outcome, message))
        progress_wait(&probe.wait);
    parking_end(&probe.wait);
}

uint32_t p2p_message_owner(const struct message *message)
{
    return message->owner;
}

struct matched_receiving {
    struct operation *operation;
    struct message *message;
};

static void receive_matched(void *argument)
{
    struct matched_receiving *receiving = argument;
    receive_unexpected(&lanes[receiving->operation->lane], receiving->operation,
                       receiving->message);
}

struct request *p2p_start_matched_receive(const struct payload *payload, struct message *message)
{
    struct request *request = request_create(&receive_class, NULL);
    if (message == &message_from_nobody) {
        request->outcome = OUTCOME_PROC_NULL;
        request_complete(request);
        return request;
    }
    struct match_key envelope = message->unexpected.entry.key;
    request->owner = message->owner;
    request->operation = (struct operation){.payload = payload_retain(payload),
                                            .lane = context_lane(envelope.context),
                                            .rank = envelope.source,
                                            .tag = envelope.tag};
    object_unregister(&message->object);
    lane_run(&lanes[request->operation.lane], receive_matched,
             &(struct matched_receiving){&request->operation, message});
    return request;
}

#include "check/messages.h"

#include "base/error.h"
#include "base/settings.h"
#include "check/finding.h"
#include "datatype/recipe.h"
#include "object/comm_title.h"
#include "observe/hooks.h"
#include "p2p/cursor.h"
#include "p2p/engine.h"
#include "p2p/finalize_drain.h"
#include "p2p/operation.h"
#include "p2p/rendezvous.h"
#include "p2p/unexpected.h"
#include "queues/work_queue.h"
#include "shm/heap.h"
#include "wait/hand_off.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local struct {
    const struct label *next;
    int count;
} unused_labels __attribute__((tls_model("initial-exec")));

void messages_use_labels(const struct label *labels, int count)
{
    unused_labels.next = labels;
    unused_labels.count = count;
}

static void attach_label(struct cursor *cursor, struct match_key envelope)
{
    if (!cursor->label)
        cursor->label = heap_require(
            heap_allocate_zeroed(own_job, HEAP_RECORDS, sizeof(struct label), NODE_ANY));
    struct label *label = job_at(own_job, cursor->label);
    if (context_traffic(envelope.context) == TRAFFIC_USER && unused_labels.count > 0) {
        *label = *unused_labels.next++;
        unused_labels.count--;
    } else {
        label->site.call[0] = '\0';
    }
}

/* NULL if the message is the library's own, or comes from a job that does not check. */
static const struct label *label_on(const struct cursor *cursor, const struct peer *sender)
{
    const struct label *label = cursor->label ? job_at(sender->job, cursor->label) : NULL;
    return label && *label->site.call ? label : NULL;
}

/* The site lies in the recipe's numbers, of which any other duplicate has none. */
enum { SITE_NUMBERS = sizeof(struct site) / sizeof(int64_t) };

struct datatype *messages_make_stand_in(struct datatype *type, const struct site *site)
{
    struct recipe *recipe;
    struct datatype *stand_in;
    if (recipe_new(MPI_COMBINER_DUP, SITE_NUMBERS, 1, &recipe) != MPI_SUCCESS)
        return NULL;
    memcpy(recipe->numbers, site, sizeof *site);
    recipe->types[0] = type;
    if (datatype_create(recipe, &stand_in) != MPI_SUCCESS)
        return NULL;
    stand_in->is_contiguous = false;
    datatype_commit(stand_in);
    return stand_in;
}

static const struct site *site_in(const struct datatype *type)
{
    const struct recipe *recipe = type ? type->recipe : NULL;
    bool is_stand_in = recipe && recipe->combiner == MPI_COMBINER_DUP && recipe->number_count > 0;
    return is_stand_in ? (const struct site *)recipe->numbers : NULL;
}

static void report_mismatch(struct operation *receive, const struct peer *sender,
                            const struct label *label)
{
    const struct request *request = request_of(receive);
    const struct comm *comm = object_find(request->owner, OBJECT_COMM);
    struct digest room = digest_of(receive->payload.type, receive->payload.bytes);
    struct finding finding = {0};
    finding_add_actor(&finding, sender, request->outcome.source, &label->site, " sends %s",
                      digest_describe(&label->data).text);
    finding_add_actor(&finding, own_peer, comm ? comm->rank : -1, site_in(receive->payload.type),
                      " receives up to %s", digest_describe(&room).text);
    finding_post(&finding, RULE_MESSAGE_TYPE,
                 "Give both ends the same predefined types in the same order. MPI_BYTE matches "
                 "only MPI_BYTE; MPI_PACKED matches anything.",
                 "a message with tag %d on %s is received as other types than it was sent as",
                 request->outcome.tag, comm_title(comm).text);
}

/* A message that is too long is left to MPI_ERR_TRUNCATE, which the program may be handling. */
static void compare_signatures(struct operation *receive, const struct peer *sender,
                               const struct cursor *cursor)
{
    const struct label *label = label_on(cursor, sender);
    if (!label || !site_in(receive->payload.type) || label->data.bytes > receive->payload.bytes)
        return;
    struct digest filled = digest_of(receive->payload.type, label->data.bytes);
    if (!digests_match(&filled, &label->data))
        report_mismatch(receive, sender, label);
}

enum { HELD_BY_NOBODY, HELD_BY_SENDER, HELD_BY_RECEIVER };

/* Pairs with the release in hand_over. */
static bool try_to_hold(const struct label *label, int holder)
{
    return atomic_compare_exchange_strong_explicit(&((struct label *)label)->holder,
                                                   &(int){HELD_BY_NOBODY}, holder,
                                                   memory_order_acquire, memory_order_relaxed);
}

static void note_match(struct operation *receive, const struct peer *sender,
                       const struct cursor *cursor)
{
    const struct label *label = label_on(cursor, sender);
    while (label && !try_to_hold(label, HELD_BY_RECEIVER))
        sched_yield();
    compare_signatures(receive, sender, cursor);
}

const struct label *messages_label_if_bufferable(const struct request *request)
{
    if (!request || !request->class->is_operation || request_is_complete(request))
        return NULL;
    const struct operation *send = &request->operation;
    /* A receiver in another job may not be checking, and so not look at the label. */
    bool is_bufferable =
        send->is_send && send->is_over_budget && send->transfer.link->peer->job == own_job;
    return is_bufferable ? label_on(send->transfer.cursor, own_peer) : NULL;
}

struct handing_over {
    struct request *send, *heir;
};

static void hand_over(void *argument)
{
    struct handing_over *handing = argument;
    struct operation *send = &handing->send->operation;
    struct label *label = (struct label *)messages_label_if_bufferable(handing->send);
    if (!label || !try_to_hold(label, HELD_BY_SENDER)) {
        request_complete(handing->heir);
        return;
    }
    struct payload copy;
    if (payload_duplicate(&send->payload, &copy) != MPI_SUCCESS)
        die("%s", error_detail(MPI_ERR_NO_MEM));
    handing->heir->state = copy.base;
    rendezvous_hand_over(&lanes[send->lane], send, &handing->heir->operation, &copy);
    atomic_store_explicit(&label->holder, HELD_BY_NOBODY, memory_order_release);
}

static int free_copy(struct request *heir)
{
    free(heir->state);
    return MPI_SUCCESS;
}

void messages_buffer_send(struct request *request)
{
    static const struct request_class class = {.destroy = free_copy, .is_operation = true};
    struct handing_over handing = {request, request_create(&class, NULL)};
    handing.heir->state = NULL;
    lane_run(&lanes[request->operation.lane], hand_over, &handing);
    request_free(handing.heir);
}

void messages_start_checking(void)
{
    hooks.rendezvous_sending = attach_label;
    hooks.rendezvous_matched = note_match;
    settings.eager_budget = 0;
    settings.thread_model = THREAD_MODEL_DIRECT; /* labels belong to the sending thread */
}

bool messages_is_standard_send(const struct operation *send)
{
    const struct label *label = label_on(send->transfer.cursor, own_peer);
    return label && !strcasestr(label->site.call, "ssend");
}

/* NULL unless it is a message of the program's. */
static const struct label *label_of_message(const struct message *message)
{
    const struct peer *sender = message->link->peer;
    const struct label *label = label_on(job_at(sender->job, message->rts.cursor), sender);
    return label;
}

static void note_left(struct site_findings *left, const struct message *message)
{
    const struct peer *sender = message->link->peer;
    const struct label *label = label_of_message(message);
    struct match_key envelope = message->unexpected.entry.key;
    finding_add_actor(site_findings_count(left, &label->site), sender, envelope.source,
                      &label->site, " sent %s with tag %d on %s",
                      digest_describe(&label->data).text, envelope.tag,
                      context_title(envelope.context).text);
}

/* Takes them as MPI_Mprobe would. */
static void take_from_lane(void *argument)
{
    struct match_queue *unexpected = &((struct lane *)argument)->unexpected;
    for (struct list *at = unexpected->order.next; at != &unexpected->order;) {
        struct message *message = CONTAINER_OF(at, struct message, unexpected.entry.order);
        at = at->next;
        if (message->kind != PACKET_RTS || !label_of_message(message) ||
            !rendezvous_secure(message->link, &message->rts))
            continue;
        match_remove(unexpected, &message->unexpected.entry);
        object_register(&message->object, OBJECT_MESSAGE);
    }
}

static void discard_taken(struct site_findings *left)
{
    for (uintptr_t index = OBJECT_FIRST_INDEX; index < object_index_end(); index++) {
        struct message *message = object_find(index, OBJECT_MESSAGE);
        if (message && message->kind == PACKET_RTS && label_of_message(message)) {
            note_left(left, message);
            finalize_drain_discard(message);
        }
    }
}

void messages_check_none_is_left(void)
{
    struct site_findings left = {0};
    for (int lane = 0; lane < LANES; lane++) {
        while (progress_advance(lane))
            continue;
        if (atomic_load_explicit(&lanes_open, memory_order_acquire) >> lane & 1)
            lane_run(&lanes[lane], take_from_lane, &lanes[lane]);
    }
    discard_taken(&left);
    for (int i = 0; i < left.count; i++) {
        struct site_finding *at = &left.items[i];
        finding_post(&at->finding, RULE_MESSAGE_LEFT,
                     "Receive every message before MPI_Finalize, or do not send it.",
                     "rank %d reached MPI_Finalize without receiving %d message%s",
                     peer_rank_in_job(own_peer), at->count, at->count == 1 ? "" : "s");
    }
    free(left.items);
}

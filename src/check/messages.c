#include "check/messages.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/settings.h"
#include "check/bounds.h"
#include "check/finding.h"
#include "datatype/recipe.h"
#include "object/comm_title.h"
#include "observe/hooks.h"
#include "p2p/cursor.h"
#include "p2p/engine.h"
#include "p2p/finalize_drain.h"
#include "p2p/operation.h"
#include "p2p/partitioned.h"
#include "p2p/rendezvous.h"
#include "p2p/unexpected.h"
#include "queues/work_queue.h"
#include "shm/heap.h"
#include "wait/hand_off.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local const struct label *unused_label __attribute__((tls_model("initial-exec")));
static int64_t own_clock_offset;

/* The same in all ranks, whatever their time namespaces. */
static int64_t machine_time(void)
{
    return clock_now() - own_clock_offset;
}

void messages_use_label(const struct label *label)
{
    unused_label = label;
}

static void attach_label(struct cursor *cursor, struct match_key envelope)
{
    if (!cursor->label)
        cursor->label = heap_require(
            heap_allocate_zeroed(own_job, HEAP_RECORDS, sizeof(struct label), NODE_ANY));
    struct label *label = job_at(own_job, cursor->label);
    if (unused_label && context_traffic(envelope.context) ==
                            (unused_label->is_partitioned ? TRAFFIC_PARTITIONED : TRAFFIC_USER)) {
        *label = *unused_label;
        label->sent_at = label->is_ready_send ? machine_time() : 0;
        unused_label = NULL;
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

/* It lies in the numbers of a stand-in's recipe, of which any other duplicate has none. */
struct posting {
    const struct site *site;
    int64_t time;
};

enum { POSTING_NUMBERS = sizeof(struct posting) / sizeof(int64_t) };

static struct posting *posting_in(const struct datatype *type)
{
    struct recipe *recipe = type ? type->recipe : NULL;
    bool is_stand_in = recipe && recipe->combiner == MPI_COMBINER_DUP && recipe->number_count > 0;
    return is_stand_in ? (struct posting *)recipe->numbers : NULL;
}

struct datatype *messages_make_stand_in(struct datatype *type, const struct site *kept_site)
{
    struct recipe *recipe;
    struct datatype *stand_in;
    if (recipe_new(MPI_COMBINER_DUP, POSTING_NUMBERS, 1, &recipe) != MPI_SUCCESS)
        return NULL;
    *(struct posting *)recipe->numbers = (struct posting){kept_site, machine_time()};
    recipe->types[0] = type;
    if (datatype_create(recipe, &stand_in) != MPI_SUCCESS)
        return NULL;
    stand_in->is_contiguous = false;
    datatype_commit(stand_in);
    return stand_in;
}

void messages_note_posting(struct datatype *stand_in)
{
    posting_in(stand_in)->time = machine_time();
}

/* A labelled message, and a receive with a stand-in. */
struct match {
    const struct request *receive;
    const struct payload *room;
    const struct peer *sender;
    const struct label *label;
};

/* `fault` completes "a message ...". */
static void report(const struct match *match, enum rule rule, const char *fault, const char *remedy)
{
    const struct outcome *outcome = &match->receive->outcome;
    const struct comm *comm = object_find(match->receive->owner, OBJECT_COMM);
    const struct label *label = match->label;
    struct digest room = digest_of(match->room->type, match->room->bytes);
    struct finding finding = {0};
    finding_add_actor(&finding, match->sender, outcome->source, &label->site, " sends %s",
                      digest_describe(&label->data).text);
    finding_add_actor(&finding, own_peer, comm ? comm->rank : -1,
                      posting_in(match->room->type)->site, " receives %s%s",
                      label->is_partitioned ? "" : "up to ", digest_describe(&room).text);
    finding_post(&finding, rule, remedy, "a message with tag %d on %s %s", outcome->tag,
                 comm_title(comm).text, fault);
}

/* A message that is too long is left to MPI_ERR_TRUNCATE, which the program may be handling. */
static void compare_data(const struct match *match)
{
    const struct digest *sent = &match->label->data;
    if (sent->bytes > match->room->bytes)
        return;
    struct digest filled = digest_of(match->room->type, sent->bytes);
    if (!digests_match(&filled, sent))
        report(match, RULE_MESSAGE_TYPE, "is received as other types than it was sent as",
               "Give both ends the same predefined types in the same order. MPI_BYTE matches "
               "only MPI_BYTE; MPI_PACKED matches anything.");
    else if (match->label->is_partitioned && sent->bytes < match->room->bytes)
        report(match, RULE_PARTITIONED_SIZE, "is partitioned, and shorter than its receive",
               "Give both ends the same total. Their partitions may differ.");
}

/* The sender of a correct program has heard, after the posting, that the receive is there. */
static void check_match(struct operation *receive, const struct peer *sender,
                        const struct cursor *cursor)
{
    struct match match = {request_of(receive), &receive->payload, sender, label_on(cursor, sender)};
    if (match.label && match.label->is_partitioned)
        match.room = partitioned_payload_behind(receive);
    const struct posting *posting = posting_in(match.room->type);
    if (!match.label || !posting)
        return;
    if (match.label->is_ready_send && match.label->sent_at < posting->time)
        report(&match, RULE_READY_SEND, "was sent in ready mode before its receive was posted",
               "Let the sender hear that the receive is posted, or use a standard send.");
    compare_data(&match);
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
    check_match(receive, sender, cursor);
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
    own_clock_offset = clock_offset();
    settings.eager_budget = 0;
    settings.thread_model = THREAD_MODEL_DIRECT; /* labels belong to the sending thread */
}

static void check_room(struct operation *receive)
{
    struct payload filled = receive->payload;
    filled.bytes = request_of(receive)->outcome.bytes;
    bounds_check(&filled, true);
}

static void check_room_for_rendezvous(struct operation *receive, const struct peer *sender,
                                      const struct cursor *cursor)
{
    (void)sender, (void)cursor;
    check_room(receive);
}

void messages_start_checking_room(void)
{
    hooks.eager_matched = check_room;
    hooks.rendezvous_matched = check_room_for_rendezvous;
}

bool messages_is_standard_send(const struct operation *send)
{
    const struct label *label = label_on(send->transfer.cursor, own_peer);
    return label && !strcasestr(label->site.call, "ssend");
}

/* NULL unless it is a message of the program's. */
static const struct label *label_of_message(const struct unexpected_message *message)
{
    const struct peer *sender = message->link->peer;
    const struct label *label = label_on(job_at(sender->job, message->rts.cursor), sender);
    /* A partitioned request sends nothing until it is started. */
    return label && !label->is_partitioned ? label : NULL;
}

static void note_left(struct site_findings *left, const struct unexpected_message *message)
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
        struct unexpected_message *message =
            CONTAINER_OF(at, struct unexpected_message, unexpected.entry.order);
        at = at->next;
        if (message->kind != PACKET_RTS || !label_of_message(message) ||
            !rendezvous_secure(message->link, &message->rts))
            continue;
        match_remove(unexpected, &message->unexpected.entry);
        message_adopt(message, NULL);
    }
}

static void discard_taken(struct site_findings *left)
{
    for (uintptr_t index = OBJECT_FIRST_INDEX; index < object_index_end(); index++) {
        struct message *taken = object_find(index, OBJECT_MESSAGE);
        const struct unexpected_message *message = taken ? message_contents(taken) : NULL;
        if (message && message->kind == PACKET_RTS && label_of_message(message)) {
            note_left(left, message);
            finalize_drain_discard(taken);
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

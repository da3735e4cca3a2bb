#include "check/messages.h"

#include "base/settings.h"
#include "check/finding.h"
#include "datatype/recipe.h"
#include "object/comm_title.h"
#include "observe/hooks.h"
#include "p2p/cursor.h"
#include "p2p/engine.h"
#include "p2p/operation.h"
#include "p2p/rendezvous.h"
#include "p2p/unexpected.h"
#include "queues/work_queue.h"
#include "shm/heap.h"
#include "wait/hand_off.h"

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

void messages_start_checking(void)
{
    hooks.rendezvous_sending = attach_label;
    hooks.rendezvous_matched = compare_signatures;
    settings.eager_budget = 0;
    settings.thread_model = THREAD_MODEL_DIRECT; /* labels belong to the sending thread */
}

bool messages_is_standard_send(const struct operation *send)
{
    const struct label *label = label_on(send->transfer.cursor, own_peer);
    return label && !strcasestr(label->site.call, "ssend");
}

struct leftovers {
    struct lane *lane;
    struct site_findings findings;
};

static void note_left(struct leftovers *left, const struct message *message)
{
    const struct peer *sender = message->link->peer;
    const struct label *label = label_on(job_at(sender->job, message->rts.cursor), sender);
    if (!label)
        return;
    struct match_key envelope = message->unexpected.entry.key;
    finding_add_actor(site_findings_count(&left->findings, &label->site), sender, envelope.source,
                      &label->site, " sent %s with tag %d on %s",
                      digest_describe(&label->data).text, envelope.tag,
                      context_title(envelope.context).text);
}

static void search_lane(void *argument)
{
    struct leftovers *left = argument;
    struct list *order = &left->lane->unexpected.order;
    for (struct list *at = order->next; at != order; at = at->next) {
        struct message *message = CONTAINER_OF(at, struct message, unexpected.entry.order);
        if (message->kind == PACKET_RTS && !rendezvous_is_withdrawn(message->link, &message->rts))
            note_left(left, message);
    }
}

/* Those that MPI_Mprobe took out of their lane. */
static void search_matched(struct leftovers *left)
{
    for (uintptr_t index = OBJECT_FIRST_INDEX; index < object_index_end(); index++) {
        const struct message *message = object_find(index, OBJECT_MESSAGE);
        if (message && message->kind == PACKET_RTS)
            note_left(left, message);
    }
}

void messages_check_none_is_left(void)
{
    struct leftovers left = {0};
    for (int lane = 0; lane < LANES; lane++) {
        while (progress_advance(lane))
            continue;
        left.lane = &lanes[lane];
        if (atomic_load_explicit(&lanes_open, memory_order_acquire) >> lane & 1)
            lane_run(left.lane, search_lane, &left);
    }
    search_matched(&left);
    for (int i = 0; i < left.findings.count; i++) {
        struct site_finding *at = &left.findings.items[i];
        finding_post(&at->finding, RULE_MESSAGE_LEFT,
                     "Receive every message before MPI_Finalize, or do not send it.",
                     "rank %d reached MPI_Finalize without receiving %d message%s",
                     peer_rank_in_job(own_peer), at->count, at->count == 1 ? "" : "s");
    }
    free(left.findings.items);
}

#include "check/ledger.h"

#include "base/memory.h"
#include "check/finding.h"
#include "object/comm_title.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ledger_entry {
    struct request_class class;
    const struct request_class *original;
    struct request_notes notes;
    struct list ready_partitions; /* a scope */
};

/* A receive that was freed unfinished, if no later call can have told the program of its end. */
static _Atomic(const struct site *) unconfirmed_receive;

static int destroy(struct request *request);

/* NULL if the request is not in the ledger. */
static struct ledger_entry *entry_of(const struct request *request)
{
    return request && request->class->destroy == destroy
               ? CONTAINER_OF(request->class, struct ledger_entry, class)
               : NULL;
}

void request_notes_free(const struct request_notes *notes)
{
    buffers_destroy(notes->buffers);
    free(notes->label);
    if (notes->stand_in)
        datatype_release(notes->stand_in);
}

static int start(struct request *request)
{
    const struct ledger_entry *entry = entry_of(request);
    const struct request_notes *notes = &entry->notes;
    if (notes->buffers)
        buffers_check_bounds(notes->buffers);
    if (notes->stand_in)
        messages_note_posting(notes->stand_in);
    messages_use_label(notes->label);
    int error = entry->original->start(request);
    messages_use_label(NULL);
    if (!error && notes->buffers && !notes->partitions)
        buffers_hold(notes->buffers, NULL);
    return error;
}

static int report(struct request *request)
{
    struct ledger_entry *entry = entry_of(request);
    int error = entry->original->report ? entry->original->report(request) : MPI_SUCCESS;
    if (entry->notes.buffers)
        buffers_release(entry->notes.buffers, request->outcome.bytes);
    buffers_release_scope(&entry->ready_partitions, 0);
    return error;
}

static int destroy(struct request *request)
{
    struct ledger_entry *entry = entry_of(request);
    request->class = entry->original;
    buffers_abandon_scope(&entry->ready_partitions);
    request_notes_free(&entry->notes);
    free(entry);
    return request->class->destroy ? request->class->destroy(request) : MPI_SUCCESS;
}

void ledger_enter(struct request *request, const struct request_notes *notes)
{
    struct ledger_entry *entry = memory_new(sizeof *entry);
    *entry = (struct ledger_entry){*request->class, request->class, *notes,
                                   LIST_EMPTY_AT(entry->ready_partitions)};
    entry->class.start = entry->original->start ? start : NULL;
    entry->class.report = report;
    entry->class.destroy = destroy;
    entry->class.is_plain = entry->class.is_plain_persistent = false;
    request->class = &entry->class;
}

void ledger_abandon_buffers(const struct request *request)
{
    struct ledger_entry *entry = entry_of(request);
    if (!entry || !entry->notes.buffers)
        return;
    bool is_complete = request_state(request) != REQUEST_ACTIVE;
    if (!is_complete && request->class->is_operation && !request->operation.is_send)
        atomic_store_explicit(&unconfirmed_receive, entry->notes.site, memory_order_release);
    buffers_abandon(entry->notes.buffers, is_complete ? request->outcome.bytes : INT64_MAX);
    buffers_abandon_scope(&entry->ready_partitions);
}

bool ledger_hold_partition(const struct request *request, int partition)
{
    struct ledger_entry *entry = entry_of(request);
    if (!entry || partition < 0 || partition >= entry->notes.partitions || !entry->notes.buffers ||
        request_state(request) != REQUEST_ACTIVE)
        return false;
    struct payload part = entry->notes.buffers->list[0].payload;
    part.bytes /= entry->notes.partitions;
    int64_t stride = part.type ? part.bytes / part.type->size * part.type->extent : part.bytes;
    part.base = address_plus(part.base, partition * stride);
    struct buffers *buffers = buffers_create(entry->notes.site);
    buffers->belongs_to_scope = true;
    buffers_add(buffers, part, BUFFER_READ);
    buffers_check_bounds(buffers);
    buffers_hold(buffers, &entry->ready_partitions);
    return true;
}

void ledger_note_call(const char *call)
{
    if (atomic_load_explicit(&unconfirmed_receive, memory_order_relaxed) &&
        !strstr(call, "_free") && !strcasestr(call, "finalize"))
        atomic_store_explicit(&unconfirmed_receive, NULL, memory_order_relaxed);
}

static void check_receive_was_confirmed(const char *call)
{
    /* Pairs with the release in ledger_abandon_buffers. */
    const struct site *site =
        atomic_exchange_explicit(&unconfirmed_receive, NULL, memory_order_acquire);
    if (!site)
        return;
    struct finding finding = {0};
    finding_add_actor(&finding, own_peer, -1, site, " had not finished when its request was freed");
    finding_post(&finding, RULE_REQUEST_LEFT,
                 "Complete a receive with MPI_Wait or MPI_Test, or cancel it before you free it.",
                 "rank %d reached %s with no way to know that a receive has finished",
                 peer_rank_in_job(own_peer), call);
}

static void add_request(struct finding *finding, const struct request *request,
                        const struct site *site)
{
    const struct comm *comm = object_find(request->owner, OBJECT_COMM);
    const struct operation *operation = &request->operation;
    bool is_complete = request_is_complete(request);
    char peer[48] = "", tag[24] = "";
    /* An operation with MPI_PROC_NULL, which is complete at once, notes no rank. */
    if (request->class->is_operation && !is_complete && operation->rank >= 0)
        snprintf(peer, sizeof peer, " %s rank %d", operation->is_send ? "to" : "from",
                 operation->rank);
    if (request->class->is_operation && !is_complete && operation->tag >= 0)
        snprintf(tag, sizeof tag, " with tag %d", operation->tag);
    finding_add_actor(finding, own_peer, -1, site, "%s%s%s%s %s", peer, tag, comm ? " on " : "",
                      comm ? comm_title(comm).text : "",
                      is_complete ? "has finished, but was never waited for" : "has not finished");
}

void ledger_check_none_is_left(const char *call)
{
    struct site_findings left = {0};
    for (uintptr_t index = OBJECT_FIRST_INDEX; index < object_index_end(); index++) {
        const struct request *request = object_find(index, OBJECT_REQUEST);
        const struct ledger_entry *entry = entry_of(request);
        if (entry && !request_is_orphan(request) && request_state(request) != REQUEST_INACTIVE)
            add_request(site_findings_count(&left, entry->notes.site), request, entry->notes.site);
    }
    for (int i = 0; i < left.count; i++) {
        struct site_finding *at = &left.items[i];
        finding_post(&at->finding, RULE_REQUEST_LEFT,
                     "Complete every request with MPI_Wait or MPI_Test, also after MPI_Cancel.",
                     "rank %d reached %s with %d request%s left", peer_rank_in_job(own_peer), call,
                     at->count, at->count == 1 ? "" : "s");
    }
    free(left.items);
    check_receive_was_confirmed(call);
}

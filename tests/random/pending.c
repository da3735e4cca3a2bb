#include "pending.h"

#include <stdlib.h>

static _Thread_local struct pending **kept;
static _Thread_local size_t kept_count;

struct pending *pending_new(struct buffer *sent, struct buffer *received)
{
    struct pending *pending = allocate(1, sizeof *pending);
    *pending =
        (struct pending){MPI_REQUEST_NULL, READY, strand.label, .sent = sent, .received = received};
    return pending;
}

void pending_expect(struct pending *pending, struct message message)
{
    pending->has_message = true;
    pending->message = message;
    buffer_expect(pending->received, 0, message.key, amount_bytes(message.amount));
}

bool was_cancelled(const MPI_Status *status)
{
    int cancelled;
    MPI_Test_cancelled(status, &cancelled);
    return cancelled;
}

void expect_status(struct label label, const MPI_Status *status, struct message message,
                   MPI_Datatype type)
{
    int elements;
    MPI_Get_elements(status, type, &elements);
    expect_equal(label, "the source", status->MPI_SOURCE, message.source);
    expect_equal(label, "the tag", status->MPI_TAG, message.tag);
    expect_equal(label, "the number of elements", elements, (long long)message.amount.count);
    expect_equal(label, "the cancelled flag", was_cancelled(status), false);
}

static void check_status(struct pending *pending, const MPI_Status *status)
{
    strand.tally.operations++;
    if (pending->has_message && status != MPI_STATUS_IGNORE)
        expect_status(pending->label, status, pending->message, pending->received->layout.type);
    expect_equal(pending->label, "whether the completed request is null",
                 pending->request == MPI_REQUEST_NULL, !pending->is_persistent);
}

void pending_check(struct pending *pending, const MPI_Status *status)
{
    check_status(pending, status);
    buffer_check(pending->sent, pending->label);
    buffer_check(pending->received, pending->label);
}

void pending_retire(struct pending *pending, const MPI_Status *status)
{
    check_status(pending, status);
    if (pending->is_persistent)
        MPI_Request_free(&pending->request);
    buffer_retire(pending->received, pending->label);
    buffer_retire(pending->sent, pending->label);
    free(pending->arrays);
    free(pending);
}

void request_complete(MPI_Request *request, MPI_Status *status)
{
    size_t way = below(OWN, 6);
    for (int done = false; way == 0 && !done;)
        MPI_Request_get_status(*request, &done, MPI_STATUS_IGNORE);
    for (int done = false; way == 1 && !done;)
        MPI_Test(request, &done, status);
    if (way != 1)
        MPI_Wait(request, status);
}

void pending_wait(struct pending *pending)
{
    MPI_Status own, *status = one_in(OWN, 4) ? MPI_STATUS_IGNORE : &own;
    request_complete(&pending->request, status);
    pending_retire(pending, status);
}

void pending_keep(struct pending *pending, enum pending_state state)
{
    pending->state = state;
    if (!(kept = reallocarray(kept, kept_count + 1, sizeof *kept)))
        wrong(strand.label, "no memory for requests");
    kept[kept_count++] = pending;
}

/* Requests that are completed together. A finished one leaves NULL and a null request. */
struct batch {
    int count, left;
    struct pending **members;
    MPI_Request *requests;
    MPI_Status *statuses;
    int *indices;
};

static void add_member(struct batch *batch, struct pending *pending)
{
    batch->members[batch->count] = pending;
    batch->requests[batch->count++] = pending->request;
    batch->left += pending->state == READY;
}

/* Takes each ready operation with a chance of one in `rarity`. Decoys join but stay kept. */
static struct batch batch_take(size_t rarity, bool with_decoys)
{
    struct batch batch = {.members = allocate(kept_count, sizeof *batch.members),
                          .requests = allocate(kept_count, sizeof *batch.requests),
                          .statuses = allocate(kept_count, sizeof *batch.statuses),
                          .indices = allocate(kept_count, sizeof *batch.indices)};
    size_t staying = 0;
    for (size_t i = 0; i < kept_count; i++) {
        bool is_taken = kept[i]->state == READY && one_in(OWN, rarity);
        if (is_taken || (with_decoys && kept[i]->state == DECOY))
            add_member(&batch, kept[i]);
        if (!is_taken)
            kept[staying++] = kept[i];
    }
    kept_count = staying;
    return batch;
}

static void batch_retire(struct batch *batch, int index, const MPI_Status *status)
{
    struct pending *pending = index >= 0 && index < batch->count ? batch->members[index] : NULL;
    if (!pending || pending->state != READY)
        wrong(strand.label, "request %d of %d was reported complete, but cannot be", index,
              batch->count);
    pending->request = batch->requests[index];
    pending_retire(pending, status);
    batch->members[index] = NULL;
    batch->requests[index] = MPI_REQUEST_NULL;
    batch->left--;
}

static void complete_singly(struct batch *batch, bool backwards)
{
    for (int i = 0; i < batch->count; i++)
        pending_wait(batch->members[backwards ? batch->count - 1 - i : i]);
}

static void complete_all(struct batch *batch, bool by_testing)
{
    MPI_Status *statuses = one_in(OWN, 3) ? MPI_STATUSES_IGNORE : batch->statuses;
    for (int done = false; by_testing && !done;)
        MPI_Testall(batch->count, batch->requests, &done, statuses);
    if (!by_testing)
        MPI_Waitall(batch->count, batch->requests, statuses);
    for (int i = 0; i < batch->count; i++)
        batch_retire(batch, i, statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[i]);
}

static void complete_any(struct batch *batch, bool by_testing)
{
    while (batch->left) {
        int index, done = true;
        if (by_testing)
            MPI_Testany(batch->count, batch->requests, &index, &done, batch->statuses);
        else
            MPI_Waitany(batch->count, batch->requests, &index, batch->statuses);
        if (done)
            batch_retire(batch, index, batch->statuses);
    }
}

static void complete_some(struct batch *batch, bool by_testing)
{
    while (batch->left) {
        int done;
        (by_testing ? MPI_Testsome : MPI_Waitsome)(batch->count, batch->requests, &done,
                                                   batch->indices, batch->statuses);
        if (done < !by_testing)
            wrong(strand.label, "%d requests completed, of %d active ones", done, batch->left);
        for (int i = 0; i < done; i++)
            batch_retire(batch, batch->indices[i], &batch->statuses[i]);
    }
}

static void complete_ready(size_t rarity)
{
    static const struct way {
        void (*complete)(struct batch *, bool variant);
        bool allows_decoys;
    } ways[] = {{complete_singly, false},
                {complete_all, false},
                {complete_any, true},
                {complete_some, true}};
    struct way way = PICK(OWN, ways);
    struct batch batch = batch_take(rarity, way.allows_decoys);
    way.complete(&batch, one_in(OWN, 2));
    free(batch.members);
    free(batch.requests);
    free(batch.statuses);
    free(batch.indices);
}

static void cancel_decoys(void)
{
    size_t staying = 0;
    for (size_t i = 0; i < kept_count; i++) {
        struct pending *pending = kept[i];
        if (pending->state != DECOY) {
            kept[staying++] = pending;
            continue;
        }
        MPI_Status status;
        MPI_Cancel(&pending->request);
        request_complete(&pending->request, &status);
        expect_equal(pending->label, "the cancelled flag", was_cancelled(&status), true);
        pending_retire(pending, &status);
    }
    kept_count = staying;
}

void step_complete(void)
{
    if (one_in(OWN, 2))
        complete_ready(between(OWN, 1, 3));
    if (one_in(OWN, 10))
        cancel_decoys();
}

void pending_finish(void)
{
    complete_ready(1);
    cancel_decoys();
    MPI_Barrier(strand.aside); /* so abandoned sends have been received */
    for (size_t i = 0; i < kept_count; i++) {
        expect_equal(kept[i]->label, "the state of a leftover", kept[i]->state, ABANDONED);
        pending_retire(kept[i], MPI_STATUS_IGNORE);
    }
    free(kept);
    kept = NULL;
    kept_count = 0;
}

#include "check/collectives.h"

#include "base/memory.h"
#include "base/settings.h"
#include "check/suspicion.h"
#include "coll/coll.h"
#include "comm/create.h"
#include "p2p/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The check of one collective. The arrays have an entry for each of the communicator's peers. */
struct review {
    struct task task;
    struct comm *comm;
    struct statement own, *statements;
    struct rank_range sources, destinations;        /* to whom own.dealings apply */
    struct dealings *own_dealings, *their_dealings; /* NULL unless they differ by partner */
    struct request *gathering, *exchanging;         /* NULL once they have been compared */
};

static bool is_within_own_job(const struct group *group)
{
    for (int rank = 0; rank < group->size; rank++)
        if (group->members[rank]->job != own_job)
            return false;
    return true;
}

/* NULL if the communicator is not checked. */
static struct review *review_create(struct comm *comm, const struct site *site, int root)
{
    if (!is_within_own_job(comm->group) || !is_within_own_job(comm->remote))
        return NULL;
    struct review *review = memory_zeroed(1, sizeof *review);
    review->comm = comm_retain(comm);
    review->own.site = *site;
    review->own.root = root;
    review->statements = memory_zeroed(comm->peer_count, sizeof *review->statements);
    return review;
}

static void review_destroy(struct review *review)
{
    comm_release(review->comm);
    free(review->statements);
    free(review->own_dealings);
    free(review->their_dealings);
    free(review);
}

/* Describing the caller's part. */

static struct digest digest_of_block(const struct blocks *blocks, struct block_types types, int i)
{
    int64_t bytes = block_at(blocks, i).bytes;
    if (bytes == 0)
        return (struct digest){0};
    MPI_Datatype handle = types.list ? types.list[i] : types.one;
    return digest_of(object_find((uintptr_t)handle, OBJECT_DATATYPE), bytes);
}

static uint64_t hash_shares(const struct collective *call)
{
    uint64_t hash = 0;
    for (int rank = 0; call->share_starts && rank < call->comm->size; rank++)
        hash = (hash ^ call->share_starts[rank]) * UINT64_C(0x9e3779b97f4a7c15);
    return hash;
}

/* Programs' own operations lie at different addresses in each process, so all count as one. */
static void describe_reduction(struct review *review, const struct collective *call)
{
    struct statement *own = &review->own;
    if (!call->op) /* beside the root of an intercommunicator */
        return;
    snprintf(own->operation, sizeof own->operation, "%s",
             call->op->name ? call->op->name : "a user-defined operation");
    own->element = call->type->size;
    own->shares = comm_is_inter(call->comm) ? 0 : hash_shares(call);
    own->dealings.sends = own->dealings.expects = digest_of(call->type, call->bytes);
    review->destinations = collective_partners(call, call->kind == COLL_REDUCE, false);
    review->sources = collective_partners(call, false, call->kind == COLL_REDUCE);
}

static void describe_regular(struct review *review, const struct collective *call,
                             const struct collective_extras *extras)
{
    review->destinations = collective_destinations(call);
    review->sources = collective_sources(call);
    review->own.dealings = (struct dealings){digest_of_block(&call->send, extras->send, 0),
                                             digest_of_block(&call->receive, extras->receive, 0)};
}

static void describe_listed(struct dealings *with, const struct collective *call,
                            const struct collective_extras *extras)
{
    struct rank_range to = collective_destinations(call), from = collective_sources(call);
    for (int rank = to.first; rank < to.first + to.count; rank++)
        with[rank].sends = digest_of_block(&call->send, extras->send, rank);
    for (int rank = from.first; rank < from.first + from.count; rank++)
        with[rank].expects = digest_of_block(&call->receive, extras->receive, rank);
}

/* A rank may be a neighbour more than once. */
static void describe_neighbours(struct dealings *with, const struct collective *call,
                                const struct collective_extras *extras)
{
    for (int i = 0; i < call->destination_count; i++)
        if (call->destinations[i] != MPI_PROC_NULL) {
            struct digest block = digest_of_block(&call->send, extras->send, i);
            digest_add(&with[call->destinations[i]].sends, &block);
        }
    for (int i = 0; i < call->source_count; i++)
        if (call->sources[i] != MPI_PROC_NULL) {
            struct digest block = digest_of_block(&call->receive, extras->receive, i);
            digest_add(&with[call->sources[i]].expects, &block);
        }
}

static bool differs_by_partner(const struct collective *call)
{
    return call->kind == COLL_GATHERV || call->kind == COLL_SCATTERV ||
           call->kind == COLL_NEIGHBOURS || call->receive.list;
}

static void describe_move(struct review *review, const struct collective *call,
                          struct collective_extras extras)
{
    if (call->in_place && collective_is_one_to_all(call))
        extras.receive = extras.send;
    else if (call->in_place)
        extras.send = extras.receive;
    if (!differs_by_partner(call)) {
        describe_regular(review, call, &extras);
        return;
    }
    review->own_dealings = memory_zeroed(call->comm->peer_count, sizeof(struct dealings));
    review->their_dealings = memory_zeroed(call->comm->peer_count, sizeof(struct dealings));
    (call->kind == COLL_NEIGHBOURS ? describe_neighbours : describe_listed)(review->own_dealings,
                                                                            call, &extras);
}

/* Comparing it with the others'. Both of a pair do, so neither goes on into the collective. */

static struct pairing pairing_with(const struct review *review, int rank)
{
    return (struct pairing){review->comm, rank, &review->own, &review->statements[rank]};
}

static void compare_statements(const struct review *review)
{
    for (int rank = 0; rank < review->comm->peer_count; rank++) {
        struct pairing pairing = pairing_with(review, rank);
        pairing_check_call(&pairing);
    }
    const struct dealings *own = &review->own.dealings;
    for (int rank = 0; rank < review->comm->peer_count; rank++) {
        struct pairing pairing = pairing_with(review, rank);
        if (rank_range_includes(review->destinations, rank))
            pairing_check_sent(&pairing, &own->sends, &pairing.other->dealings.expects);
        if (rank_range_includes(review->sources, rank))
            pairing_check_expected(&pairing, &own->expects, &pairing.other->dealings.sends);
    }
}

static void compare_dealings(const struct review *review)
{
    for (int rank = 0; rank < review->comm->peer_count; rank++) {
        struct pairing pairing = pairing_with(review, rank);
        const struct dealings *own = &review->own_dealings[rank];
        pairing_check_sent(&pairing, &own->sends, &review->their_dealings[rank].expects);
        pairing_check_expected(&pairing, &own->expects, &review->their_dealings[rank].sends);
    }
}

/* Carrying the check out. */

static void start_exchange(struct review *review)
{
    struct payload row[] = {payload_of_bytes(review->own_dealings, sizeof(struct dealings)),
                            payload_of_bytes(review->their_dealings, sizeof(struct dealings))};
    struct collective call;
    collective_init(&call, COLL_ALLTOALL, review->comm);
    call.bytes = sizeof(struct dealings);
    call.send = (struct blocks){.first = row[0], .stride = call.bytes};
    call.receive = (struct blocks){.first = row[1], .stride = call.bytes};
    review->exchanging = collective_start(&call);
}

static void compare_if_complete(struct review *review, struct request **request,
                                void (*compare)(const struct review *))
{
    if (*request && request_is_complete(*request) && request_finish(request, NULL) == MPI_SUCCESS)
        compare(review);
}

static enum task_result advance_review(struct task *task)
{
    struct review *review = CONTAINER_OF(task, struct review, task);
    compare_if_complete(review, &review->gathering, compare_statements);
    if (!review->gathering)
        compare_if_complete(review, &review->exchanging, compare_dealings);
    if (review->gathering || review->exchanging)
        return TASK_IDLE;
    review_destroy(review);
    return TASK_FINISHED;
}

static void review_now(struct review *review)
{
    compare_if_complete(review, &review->gathering, compare_statements);
    if (review->own_dealings) {
        start_exchange(review);
        request_wait(review->exchanging);
        compare_if_complete(review, &review->exchanging, compare_dealings);
    }
    review_destroy(review);
}

static void review_in_background(struct review *review)
{
    compare_if_complete(review, &review->gathering, compare_statements);
    if (review->own_dealings)
        start_exchange(review);
    review->task.advance = advance_review;
    if (advance_review(&review->task) != TASK_FINISHED)
        progress_add_task(&review->task);
}

static void review_start(struct review *review, bool blocks)
{
    review->gathering =
        coll_start_allgather(review->comm, &review->own, review->statements, sizeof review->own);
    if (blocks && suspicion_await_members(review->gathering, &review->own.site))
        review_now(review);
    else
        review_in_background(review);
}

void collectives_check(const struct collective *call, const struct collective_extras *extras,
                       bool blocks)
{
    bool has_root = collective_is_one_to_all(call) || collective_is_all_to_one(call) ||
                    call->kind == COLL_REDUCE;
    struct review *review =
        review_create(call->comm, extras->site, has_root ? call->root : NO_ROOT);
    if (!review)
        return;
    if (collective_reduces(call))
        describe_reduction(review, call);
    else if (call->kind != COLL_BARRIER)
        describe_move(review, call, *extras);
    review_start(review, blocks);
}

void collectives_check_plain(struct comm *comm, const struct site *site, int root, bool blocks)
{
    struct review *review = review_create(comm, site, root);
    if (review)
        review_start(review, blocks);
}

void collectives_check_terms(struct comm *comm, const struct site *site, const char *terms,
                             bool blocks)
{
    struct review *review = review_create(comm, site, NO_ROOT);
    if (!review)
        return;
    snprintf(review->own.terms, sizeof review->own.terms, "%s", terms);
    review_start(review, blocks);
}

struct comm *collectives_make_comm(struct comm *comm)
{
    struct comm *duplicate;
    if (!settings.check || !is_within_own_job(comm->group) ||
        comm_duplicate_bare(comm, &duplicate) != MPI_SUCCESS)
        return NULL;
    memcpy(duplicate->name, comm->name, sizeof comm->name);
    return duplicate;
}

/* Listing the buffers. */

static void list_reduced(const struct collective *call, struct buffers *buffers)
{
    bool receives = call->receive.first.bytes > 0;
    buffers_add(buffers, call->send.first,
                call->in_place && receives ? BUFFER_WRITTEN : BUFFER_READ);
    if (!call->in_place)
        buffers_add(buffers, call->receive.first, BUFFER_WRITTEN);
}

/* `partners` has the rank for each block, or is NULL if the blocks go by rank. */
static void list_sent(const struct blocks *blocks, struct rank_range range, const int *partners,
                      struct buffers *buffers)
{
    for (int i = range.first; i < range.first + range.count; i++) {
        if (partners && partners[i] == MPI_PROC_NULL)
            continue;
        buffers_add(buffers, block_at(blocks, i), BUFFER_READ);
        if (!blocks->list && blocks->stride == 0)
            return;
    }
}

static void list_moved(const struct collective *call, struct buffers *buffers)
{
    bool swaps = call->kind == COLL_ALLTOALL || call->kind == COLL_ALLTOALLV;
    bool keeps_own = call->in_place && !swaps && !comm_is_inter(call->comm);
    struct rank_range from = collective_sources(call);
    if (!(call->in_place && swaps))
        list_sent(&call->send, collective_destinations(call), NULL, buffers);
    for (int rank = from.first; rank < from.first + from.count; rank++)
        if (!(keeps_own && rank == call->comm->rank))
            buffers_add(buffers, block_at(&call->receive, rank), BUFFER_WRITTEN);
}

static void list_neighbours(const struct collective *call, struct buffers *buffers)
{
    list_sent(&call->send, (struct rank_range){0, call->destination_count}, call->destinations,
              buffers);
    for (int i = 0; i < call->source_count; i++)
        if (call->sources[i] != MPI_PROC_NULL)
            buffers_add(buffers, block_at(&call->receive, i), BUFFER_WRITTEN);
}

void collectives_list_buffers(const struct collective *call, struct buffers *buffers)
{
    if (collective_reduces(call))
        list_reduced(call, buffers);
    else if (call->kind == COLL_NEIGHBOURS)
        list_neighbours(call, buffers);
    else if (call->kind != COLL_BARRIER)
        list_moved(call, buffers);
}

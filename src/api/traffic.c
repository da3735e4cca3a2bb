#include "api/traffic.h"

#include "api/call.h"
#include "api/completion.h"
#include "api/status.h"
#include "api/traffic_notes.h"
#include "base/memory.h"
#include "coll/collective.h"
#include "io/file.h"
#include "rma/win.h"
#include "runtime/profile_delay.h"
#include "runtime/profile_scope.h"
#include "runtime/profile_trace.h"

#include <stdlib.h>

enum { NO_TAG = -1 };

/* Scopes */

/* It has no `comm` if there is no such object. */
ALWAYS_INLINE struct scope_model model_of(uintptr_t index, enum object_kind kind)
{
    const void *object = object_find(index, kind);
    const struct comm *comm = object;
    const struct win *window = object;
    const struct file *file = object;
    switch (object ? kind : OBJECT_NONE) {
    case OBJECT_COMM:
        return (struct scope_model){SCOPE_COMMUNICATOR, comm, comm->name, NULL};
    case OBJECT_WIN:
        return (struct scope_model){SCOPE_WINDOW, window->comm, window->comm->name, NULL};
    case OBJECT_FILE:
        return (struct scope_model){SCOPE_FILE, file->comm, file->name, NULL};
    default:
        return (struct scope_model){0};
    }
}

static COLD const struct profile_scope *learn_scope(uintptr_t index, enum object_kind kind)
{
    struct object_note *note = note_of(index);
    struct scope_model model = model_of(index, kind);
    model.origin = note->origin;
    const struct profile_scope *scope = scope_require(&model);
    atomic_store_explicit(&note->scope, scope, memory_order_release);
    return scope;
}

static inline const struct profile_scope *scope_of(uintptr_t index, enum object_kind kind)
{
    const struct profile_scope *scope =
        atomic_load_explicit(&note_of(index)->scope, memory_order_acquire);
    return likely(scope) ? scope : learn_scope(index, kind);
}

void traffic_enter(struct visit *visit, const char *call, struct caller caller, uintptr_t index,
                   enum object_kind kind)
{
    const struct comm *comm = profile_is_detailed() ? model_of(index, kind).comm : NULL;
    profile_enter(visit, call, caller, comm ? scope_of(index, kind) : NULL);
    visit->awaited.context = comm ? comm->context : 0;
}

/* NULL unless the handle is a request of the program's own. */
static inline struct object_note *note_of_request(MPI_Request handle)
{
    const struct request *request = handle_object(handle, OBJECT_REQUEST);
    return request && request != &request_already_complete ? note_of(request->object.index) : NULL;
}

void traffic_enter_on_requests(struct visit *visit, const char *call, struct caller caller,
                               int count, const MPI_Request *requests)
{
    const struct object_note *first = NULL;
    /* A long array is finished from the thread's cursor on: see completion.c. */
    int start = count > FEW_COMPLETIONS && profile_is_detailed()
                    ? thread_self()->request_cursor % count
                    : 0;
    for (int i = 0; profile_is_detailed() && requests && i < count && !first; i++) {
        if (i < count - start)
            first = note_of_request(requests[start + i]);
        if (!first && i < start)
            first = note_of_request(requests[start - 1 - i]);
    }
    profile_enter(visit, call, caller, first ? first->awaited.scope : NULL);
}

void traffic_note_creation(const struct visit *visit, const void *handle)
{
    if (!visit->is_detailed || (uintptr_t)handle < OBJECT_FIRST_INDEX)
        return;
    struct object_note *note = note_of((uintptr_t)handle);
    note->origin = visit->site;
    atomic_store_explicit(&note->scope, NULL, memory_order_relaxed);
    atomic_store_explicit(&note->meetings, 0, memory_order_relaxed);
}

void traffic_note_renaming(const struct visit *visit, const void *handle)
{
    if (visit->is_detailed)
        atomic_store_explicit(&note_of((uintptr_t)handle)->scope, NULL, memory_order_relaxed);
}

/* Data */

static void add_to_flow(struct flow *flow, int64_t bytes)
{
    tally_add(&flow->messages, 1);
    tally_add(&flow->bytes, bytes);
}

ALWAYS_INLINE void show_movement(const struct visit *visit, struct movement movement,
                                 uint64_t context)
{
    delay_show_address(movement.rank, visit->began);
    if (movement.tag >= 0 && trace_is_on())
        trace_message((struct trace_event){
            .kind = TRACE_SEND,
            .began = visit->began,
            .bytes = movement.bytes,
            .message = {visit->row ? visit->began + 1 : 0, context, movement.rank, movement.tag}});
}

ALWAYS_INLINE void count_movement(struct visit *visit, struct movement movement, uint64_t context)
{
    if (visit->is_detailed && movement.rank >= 0 && movement.kind != DATA_ONE_SIDED)
        show_movement(visit, movement, context);
    if (!visit->row)
        return;
    struct rank_profile *profile = profile_own();
    visit->bytes += movement.bytes;
    tally_add(&profile->by_kind[movement.kind], movement.bytes);
    if (movement.kind >= DATA_REDUCTION)
        return;
    add_to_flow(&profile->by_size[profile_size_class(movement.bytes)], movement.bytes);
    if (movement.rank < 0 || !profile_has_pairs(own_job))
        return;
    struct pair_tally *pair = &profile->pairs[movement.rank];
    add_to_flow(movement.fetches ? &pair->fetched : &pair->sent, movement.bytes);
}

static COLD void add_to_plan(struct traffic_plan **plan, struct movement movement)
{
    *plan = memory_resize(*plan, 1, sizeof **plan + ((*plan)->count + 1) * sizeof movement);
    (*plan)->movements[(*plan)->count++] = movement;
}

ALWAYS_INLINE void note_movement(struct visit *visit, struct movement movement)
{
    struct traffic_plan **plan = &thread_self()->traffic_plan;
    if (movement.bytes < 0)
        return;
    if (likely(!*plan))
        count_movement(visit, movement, visit->awaited.context);
    else
        add_to_plan(plan, movement);
}

/* `movement.rank` is in `comm` so far. */
ALWAYS_INLINE void note_movement_in(struct visit *visit, const struct comm *comm,
                                    struct movement movement)
{
    if (!comm || movement.rank < 0 || movement.rank >= comm->peer_count)
        return;
    movement.rank = scope_rank_of(comm->peers[movement.rank]);
    if (movement.kind == DATA_MESSAGE) {
        visit->awaited.sends = true;
        visit->awaited.destination = movement.rank;
    }
    note_movement(visit, movement);
}

/* Negative if they are not valid. */
static int64_t bytes_of(int64_t count, MPI_Datatype handle)
{
    const struct datatype *type = handle_object(handle, OBJECT_DATATYPE);
    int64_t bytes;
    return !type || __builtin_mul_overflow(count, type->size, &bytes) ? -1 : bytes;
}

void traffic_note_send(struct visit *visit, MPI_Comm comm, int rank, int tag, int64_t count,
                       MPI_Datatype type)
{
    note_movement_in(visit, handle_object(comm, OBJECT_COMM),
                     (struct movement){DATA_MESSAGE, rank, tag, false, bytes_of(count, type)});
}

void traffic_note_partitions(struct visit *visit, MPI_Comm comm, int rank, int partitions,
                             int64_t count, MPI_Datatype type)
{
    if (!__builtin_mul_overflow(count, partitions, &count))
        traffic_note_send(visit, comm, rank, NO_TAG, count, type);
}

void traffic_note_access(struct visit *visit, MPI_Win win, int rank, int64_t count,
                         MPI_Datatype type, bool fetches)
{
    const struct win *window = handle_object(win, OBJECT_WIN);
    note_movement_in(
        visit, window ? window->comm : NULL,
        (struct movement){DATA_ONE_SIDED, rank, NO_TAG, fetches, bytes_of(count, type)});
}

void traffic_note_file(struct visit *visit, enum data_kind kind, int64_t count, MPI_Datatype type)
{
    note_movement(visit, (struct movement){kind, -1, NO_TAG, false, bytes_of(count, type)});
}

/* Partners */

/* In the job, or MPI_PROC_NULL. */
static int peer_in(const struct profile_scope *scope, int rank)
{
    bool is_here = rank >= 0 && rank < scope->peer_count && scope->peers[rank] >= 0;
    return is_here ? scope->peers[rank] : MPI_PROC_NULL;
}

void traffic_note_receive(struct visit *visit, int source)
{
    if (!visit->is_detailed || !visit->awaited.scope)
        return;
    visit->awaited.receives = true;
    visit->awaited.order = visit->began;
    int rank = source == MPI_ANY_SOURCE ? source : peer_in(visit->awaited.scope, source);
    struct traffic_plan *plan = thread_self()->traffic_plan;
    if (plan)
        plan->source = rank;
    else if (rank != MPI_PROC_NULL)
        delay_show_address(rank, visit->began);
}

void traffic_note_meeting(struct visit *visit, uintptr_t index)
{
    struct partners_awaited *awaited = &visit->awaited;
    if (!visit->is_detailed || !awaited->scope)
        return;
    awaited->meets = true;
    awaited->order = hash_add_word(awaited->context, 0) +
                     atomic_fetch_add_explicit(&note_of(index)->meetings, 1, memory_order_relaxed);
    if (thread_self()->traffic_plan) /* its starts are a series of their own */
        awaited->order = hash_add_word(awaited->order, 0);
    else
        delay_show_arrival(awaited->order, visit->began);
}

static void note_block(struct visit *visit, const struct collective *call, int rank, int block)
{
    int64_t bytes = block_at(&call->send, block).bytes;
    if (bytes > 0 && (rank != call->comm->rank || comm_is_inter(call->comm)))
        note_movement_in(visit, call->comm,
                         (struct movement){DATA_COLLECTIVE, rank, NO_TAG, false, bytes});
}

static void note_blocks(struct visit *visit, const struct collective *call)
{
    if (call->kind == COLL_NEIGHBOURS) {
        for (int i = 0; i < call->destination_count; i++)
            note_block(visit, call, call->destinations[i], i);
    } else if (collective_reduces(call)) {
        if (call->root >= 0) /* or else this is the root's side of an intercommunicator */
            note_movement(visit, (struct movement){DATA_REDUCTION, -1, NO_TAG, false, call->bytes});
    } else if (call->kind != COLL_BARRIER) {
        struct rank_range to = collective_destinations(call);
        for (int rank = to.first; rank < to.first + to.count; rank++)
            note_block(visit, call, rank, rank);
    }
}

void traffic_note_collective(const struct collective *call)
{
    struct visit *visit = thread_self()->visit;
    if (!visit) { /* only `hearth top` may be counting, which needs no more than this */
        bool counts = profile_own() && entry_mode_now() != ENTRY_WATCHED;
        note_blocks(
            &(struct visit){.row = counts ? profile_current_row(own_job, profile_own()) : NULL},
            call);
        return;
    }
    note_blocks(visit, call);
    if (collective_is_empty(call)) /* some members may skip it */
        return;
    traffic_note_meeting(visit, call->comm->object.index);
    visit->awaited.needs_only_senders =
        collective_is_one_to_all(call) || call->kind == COLL_NEIGHBOURS;
}

static void note_received(struct visit *visit, const struct partners_awaited *awaited,
                          const MPI_Status *status)
{
    if (status->MPI_SOURCE < 0 || status->MPI_internal[STATUS_CANCELLED])
        return;
    int sender = peer_in(awaited->scope, status->MPI_SOURCE);
    if (visit->row)
        tally_add(&visit->row->received_bytes, status_bytes(status));
    if (visit->sample)
        delay_suspect_sender(visit, sender);
    if (sender >= 0 && trace_is_on())
        trace_message((struct trace_event){.kind = TRACE_RECEIVE,
                                           .began = (int64_t)awaited->order,
                                           .bytes = status_bytes(status),
                                           .message = {visit->row ? visit->ended - 1 : 0,
                                                       awaited->context, sender, status->MPI_TAG}});
}

ALWAYS_INLINE void conclude(struct visit *visit, const struct partners_awaited *awaited,
                            const MPI_Status *status)
{
    if (awaited->receives && status)
        note_received(visit, awaited, status);
    if (visit->sample && awaited->sends)
        delay_suspect_receiver(visit, awaited->destination);
    if (visit->sample && awaited->meets)
        delay_suspect_members(visit, awaited->scope, awaited->order, awaited->needs_only_senders);
}

void traffic_conclude(struct visit *visit, const MPI_Status *status)
{
    if (visit->is_detailed)
        conclude(visit, &visit->awaited, status);
}

void traffic_note_probed(struct visit *visit, const MPI_Status *status)
{
    if (visit->is_detailed && visit->sample && visit->awaited.scope && status)
        delay_suspect_sender(visit, peer_in(visit->awaited.scope, status->MPI_SOURCE));
}

/* Requests */

void traffic_begin_plan(void)
{
    struct thread *self = thread_self();
    if (self->traffic_plan)
        return;
    self->traffic_plan = memory_zeroed(1, sizeof *self->traffic_plan);
    self->traffic_plan->source = MPI_PROC_NULL;
}

void traffic_keep(const struct visit *visit, const MPI_Request *request)
{
    struct traffic_plan *plan = thread_self()->traffic_plan;
    struct object_note *note =
        request && (plan || visit->is_detailed) ? note_of_request(*request) : NULL;
    thread_self()->traffic_plan = NULL;
    struct traffic_plan *unused = note ? note->plan : plan;
    if (unlikely(unused))
        free(unused);
    if (!note)
        return;
    note->awaited = visit->is_detailed ? visit->awaited : (struct partners_awaited){0};
    note->plan = plan;
    if (plan)
        plan->class = ((const struct request *)handle_object(*request, OBJECT_REQUEST))->class;
}

static void note_start(struct visit *visit, struct object_note *note)
{
    const struct traffic_plan *plan = note->plan;
    for (int i = 0; i < plan->count; i++)
        count_movement(visit, plan->movements[i], note->awaited.context);
    if (!visit->is_detailed)
        return;
    if (note->awaited.meets)
        delay_show_arrival(++note->awaited.order, visit->began);
    if (note->awaited.receives)
        note->awaited.order = visit->began;
    if (plan->source != MPI_PROC_NULL)
        delay_show_address(plan->source, visit->began);
}

void traffic_note_starts(struct visit *visit, int count, const MPI_Request *requests)
{
    for (int i = 0; (visit->row || visit->is_detailed) && requests && i < count; i++) {
        const struct request *request = handle_object(requests[i], OBJECT_REQUEST);
        struct object_note *note = note_of_request(requests[i]);
        if (note && note->plan && note->plan->class == request->class)
            note_start(visit, note);
    }
}

MPI_Status *traffic_expect(const struct visit *visit, struct completions *expected, int count,
                           const MPI_Request *requests, MPI_Status *statuses)
{
    expected->awaited = NULL;
    if (!visit->is_detailed || !requests || count <= 0)
        return statuses;
    expected->first = 0;
    expected->count = count;
    MPI_Status *own_statuses = expected->few_statuses;
    expected->awaited = expected->few_awaited;
    if (count > FEW_COMPLETIONS) {
        expected->awaited =
            memory_resize(NULL, count, sizeof *expected->awaited + sizeof *own_statuses);
        own_statuses = (MPI_Status *)(expected->awaited + count);
    }
    for (int i = 0; i < count; i++) {
        const struct object_note *note = note_of_request(requests[i]);
        expected->awaited[i] = note ? note->awaited : (struct partners_awaited){0};
    }
    expected->statuses = statuses = statuses ? statuses : own_statuses;
    return statuses;
}

/* Copying all of a long array at each call would make finishing it quadratic. */
MPI_Status *traffic_expect_any(const struct visit *visit, struct completions *expected, int count,
                               const MPI_Request *requests, MPI_Status *status)
{
    int index =
        visit->is_detailed && requests ? completion_foresee(count, requests) : MPI_UNDEFINED;
    if (index == MPI_UNDEFINED)
        return traffic_expect(visit, expected, count, requests, status);
    status = traffic_expect(visit, expected, 1, &requests[index], status);
    expected->first = index;
    return status;
}

void traffic_note_completions(struct visit *visit, struct completions *expected, int count,
                              const int *indices)
{
    if (!expected->awaited)
        return;
    for (int i = 0; i < count; i++) {
        int position = (indices ? indices[i] : i) - expected->first;
        if (position >= 0 && position < expected->count)
            conclude(visit, &expected->awaited[position], &expected->statuses[i]);
    }
    if (expected->awaited != expected->few_awaited)
        free(expected->awaited);
}

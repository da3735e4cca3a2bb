/* The frame of a checked call, its buffers, and the steps of messages and collectives. */
#include "api/check_mode.h"

#include "api/arguments.h"
#include "api/slips.h"
#include "api/status.h"
#include "base/asan.h"
#include "base/fork.h"
#include "base/memory.h"
#include "base/settings.h"
#include "check/bounds.h"
#include "check/collectives.h"
#include "check/kept_sites.h"
#include "check/ledger.h"
#include "check/threads.h"
#include "comm/topology.h"

#include <stdlib.h>

static _Thread_local struct checked_call *current_collective
    __attribute__((tls_model("initial-exec")));

/* Each session has a level of its own, and threads may use two at once. */
static void check_thread(const char *name)
{
    bool is_only_world = runtime_world_is_initialized() && !runtime_world_is_finalized() &&
                         atomic_load_explicit(&runtime_holders, memory_order_relaxed) == 1;
    if (is_only_world && !this_thread.is_internal && !fork_depth())
        threads_enter(name, runtime_world_thread_level(), runtime_is_main_thread());
}

void check_mode_begin(struct checked_call *call, const char *name, enum checked_form form,
                      const void *frame)
{
    *call = (struct checked_call){.name = name, .form = form};
    call_begin(name);
    if (!settings.check)
        return;
    bounds_note_frame(frame);
    ledger_note_call(name);
    check_thread(name);
}

const struct site *check_mode_site(struct checked_call *call)
{
    if (settings.check && !call->site)
        call->site = site_keep(call->name);
    return call->site;
}

/* Operations that finish at once share one request, which could not be told apart in the ledger. */
static struct request *own_request(MPI_Request *handle)
{
    static const struct request_class complete_class = {0};
    struct request *request = handle_object(*handle, OBJECT_REQUEST);
    if (request == &request_already_complete) {
        request = request_create(&complete_class, NULL);
        request_complete(request);
        *handle = handle_of(request);
    }
    return request;
}

static void hold_buffers(struct checked_call *call, bool has_request)
{
    struct buffers *buffers = call->buffers;
    buffers->belongs_to_scope = !has_request;
    if (!has_request)
        call->buffers = NULL;
    buffers_hold(buffers, call->scope);
}

void check_mode_end(struct checked_call *call, int error, MPI_Request *request)
{
    messages_use_label(NULL);
    if (call->buffers && call->status && (!error || error == MPI_ERR_TRUNCATE))
        buffers_check_arrival(call->buffers, status_bytes(call->status));
    if (call->buffers && call->form == CHECKED_NONBLOCKING && !error)
        hold_buffers(call, request);
    struct request_notes notes = {NULL, call->buffers, call->label, call->stand_in,
                                  call->partitions};
    struct request *made =
        request && !error && (settings.check || call->buffers) ? own_request(request) : NULL;
    if (made) {
        notes.site = check_mode_site(call);
        ledger_enter(made, &notes);
    } else {
        request_notes_free(&notes);
    }
    threads_leave();
}

void check_mode_may_not_end(void)
{
    threads_leave();
}

/* Arguments. Memcheck sees the library's own accesses to them. */

void check_mode_array(const void *array, int64_t count, size_t size, bool is_write)
{
    int64_t bytes = contiguous_bytes(count, (int64_t)size);
    if (asan_watches_program_only() && is_address(array) && bytes > 0)
        bounds_check_bytes(array, bytes, is_write);
}

void check_mode_array_ends(const void *array, int64_t count, size_t size, bool is_write)
{
    enum { ENTRIES_AT_END = 512 };
    check_mode_array(array, min64(count, ENTRIES_AT_END), size, is_write);
    if (count > ENTRIES_AT_END && is_address(array))
        check_mode_array(address_plus(array, (count - ENTRIES_AT_END) * (int64_t)size),
                         ENTRIES_AT_END, size, is_write);
}

/* Data. */

/* Empty if it is not valid. */
static struct payload payload_of_data(struct checked_data data)
{
    struct datatype *type = handle_object(data.type, OBJECT_DATATYPE);
    return is_valid_data(data.buffer, data.count, type) ? payload_of(data.buffer, data.count, type)
                                                        : (struct payload){0};
}

static void add_buffer(struct checked_call *call, struct checked_data data, enum buffer_use use)
{
    struct payload payload = payload_of_data(data);
    if (payload.bytes == 0)
        return;
    if (!call->buffers)
        call->buffers = buffers_create(check_mode_site(call));
    buffers_add(call->buffers, payload, use);
}

void check_mode_reads(struct checked_call *call, struct checked_data data)
{
    add_buffer(call, data, BUFFER_READ);
}

void check_mode_writes(struct checked_call *call, struct checked_data data)
{
    add_buffer(call, data, BUFFER_WRITTEN);
}

void check_mode_receives(struct checked_call *call, struct checked_data data)
{
    add_buffer(call, data, BUFFER_RECEIVES);
}

void check_mode_buffers_named(struct checked_call *call)
{
    if (call->buffers && call->form != CHECKED_PERSISTENT)
        buffers_check_bounds(call->buffers);
    if (call->buffers && call->form == CHECKED_BLOCKING)
        buffers_check_overlap(call->buffers);
}

MPI_Status *check_mode_status(struct checked_call *call, MPI_Status *status)
{
    return call->status = status == MPI_STATUS_IGNORE ? &call->own_status : status;
}

void check_mode_touches(struct checked_data data, bool is_write)
{
    struct payload payload = payload_of_data(data);
    bounds_check(&payload, is_write);
}

/* `position` points to an integer of this `width`. */
void check_mode_packed(const void *buffer, int64_t size, const void *position, size_t width,
                       struct checked_data data, bool is_external, bool is_write)
{
    const struct datatype *type = handle_object(data.type, OBJECT_DATATYPE);
    if (!type || !position || !is_address(buffer))
        return;
    int64_t start = counts_at((struct counts){position, width}, 0);
    int64_t bytes = contiguous_bytes(data.count, is_external ? type->external_size : type->size);
    if (start < 0 || size < start || bytes <= 0 || bytes > size - start)
        return;
    bounds_check_bytes(address_plus(buffer, start), bytes, is_write);
    check_mode_touches(data, !is_write);
}

void check_mode_after_alloc_mem(const void *baseptr, MPI_Aint size)
{
    bounds_add_block(*(void *const *)baseptr, size);
}

void check_mode_free_mem(const void *base)
{
    bounds_remove_block(base);
}

/* Messages. */

static void label_message(struct checked_call *call, struct checked_data data)
{
    call->label = memory_zeroed(1, sizeof *call->label);
    call->label->site = *check_mode_site(call);
    call->label->data =
        digest_of(handle_object(data.type, OBJECT_DATATYPE), payload_of_data(data).bytes);
    messages_use_label(call->label);
}

static MPI_Datatype stand_in_for(struct checked_call *call, MPI_Datatype handle)
{
    struct datatype *type = handle_object(handle, OBJECT_DATATYPE);
    if (type && type->committed && type->size > 0)
        call->stand_in = messages_make_stand_in(type, check_mode_site(call));
    return handle_or(call->stand_in, handle);
}

void check_mode_send(struct checked_call *call, struct checked_data data, int dest, bool is_ready)
{
    if (dest == MPI_PROC_NULL)
        return;
    check_mode_reads(call, data);
    if (settings.check) {
        label_message(call, data);
        call->label->is_ready_send = is_ready;
    }
}

MPI_Datatype check_mode_receive(struct checked_call *call, struct checked_data data, int source)
{
    if (source != MPI_PROC_NULL)
        check_mode_receives(call, data);
    /* A long receive stays contiguous, so that its message may move as it would unwatched. */
    bool is_short = call->buffers && payload_of_data(data).bytes <= settings.eager_limit;
    return settings.check || (asan_watches_program_only() && is_short)
               ? stand_in_for(call, data.type)
               : data.type;
}

MPI_Datatype check_mode_replace(struct checked_call *call, struct checked_data data, int dest,
                                int source)
{
    if (dest == MPI_PROC_NULL)
        return check_mode_receive(call, data, source);
    add_buffer(call, data, source == MPI_PROC_NULL ? BUFFER_READ : BUFFER_WRITTEN);
    if (!settings.check)
        return data.type;
    label_message(call, data);
    return stand_in_for(call, data.type);
}

static struct checked_data all_partitions(int partitions, struct checked_data data)
{
    if (partitions < 0 || __builtin_mul_overflow(data.count, partitions, &data.count))
        data.count = 0;
    return data;
}

void check_mode_partitioned_send(struct checked_call *call, int partitions,
                                 struct checked_data each, int dest)
{
    check_mode_send(call, all_partitions(partitions, each), dest, false);
    call->partitions = partitions;
    if (call->label)
        call->label->is_partitioned = true;
}

MPI_Datatype check_mode_partitioned_receive(struct checked_call *call, int partitions,
                                            struct checked_data each, int source)
{
    if (source != MPI_PROC_NULL)
        check_mode_writes(call, all_partitions(partitions, each));
    return settings.check ? stand_in_for(call, each.type) : each.type;
}

/* The call fails at the first partition that is out of range. */
void check_mode_ready(MPI_Request request, int low, int high)
{
    for (int64_t partition = low; partition <= high; partition++)
        if (!ledger_hold_partition(handle_object(request, OBJECT_REQUEST), (int)partition))
            return;
}

void check_mode_ready_list(MPI_Request request, int length, const int *partitions)
{
    for (int i = 0; partitions && i < length; i++)
        check_mode_ready(request, partitions[i], partitions[i]);
}

void check_mode_abandon(MPI_Request request)
{
    ledger_abandon_buffers(handle_object(request, OBJECT_REQUEST));
}

/* Collectives. */

void check_mode_note_types(struct checked_call *call, struct checked_types send,
                           struct checked_types receive)
{
    call->send_types = send;
    call->receive_types = receive;
    current_collective = call;
}

void check_mode_collective(const struct collective *collective, bool blocks)
{
    struct checked_call *call = current_collective;
    if (collective_reduces(collective))
        slip_note_operand(collective->op, collective->type);
    else if (collective->kind == COLL_BCAST && collective->root != MPI_PROC_NULL)
        slip_note_unused_type(handle_object(call->send_types.one, OBJECT_DATATYPE));
    call->buffers = buffers_create(check_mode_site(call));
    /* Test suites give the w forms displacements in elements, and pass on every MPI. */
    call->buffers->blocks_may_overlap = call->receive_types.list != NULL;
    collectives_list_buffers(collective, call->buffers);
    check_mode_buffers_named(call);
    struct collective_extras extras = {call->site,
                                       {call->send_types.one, call->send_types.list},
                                       {call->receive_types.one, call->receive_types.list}};
    if (settings.check)
        collectives_check(collective, &extras, blocks);
}

int check_mode_list_length(MPI_Comm handle, enum checked_list list, int root)
{
    const struct comm *comm = handle_object(handle, OBJECT_COMM);
    struct neighbours neighbours;
    if (!comm || (list == LIST_AT_ROOT && !comm_is_root(comm, root)))
        return 0;
    if (list != LIST_BY_SOURCE && list != LIST_BY_DESTINATION)
        return list == LIST_BY_MEMBER ? comm->size : comm->peer_count;
    if (topology_neighbours(comm, &neighbours) != MPI_SUCCESS)
        return 0;
    return list == LIST_BY_SOURCE ? neighbours.in_count : neighbours.out_count;
}

void check_mode_creation(struct checked_call *call, MPI_Comm comm, const int *root)
{
    struct comm *object = handle_object(comm, OBJECT_COMM);
    /* Those with a root refuse an intercommunicator. */
    if (settings.check && object && !(root && comm_is_inter(object)))
        collectives_check_plain(object, check_mode_site(call), root ? *root : NO_ROOT,
                                call->form == CHECKED_BLOCKING);
}

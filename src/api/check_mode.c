#include "api/check_mode.h"

#include "api/call.h"
#include "base/memory.h"
#include "check/collectives.h"
#include "check/finding.h"
#include "check/ledger.h"

#include <stdlib.h>

struct checked_call {
    struct label label; /* its site serves every kind of call */
    bool sends;
    struct label *start_labels;
    struct datatype *stand_in;
    struct collective_extras extras;
};

static _Thread_local const struct checked_call *current_collective
    __attribute__((tls_model("initial-exec")));

struct checked_call *check_mode_begin(const char *name)
{
    struct checked_call *call = memory_zeroed(1, sizeof *call);
    site_capture(&call->label.site, name);
    return call;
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

void check_mode_end(struct checked_call *call, MPI_Request *request)
{
    const struct request *made = request ? own_request(request) : NULL;
    if (made)
        ledger_enter(made, &call->label, call->sends);
    messages_use_labels(NULL, 0);
    if (call->stand_in)
        datatype_release(call->stand_in);
    free(call->start_labels);
    free(call);
}

void check_mode_send(struct checked_call *call, int dest, int64_t count, MPI_Datatype type)
{
    const struct datatype *object = handle_object(type, OBJECT_DATATYPE);
    int64_t bytes;
    if (dest == MPI_PROC_NULL)
        return;
    if (object && count > 0 && !__builtin_mul_overflow(count, object->size, &bytes))
        call->label.data = digest_of(object, bytes);
    call->sends = true;
    messages_use_labels(&call->label, 1);
}

MPI_Datatype check_mode_receive(struct checked_call *call, MPI_Datatype type)
{
    struct datatype *object = handle_object(type, OBJECT_DATATYPE);
    if (object && object->committed && object->size > 0)
        call->stand_in = messages_make_stand_in(object, &call->label.site);
    return handle_or(call->stand_in, type);
}

void check_mode_starts(struct checked_call *call, int count, const MPI_Request *requests)
{
    if (count <= 0 || !requests)
        return;
    int sends = 0;
    call->start_labels = memory_zeroed(count, sizeof *call->start_labels);
    for (int i = 0; i < count; i++)
        sends += ledger_find_label((uintptr_t)requests[i], &call->start_labels[sends]);
    messages_use_labels(call->start_labels, sends);
}

void check_mode_note_types(struct checked_call *call, MPI_Datatype send_type,
                           const MPI_Datatype *send_list, MPI_Datatype receive_type,
                           const MPI_Datatype *receive_list)
{
    call->extras = (struct collective_extras){
        &call->label.site, {send_type, send_list}, {receive_type, receive_list}};
    current_collective = call;
}

void check_mode_collective(const struct collective *collective, bool blocks)
{
    collectives_check(collective, &current_collective->extras, blocks);
}

void check_mode_creation(struct checked_call *call, MPI_Comm comm, const int *root, bool blocks)
{
    struct comm *object = handle_object(comm, OBJECT_COMM);
    if (object && !(root && comm_is_inter(object))) /* those with a root refuse one */
        collectives_check_plain(object, &call->label.site, root ? *root : NO_ROOT, blocks);
}

void check_mode_hold(int count, const MPI_Request *requests, bool is_held)
{
    for (int i = 0; requests && i < count; i++)
        ledger_set_held((uintptr_t)requests[i], is_held);
}

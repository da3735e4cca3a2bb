/* Making a window. Each rank prepares its own part and describes it to the others; then each
 * connects to all the parts. A rank that fails at any step still takes part in the next collective,
 * so that all fail together and none hangs. */
#include "rma/win.h"

#include "base/error.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "object/errhandler.h"
#include "rma/hints.h"
#include "rma/mailbox.h"
#include "shm/heap.h"
#include "shm/mapping.h"
#include "topo/limits.h"

#include <inttypes.h>
#include <stdlib.h>

/* Asking how much memory is free costs more than making a small window. */
enum { WIN_UNCHECKED_BYTES = 16 * MIB };

/* Its addresses are in the job of the rank that makes it. */
struct win_part {
    int64_t bytes, disp_unit;
    uint64_t base;
    shared_address memory; /* 0 if private */
    shared_address member, mailbox;
    int error;
    bool wants_contiguous, has_policy, is_oversubscribed;
};

struct creation {
    struct comm *comm;
    struct win *win;
    struct win_part *parts;
    struct memory_hints hints;
    bool is_contiguous; /* then all the memory is one block in rank 0's job */
};

static int own_node(void)
{
    return own_peer->record->place.node;
}

static bool allocates(const struct win *win)
{
    return win->flavor == MPI_WIN_FLAVOR_ALLOCATE || win->flavor == MPI_WIN_FLAVOR_SHARED;
}

static int check_request(const struct win_request *request)
{
    if (request->bytes < 0)
        return fail(MPI_ERR_SIZE, "size is %" PRId64 "; it must not be negative", request->bytes);
    if (request->disp_unit <= 0)
        return fail(MPI_ERR_DISP, "disp_unit is %" PRId64 "; it must be positive",
                    request->disp_unit);
    if (request->flavor == MPI_WIN_FLAVOR_CREATE && !request->base && request->bytes > 0)
        return fail(MPI_ERR_BASE,
                    "base is a null pointer, but size is %" PRId64
                    "; pass the memory's address, or a size of 0",
                    request->bytes);
    return MPI_SUCCESS;
}

static int allocate_memory(struct creation *creation, enum user_memory_kind kind, int64_t bytes,
                           shared_address *start)
{
    if (bytes > 0)
        TRY(user_memory_allocate(&creation->win->memory, kind, bytes, &creation->hints));
    *start = creation->win->memory.start;
    return MPI_SUCCESS;
}

static int prepare(struct creation *creation, const struct win_request *request,
                   struct win_part *part)
{
    struct win *win = creation->win;
    TRY(check_request(request));
    TRY(memory_hints_read(win->hints, &creation->hints));
    part->member = win->own_address =
        heap_allocate_zeroed(own_job, HEAP_RECORDS, member_bytes(win->size), own_node());
    if (!part->member)
        return MPI_ERR_NO_MEM;
    part->has_policy = creation->hints.has_policy && creation->hints.policy.mode != MEMORY_DEFAULT;
    part->wants_contiguous =
        win->flavor == MPI_WIN_FLAVOR_SHARED && !info_get_bool(win->hints, HINT_APART, false);
    if (allocates(win))
        return part->wants_contiguous
                   ? MPI_SUCCESS
                   : allocate_memory(creation, USER_MEMORY_ZEROED, part->bytes, &part->memory);

    if (part->bytes > 0)
        part->memory = job_address_of(own_job, request->base, part->bytes);
    bool is_private = win->flavor == MPI_WIN_FLAVOR_DYNAMIC || (part->bytes > 0 && !part->memory);
    if (is_private && win->size > 1) {
        TRY(mailbox_open_own(win->size, &part->mailbox));
        win->own_mailbox = job_at(own_job, part->mailbox);
        mailbox_start_helper();
    }
    return MPI_SUCCESS;
}

static int failed_elsewhere(int error, int rank)
{
    return fail(error, "rank %d could not make its part of the window%s; its own error says why",
                rank, error == MPI_ERR_NO_MEM ? " for lack of memory" : "");
}

static int exchange_parts(struct creation *creation, const struct win_part *own)
{
    TRY(coll_allgather(creation->comm, own, creation->parts, sizeof *own));
    TRY(own->error);
    for (int rank = 0; rank < creation->win->size; rank++) {
        const struct win_part *part = &creation->parts[rank];
        if (part->error)
            return failed_elsewhere(part->error, rank);
        creation->is_contiguous |= part->wants_contiguous;
        creation->win->is_oversubscribed |= part->is_oversubscribed;
    }
    return MPI_SUCCESS;
}

/* Shared memory is only reserved here. Touching more of it than exists would kill the process. */
static int check_total(const struct creation *creation, int64_t *total)
{
    *total = 0;
    for (int rank = 0; rank < creation->win->size; rank++)
        if (__builtin_add_overflow(*total, creation->parts[rank].bytes, total))
            *total = INT64_MAX;
    int64_t available = *total > WIN_UNCHECKED_BYTES ? limits_free_memory() : INT64_MAX;
    if (*total > available)
        return fail(MPI_ERR_NO_MEM,
                    "the window's parts add up to %" PRId64
                    " MiB, but the machine or its cgroup has only %" PRId64
                    " MiB free; ask for less",
                    *total / MIB, available / MIB);
    return MPI_SUCCESS;
}

static int allocate_contiguous(struct creation *creation, shared_address *start)
{
    int64_t total;
    TRY(check_total(creation, &total));
    return allocate_memory(creation, USER_MEMORY_JOINT, total, start);
}

/* Rank 0 allocates for all. One rank's wish for contiguous memory outweighs the others' hints. */
static int lay_out_contiguously(struct creation *creation)
{
    struct win *win = creation->win;
    user_memory_free(&win->memory);
    info_set(win->hints, HINT_APART, "false");

    shared_address next = 0;
    int error = win->rank == 0 ? allocate_contiguous(creation, &next) : MPI_SUCCESS;
    TRY(coll_bcast(creation->comm, &next, sizeof next, 0));
    for (int rank = 0; rank < win->size; rank++) {
        win->memory.has_policy |= creation->parts[rank].has_policy;
        creation->parts[rank].memory = next;
        next += next ? creation->parts[rank].bytes : 0;
    }
    return error;
}

/* Gives NULL for the null address. */
static int map(struct job *job, shared_address address, void **pointer)
{
    if (address && !job_try_map(job, address_segment(address)))
        return MPI_ERR_NO_MEM;
    *pointer = address ? job_at(job, address) : NULL;
    return MPI_SUCCESS;
}

/* Another rank's block is left to win_map_target, unless that would take no system call. */
static int connect_memory(const struct creation *creation, int rank)
{
    struct win *win = creation->win;
    struct job *job = creation->comm->peers[creation->is_contiguous ? 0 : rank]->job;
    shared_address address = creation->parts[rank].memory;
    void *memory = NULL;
    if (rank == win->rank && !allocates(win))
        memory = win->base;
    else if (rank == win->rank || creation->is_contiguous ||
             job_has_mapped(job, address_segment(address)))
        TRY(map(job, address, &memory));
    if (memory)
        target_set_direct(&win->targets[rank], memory);
    return MPI_SUCCESS;
}

static int connect_target(struct creation *creation, int rank)
{
    const struct win_part *part = &creation->parts[rank];
    struct win *win = creation->win;
    struct job *job = creation->comm->peers[rank]->job;
    void *member, *mailbox;
    TRY(map(job, part->member, &member));
    TRY(map(job, rank == win->rank ? 0 : part->mailbox, &mailbox));
    win->targets[rank] = (struct win_target){.disp_unit = part->disp_unit,
                                             .member = member,
                                             .mailbox = mailbox,
                                             .base = part->memory ? part->memory : part->base,
                                             .bytes = part->bytes};
    if (mailbox && !win->members)
        win->members = memory_zeroed(win->size, sizeof *win->members);
    if (mailbox)
        win->members[rank] = part->member;
    return connect_memory(creation, rank);
}

/* A part that this rank allocated by itself is in place already. */
static int place_pages(const struct creation *creation)
{
    const struct win *win = creation->win;
    if (!allocates(win))
        return user_memory_place_existing(win->base, win->bytes, &creation->hints);
    if (!creation->is_contiguous || !win->base)
        return MPI_SUCCESS;
    return user_memory_place_part(creation->comm->peers[0]->job, creation->parts[win->rank].memory,
                                  win->bytes, &creation->hints);
}

static int connect_all(struct creation *creation)
{
    struct win *win = creation->win;
    int64_t total;
    if (creation->is_contiguous)
        TRY(lay_out_contiguously(creation));
    else if (allocates(win) && win->rank == 0)
        TRY(check_total(creation, &total));
    for (int rank = 0; rank < win->size; rank++)
        TRY(connect_target(creation, rank));
    win->base = target_direct(&win->targets[win->rank]);
    win->own = win->targets[win->rank].member;
    win->first = win->targets[0].member;
    return place_pages(creation);
}

/* Fails if any rank has an error. The same step brings rank 0's context for the window. */
static int agree(struct creation *creation, int error)
{
    struct win *win = creation->win;
    struct {
        uint64_t worst, context;
    } most = {error ? (uint64_t)error * win->size + win->rank : 0, win->rank ? 0 : context_new()};
    TRY(coll_allreduce(creation->comm, MPI_IN_PLACE, &most, 2, MPI_UINT64_T, MPI_MAX));
    TRY(error);
    if (most.worst)
        return failed_elsewhere((int)(most.worst / win->size), (int)(most.worst % win->size));
    win->comm = comm_create(creation->comm->group, most.context);
    return MPI_SUCCESS;
}

static int build(struct creation *creation, const struct win_request *request)
{
    struct win_part part = {.bytes = request->bytes,
                            .disp_unit = request->disp_unit,
                            .base = (uintptr_t)request->base,
                            .is_oversubscribed = wait_is_oversubscribed};
    part.error = prepare(creation, request, &part);
    TRY(exchange_parts(creation, &part));
    return agree(creation, connect_all(creation));
}

static struct win *new_win(const struct comm *comm, const struct win_request *request)
{
    struct win *win = memory_aligned(sizeof *win + comm->size * sizeof *win->targets);
    win->rank = comm->rank;
    win->size = comm->size;
    win->base = request->base;
    win->bytes = request->bytes;
    win->disp_unit = request->disp_unit > INT32_MAX ? MPI_UNDEFINED : (int)request->disp_unit;
    win->flavor = request->flavor;
    win->model = MPI_WIN_UNIFIED;
    win->hints = hints_create(request->info);
    pthread_mutex_init(&win->mutex, NULL);
    return win;
}

int win_create(struct comm *comm, const struct win_request *request, struct win **made)
{
    if (comm_is_inter(comm))
        return fail(MPI_ERR_COMM, "a window needs an intracommunicator; merge this "
                                  "intercommunicator first with MPI_Intercomm_merge");
    struct win *win = new_win(comm, request);
    struct creation creation = {
        .comm = comm, .win = win, .parts = memory_new(comm->size * sizeof(struct win_part))};
    int error = build(&creation, request);
    free(creation.parts);
    if (error) {
        win_destroy(win);
        return error;
    }
    object_register(&win->object, OBJECT_WIN);
    errhandler_assign(&win->object, errhandler_default());
    *made = win;
    return MPI_SUCCESS;
}

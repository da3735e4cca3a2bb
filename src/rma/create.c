/* Making a window. Each rank prepares its own part and *offers* it to the others; then each
 * connects to all the parts. A rank that fails at any step still takes part in the next collective,
 * so that all fail together and none hangs. */
#include "rma/win.h"

#include "base/error.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "comm/create.h"
#include "object/errhandler.h"
#include "rma/hints.h"
#include "rma/mailbox.h"
#include "shm/cross_copy.h"
#include "shm/heap.h"
#include "shm/limits.h"
#include "topo/memory_policy.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* Asking how much memory is free costs more than making a small window. */
enum { UNCHECKED_BYTES = 16 * MIB };

/* Its addresses are in the job of the rank that makes it. */
struct offer {
    int64_t bytes, disp_unit;
    uint64_t base;
    shared_address memory; /* 0 if private */
    shared_address member, mailbox;
    int error;
    bool wants_contiguous, has_policy;
};

struct creation {
    struct comm *comm;
    struct win *win;
    struct offer *offers;
    int64_t alignment;
    bool has_policy;
    struct memory_policy policy;
    bool is_contiguous; /* then all the memory is one block in rank 0's job */
    bool needs_helpers;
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

static int read_hints(struct creation *creation)
{
    const char *membind = info_get(creation->win->hints, HINT_MEMBIND);
    creation->has_policy = membind != NULL;
    if (membind)
        TRY(memory_policy_parse(membind, &creation->policy));
    return hints_alignment(creation->win->hints, &creation->alignment);
}

static int allocate_block(struct block *block, size_t bytes, int node)
{
    *block = (struct block){own_job, heap_allocate_zeroed(own_job, bytes, node), bytes};
    return block->address ? MPI_SUCCESS : MPI_ERR_NO_MEM;
}

static int allocate_memory(struct win *win, int64_t bytes, int64_t alignment, int node,
                           shared_address *start)
{
    if (bytes == 0)
        return MPI_SUCCESS;
    size_t slack = alignment > CACHE_LINE ? alignment : 0;
    TRY(allocate_block(&win->memory, bytes + slack, node));
    uintptr_t base = (uintptr_t)job_at(own_job, win->memory.address);
    *start = win->memory.address + (round_up(base, alignment) - base);
    return MPI_SUCCESS;
}

/* Memory with a policy of its own has whole pages, and comes from no node's arena. */
static int allocate_own_part(struct creation *creation, struct offer *offer)
{
    int64_t bytes = offer->bytes, alignment = creation->alignment;
    if (creation->has_policy && bytes > 0) {
        alignment = max64(alignment, getpagesize());
        bytes = max64(bytes, (int64_t)round_up(bytes, getpagesize()));
    }
    return allocate_memory(creation->win, bytes, alignment,
                           creation->has_policy ? NODE_ANY : own_node(), &offer->memory);
}

static int prepare(struct creation *creation, const struct win_request *request,
                   struct offer *offer)
{
    struct win *win = creation->win;
    TRY(check_request(request));
    TRY(read_hints(creation));
    TRY(allocate_block(&win->own_block, member_bytes(win->size), own_node()));
    offer->member = win->own_block.address;
    offer->has_policy = creation->has_policy;
    offer->wants_contiguous =
        win->flavor == MPI_WIN_FLAVOR_SHARED && !info_get_bool(win->hints, HINT_APART, false);
    if (allocates(win))
        return offer->wants_contiguous ? MPI_SUCCESS : allocate_own_part(creation, offer);

    if (offer->bytes > 0)
        offer->memory = job_address_of(own_job, request->base, offer->bytes);
    bool is_private = win->flavor == MPI_WIN_FLAVOR_DYNAMIC || (offer->bytes > 0 && !offer->memory);
    if (is_private && win->size > 1) {
        TRY(mailbox_open_own(&offer->mailbox));
        win->own_mailbox = job_at(own_job, offer->mailbox);
    }
    return MPI_SUCCESS;
}

static int failed_elsewhere(int error, int rank)
{
    return fail(error, "rank %d could not make its part of the window%s; its own error says why",
                rank, error == MPI_ERR_NO_MEM ? " for lack of memory" : "");
}

static int exchange_offers(struct creation *creation, const struct offer *own)
{
    TRY(coll_allgather(creation->comm, own, creation->offers, sizeof *own));
    TRY(own->error);
    for (int rank = 0; rank < creation->win->size; rank++) {
        const struct offer *offer = &creation->offers[rank];
        if (offer->error)
            return failed_elsewhere(offer->error, rank);
        creation->is_contiguous |= offer->wants_contiguous;
    }
    return MPI_SUCCESS;
}

/* Shared memory is only reserved here. Touching more of it than exists would kill the process. */
static int check_total(const struct creation *creation, int64_t *total)
{
    *total = 0;
    for (int rank = 0; rank < creation->win->size; rank++)
        if (__builtin_add_overflow(*total, creation->offers[rank].bytes, total))
            *total = INT64_MAX;
    int64_t available = *total > UNCHECKED_BYTES ? limits_free_memory() : INT64_MAX;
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
    return allocate_memory(creation->win, total, creation->alignment, NODE_ANY, start);
}

/* Rank 0 allocates for all. One rank's wish for contiguous memory outweighs the others' hints. */
static int lay_out_contiguously(struct creation *creation)
{
    struct win *win = creation->win;
    if (win->memory.address)
        heap_free(own_job, win->memory.address, win->memory.bytes);
    win->memory.address = 0;
    info_set(win->hints, HINT_APART, "false");

    shared_address next = 0;
    int error = win->rank == 0 ? allocate_contiguous(creation, &next) : MPI_SUCCESS;
    TRY(coll_bcast(creation->comm, &next, sizeof next, 0));
    for (int rank = 0; rank < win->size; rank++) {
        win->memory_has_policy |= creation->offers[rank].has_policy;
        creation->offers[rank].memory = next;
        next += next ? creation->offers[rank].bytes : 0;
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

static int connect_target(struct creation *creation, int rank)
{
    const struct offer *offer = &creation->offers[rank];
    struct win *win = creation->win;
    struct peer *peer = creation->comm->peers[rank];
    struct job *memory_job = creation->comm->peers[creation->is_contiguous ? 0 : rank]->job;
    void *member, *memory, *mailbox;
    TRY(map(peer->job, offer->member, &member));
    TRY(map(memory_job, offer->memory, &memory));
    TRY(map(peer->job, rank == win->rank ? 0 : offer->mailbox, &mailbox));
    if (rank == win->rank && !allocates(win))
        memory = win->base;
    win->targets[rank] = (struct target){.direct = memory,
                                         .direct_bytes = memory ? offer->bytes : 0,
                                         .disp_unit = offer->disp_unit,
                                         .member = member,
                                         .mailbox = mailbox,
                                         .base = offer->base,
                                         .bytes = offer->bytes};
    if (mailbox) {
        win->has_remote_targets = true;
        creation->needs_helpers |= !cross_copy_works(peer);
    }
    return MPI_SUCCESS;
}

static int place_pages(struct creation *creation)
{
    struct win *win = creation->win;
    bool spans_nodes = creation->is_contiguous && own_job->header->node_count > 1;
    win->memory_has_policy |= creation->has_policy || spans_nodes;
    if (creation->has_policy && win->bytes > 0) {
        bool has_whole_pages = allocates(win) && !creation->is_contiguous;
        size_t bytes = has_whole_pages ? round_up(win->bytes, getpagesize()) : (size_t)win->bytes;
        return memory_policy_apply(&creation->policy, win->base, bytes);
    }
    /* Nobody asked for this, so a failure is no error. */
    if (spans_nodes && own_node() >= 0 && win->bytes > 0)
        memory_policy_apply(&(struct memory_policy){.mode = MEMORY_LOCAL}, win->base, win->bytes);
    return MPI_SUCCESS;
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
    win->base = win->targets[win->rank].direct;
    win->own = win->targets[win->rank].member;
    win->first = win->targets[0].member;
    win->first_block = (struct block){creation->comm->peers[0]->job, creation->offers[0].member,
                                      member_bytes(win->size)};
    return place_pages(creation);
}

/* Fails if any rank has an error, and makes `needs_helpers` the same on all. */
static int agree(struct creation *creation, int error)
{
    int64_t size = creation->win->size;
    int64_t worst[] = {error ? error * size + creation->win->rank : 0, creation->needs_helpers};
    TRY(coll_allreduce(creation->comm, MPI_IN_PLACE, worst, LENGTH_OF(worst), MPI_INT64_T,
                       MPI_MAX));
    TRY(error);
    creation->needs_helpers = worst[1];
    return worst[0] ? failed_elsewhere((int)(worst[0] / size), (int)(worst[0] % size))
                    : MPI_SUCCESS;
}

static int build(struct creation *creation, const struct win_request *request)
{
    struct win *win = creation->win;
    struct offer offer = {
        .bytes = request->bytes, .disp_unit = request->disp_unit, .base = (uintptr_t)request->base};
    offer.error = prepare(creation, request, &offer);
    TRY(exchange_offers(creation, &offer));
    TRY(agree(creation, connect_all(creation)));
    if (creation->needs_helpers)
        TRY(agree(creation, win->own_mailbox ? mailbox_start_helper() : MPI_SUCCESS));
    return comm_duplicate_bare(creation->comm, &win->comm);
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
        .comm = comm, .win = win, .offers = memory_new(comm->size * sizeof(struct offer))};
    int error = build(&creation, request);
    free(creation.offers);
    if (error) {
        win_destroy(win);
        return error;
    }
    object_register(&win->object, OBJECT_WIN);
    errhandler_assign(&win->object, errhandler_predefined(MPI_ERRORS_ARE_FATAL));
    *made = win;
    return MPI_SUCCESS;
}

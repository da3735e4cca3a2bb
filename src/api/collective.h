/* What the collective entry points share. Each collective has one function that checks its
 * arguments and describes the call; its three entry points differ only in the `struct form` that
 * they pass. */
#ifndef HEARTH_API_COLLECTIVE_H
#define HEARTH_API_COLLECTIVE_H

#include "api/arguments.h"
#include "api/slips.h"
#include "coll/collective.h"

struct form {
    enum { FORM_BLOCKING, FORM_NONBLOCKING, FORM_PERSISTENT } kind;
    struct request **request;
};

static inline struct form blocking(void)
{
    return (struct form){FORM_BLOCKING, NULL};
}

static inline struct form nonblocking(struct request **request)
{
    return (struct form){FORM_NONBLOCKING, request};
}

/* No info key is defined for persistent collectives. */
static inline struct form persistent(const struct info *info, struct request **request)
{
    (void)info;
    return (struct form){FORM_PERSISTENT, request};
}

/* Profiles and checks a call. A persistent one's check `blocks`, as its initialisation may. */
COLD void observe_collective(const struct collective *call, bool blocks);

/* Programs let some ranks skip an empty collective, so it takes no turn. Returns an error class. */
COLD int skip_collective(const struct collective *call, struct form form);

/* Every collective that a program calls passes through here, checked and described. */
ALWAYS_INLINE int submit(const struct collective *call, struct form form)
{
    if (unlikely(entry_mode_now() != ENTRY_DIRECT))
        observe_collective(call, form.kind != FORM_NONBLOCKING);
    if (unlikely(collective_is_empty(call)))
        return skip_collective(call, form);
    if (form.kind == FORM_BLOCKING)
        return collective_run(call);
    if (form.kind == FORM_PERSISTENT)
        return collective_prepare(call, form.request);
    *form.request = collective_start(call);
    return MPI_SUCCESS;
}

/* A blocking call among a few ranks has its lists of blocks on the stack. */
struct list_room {
    struct payload blocks[32];
};

/* One side of a call, as the program gave it. Without `counts` and `displacements`, blocks of
 * `count` elements lie in a row. With `types`, each block has its own and displacements are in
 * bytes. */
struct side {
    const void *buffer;
    int64_t count;
    struct datatype *type;
    bool is_listed, has_types;
    struct counts counts, displacements;
    const MPI_Datatype *types;
    struct list_room *room; /* may be NULL */
};

ALWAYS_INLINE void offer_room(struct side *side, struct list_room *room, struct form form)
{
    side->room = form.kind == FORM_BLOCKING ? room : NULL;
}

static inline struct side regular(const void *buffer, int64_t count, struct datatype *type)
{
    return (struct side){.buffer = buffer, .count = count, .type = type};
}

static inline struct side listed(const void *buffer, struct counts counts,
                                 struct counts displacements, struct datatype *type)
{
    return (struct side){.buffer = buffer,
                         .type = type,
                         .is_listed = true,
                         .counts = counts,
                         .displacements = displacements};
}

static inline struct side typed(const void *buffer, struct counts counts,
                                struct counts displacements, const MPI_Datatype *types)
{
    struct side side = listed(buffer, counts, displacements, NULL);
    side.has_types = true;
    side.types = types;
    return side;
}

/* The rest return an error class. */

int blocks_from_list(const struct data_names *names, const struct side *side, int count,
                     struct blocks *blocks);
COLD int blocks_overflow(const struct data_names *names);

/* A regular side that is one block, whoever the partner. */
ALWAYS_INLINE int describe_block(const struct data_names *names, const struct side *side,
                                 struct blocks *blocks)
{
    TRY(check_data(names, side->buffer, side->count, side->type));
    blocks->first = payload_of(side->buffer, side->count, side->type);
    return MPI_SUCCESS;
}

/* A side with a block for each of `count` partners. */
ALWAYS_INLINE int describe_blocks(const struct data_names *names, const struct side *side,
                                  int count, struct blocks *blocks)
{
    if (side->is_listed)
        return blocks_from_list(names, side, count, blocks);
    int64_t reach;
    if (count == 0)
        return MPI_SUCCESS;
    TRY(describe_block(names, side, blocks));
    if (__builtin_mul_overflow(side->count, side->type->extent, &blocks->stride) ||
        __builtin_mul_overflow(blocks->stride, count, &reach))
        return blocks_overflow(names);
    return MPI_SUCCESS;
}

COLD int root_explain(const struct comm *comm, int root);

static inline int check_root(const struct comm *comm, int root)
{
    if (likely(root >= 0 && root < comm->peer_count) ||
        (comm_is_inter(comm) && (root == MPI_ROOT || root == MPI_PROC_NULL)))
        return MPI_SUCCESS;
    return root_explain(comm, root);
}

static inline bool is_in_place(const struct comm *comm, const void *buffer)
{
    return buffer == MPI_IN_PLACE && !comm_is_inter(comm);
}

COLD int buffers_alias(void);

ALWAYS_INLINE bool blocks_alias(const struct payload *from, const struct payload *to)
{
    return unlikely(from->base == to->base) && from->type == to->type && from->bytes > 0 &&
           to->bytes > 0;
}

ALWAYS_INLINE bool own_blocks_alias(const struct collective *call)
{
    if (call->in_place || call->kind == COLL_NEIGHBOURS || comm_is_inter(call->comm))
        return false;
    struct payload from = block_at(&call->send, call->comm->rank);
    struct payload to = block_at(&call->receive, call->comm->rank);
    return blocks_alias(&from, &to);
}

/* Makes the call one in place, where the ABI forgives the slip. */
ALWAYS_INLINE bool forgive_aliased_block(struct collective *call)
{
    call->in_place = call->kind != COLL_ALLTOALL && call->kind != COLL_ALLTOALLV &&
                     slip_is_forgiven(SLIP_ALIASED_BUFFERS);
    return call->in_place;
}

/* The end of a call that only moves data: submits it unless describing it gave an `error`. */
ALWAYS_INLINE int submit_described(struct collective *call, int error, struct form form)
{
    if (likely(!error))
        return submit(call, form);
    collective_discard(call);
    return error;
}

/* Nor if the rank's own block would be copied onto itself. */
ALWAYS_INLINE int submit_move(struct collective *call, int error, struct form form)
{
    if (likely(!error && (!own_blocks_alias(call) || forgive_aliased_block(call))))
        return submit(call, form);
    collective_discard(call);
    return error ? error : buffers_alias();
}

#endif

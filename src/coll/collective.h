/* The description of one collective call, which serves every form and every algorithm. */
#ifndef HEARTH_COLL_COLLECTIVE_H
#define HEARTH_COLL_COLLECTIVE_H

#include "datatype/op.h"
#include "p2p/p2p.h"

/* In the V kinds, which include the w forms, a rank knows only the sizes of its own transfers. */
enum collective_kind {
    COLL_BARRIER,
    COLL_BCAST,
    COLL_GATHER,
    COLL_GATHERV,
    COLL_SCATTER,
    COLL_SCATTERV,
    COLL_ALLGATHER,
    COLL_ALLTOALL,
    COLL_ALLTOALLV,
    COLL_NEIGHBOURS,
    COLL_REDUCE,
    COLL_ALLREDUCE,
    COLL_REDUCE_SCATTER,
    COLL_SCAN,
    COLL_EXSCAN,
    COLL_KINDS,
};

/* What a rank sends to, or receives from, each of its partners. All zero if it does neither. */
struct blocks {
    struct payload first;
    int64_t stride;       /* from one block to the next; 0 if all partners have the same block */
    struct payload *list; /* replaces the above */
    /* The rest is set only with a list. */
    int64_t longest, total;
    int empty_count;
    bool is_owned; /* by the call, and from malloc. Otherwise it lasts as long as the call. */
};

/* Sets what goes with a list of `count` blocks. */
static inline void blocks_summarise(struct blocks *blocks, int count)
{
    blocks->total = blocks->longest = 0;
    blocks->empty_count = 0;
    for (int i = 0; i < count; i++) {
        int64_t bytes = blocks->list[i].bytes;
        blocks->total += min64(bytes, INT64_MAX - blocks->total); /* blocks may overlap */
        blocks->longest = max64(blocks->longest, bytes);
        blocks->empty_count += bytes == 0;
    }
}

static inline bool blocks_are_owned(const struct blocks *blocks)
{
    return blocks->list && blocks->is_owned;
}

static inline int64_t blocks_longest(const struct blocks *blocks)
{
    return blocks->list ? blocks->longest : blocks->first.bytes;
}

/* Among all ranks: whether there is data for, or from, each but this one. */
static inline bool blocks_are_dense(const struct blocks *blocks, int own)
{
    return blocks->list ? blocks->empty_count == (blocks->list[own].bytes == 0)
                        : blocks->first.bytes > 0;
}

static inline struct payload block_at(const struct blocks *blocks, int partner)
{
    if (blocks->list)
        return blocks->list[partner];
    struct payload block = blocks->first;
    block.base = address_plus(block.base, partner * blocks->stride);
    return block;
}

struct collective {
    struct comm *comm;
    enum collective_kind kind;
    int root;
    /* The size that members agree on: a reduction's whole input, or the longest block. 0 in the V
     * kinds and among neighbours. */
    int64_t bytes;
    /* With `in_place`, both sides are filled in all the same, and describe the same memory. */
    struct blocks send, receive;
    bool in_place;

    union {
        struct { /* reductions */
            struct op *op;
            struct datatype *type;
            int64_t count;
            /* Where each rank's share of a reduce-scatter starts, in elements, and where the last
             * ends. From malloc, and owned by the call. NULL if the shares are equal. */
            int64_t *share_starts;
        };
        struct { /* COLL_NEIGHBOURS; the lists belong to the communicator */
            const int *sources, *destinations;
            int source_count, destination_count;
            bool is_cartesian, has_isolated_ranks;
        };
    };
};

ALWAYS_INLINE void blocks_init(struct blocks *blocks)
{
    blocks->first = (struct payload){0};
    blocks->stride = 0;
    blocks->list = NULL;
}

/* Clears the other fields. An initialiser would clear twice as much. */
ALWAYS_INLINE void collective_init(struct collective *call, enum collective_kind kind,
                                   struct comm *comm)
{
    call->comm = comm;
    call->kind = kind;
    call->root = 0;
    call->bytes = 0;
    blocks_init(&call->send);
    blocks_init(&call->receive);
    call->in_place = false;
    call->op = NULL;
    call->type = NULL;
    call->count = 0;
    call->share_starts = NULL;
}

static inline bool collective_reduces(const struct collective *call)
{
    return call->kind >= COLL_REDUCE;
}

static inline bool collective_is_scan(const struct collective *call)
{
    return call->kind >= COLL_SCAN;
}

static inline bool comm_is_root(const struct comm *comm, int root)
{
    return root == (comm_is_inter(comm) ? MPI_ROOT : comm->rank);
}

/* Whether a call moves nothing, and every member can tell that from its own arguments. */
static inline bool collective_is_empty(const struct collective *call)
{
    if (likely(call->bytes) || call->kind == COLL_BARRIER || call->send.first.bytes)
        return false;
    bool is_inter = comm_is_inter(call->comm);
    switch (call->kind) {
    case COLL_GATHERV:
    case COLL_SCATTERV:
    case COLL_ALLTOALLV:
    case COLL_NEIGHBOURS:
        return false;
    case COLL_BCAST:
    case COLL_GATHER:
    case COLL_SCATTER:
    case COLL_REDUCE: /* the root's group passes no count */
        return !is_inter;
    case COLL_ALLGATHER:
    case COLL_ALLTOALL: /* the two groups' blocks may differ */
        return !is_inter || !(call->receive.list || call->receive.first.bytes);
    default:
        return true;
    }
}

/* The three forms. Each takes over what the call owns. */

/* Returns an error class. */
int collective_run(const struct collective *call);
/* May return request_already_complete. */
struct request *collective_start(const struct collective *call);
/* Makes a persistent request. Returns an error class. */
int collective_prepare(const struct collective *call, struct request **request);

/* For an empty call, a persistent request that has no place among the communicator's. */
struct request *collective_prepare_empty(const struct collective *call);

/* Frees what a call owns, if it is not going to be carried out. */
void collective_discard(const struct collective *call);

/* For the algorithms. */

struct rank_range {
    int first, count;
};

static inline bool rank_range_includes(struct rank_range range, int rank)
{
    return rank >= range.first && rank < range.first + range.count;
}

static inline bool collective_is_one_to_all(const struct collective *call)
{
    return call->kind == COLL_BCAST || call->kind == COLL_SCATTER || call->kind == COLL_SCATTERV;
}

static inline bool collective_is_all_to_one(const struct collective *call)
{
    return call->kind == COLL_GATHER || call->kind == COLL_GATHERV;
}

static inline struct rank_range collective_partners(const struct collective *call, bool only_root,
                                                    bool only_at_root)
{
    if (only_root) /* negative in the root's own group of an intercommunicator */
        return (struct rank_range){call->root, call->root >= 0};
    if (only_at_root && !comm_is_root(call->comm, call->root))
        return (struct rank_range){0, 0};
    return (struct rank_range){0, call->comm->peer_count};
}

/* Whom this rank receives from and sends to, in a kind that only moves data, bar neighbours. */
static inline struct rank_range collective_sources(const struct collective *call)
{
    return collective_partners(call, collective_is_one_to_all(call),
                               collective_is_all_to_one(call));
}

static inline struct rank_range collective_destinations(const struct collective *call)
{
    return collective_partners(call, collective_is_all_to_one(call),
                               collective_is_one_to_all(call));
}

/* The element at which a rank's share of a reduction starts; rank `size` gives the end. */
static inline int64_t collective_share_start(const struct collective *call, int rank)
{
    if (call->share_starts)
        return call->share_starts[rank];
    int size = call->comm->size;
    return min64(rank * ((call->count + size - 1) / size), call->count);
}

/* Keep alive, and let go of, the objects that a call refers to. */
void collective_retain(const struct collective *call);
void collective_release(const struct collective *call);

#endif

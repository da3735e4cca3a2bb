/* The copy plan: how one message moves. It is a pure function of the message, the machine and the
 * settings. The sender calls it once, and both ends follow it. `hearth info` prints its table. */
#ifndef HEARTH_P2P_PLAN_H
#define HEARTH_P2P_PLAN_H

#include "base/settings.h"
#include "copy/copy.h"
#include "copy/distance.h"
#include "copy/profile.h"

enum {
    INLINE_BYTES = 40,                              /* what a ring's slot has room for */
    MOST_FRAGMENT = 32 * KIB,                       /* but for the long ones */
    LONG_FRAGMENT = 2 * MOST_FRAGMENT - CACHE_LINE, /* packets count their bytes in 16 bits */
    MOST_PIPELINE_DEPTH = 32,
    MOST_STAGED = 256 * KIB,
    /* A shorter eager message needs no plan: all machines copy it with COPY_NEAR. */
    LEAST_PLANNED_BYTES = SMALL_PAGE,
    MANY_PEERS = 8,
};

enum protocol {
    PROTOCOL_NONE,     /* for one end of a rendezvous: the other moves the bytes */
    PROTOCOL_INLINE,   /* eager, in the ring's slot */
    PROTOCOL_EAGER,    /* eager, in a cell */
    PROTOCOL_PIPELINE, /* the sender fills cells with fragments while the receiver empties them */
    PROTOCOL_DIRECT,   /* one copy, by each end that has the other's buffer mapped */
    PROTOCOL_CMA,      /* one copy, by the kernel */
    PROTOCOL_STAGED,   /* the sender copies all to shared memory, and from there it is direct */
};

/* What is true of a message, as far as its sender knows. */
enum message_trait {
    IS_CONTIGUOUS = 1 << 0,
    IS_SHARED = 1 << 1, /* contiguous, and the sender's buffer is in the job's memory */
    IS_NEAR = 1 << 2,
    IS_FAR = 1 << 3,
    IS_OVERSUBSCRIBED = 1 << 4,
    IS_ONE_OF_MANY = 1 << 5,    /* its sender has rendezvous under way with more than MANY_PEERS */
    NEEDS_CTS = 1 << 6,         /* it may not be eager, even if it is short */
    HAS_BUSY_RECEIVER = 1 << 7, /* which more than MANY_PEERS with a core each send to */
    MAY_BE_STAGED = 1 << 8,     /* its sender has not yet filled its copy_plan_staging_room */
    IS_TO_SELF = 1 << 9,
    HAS_BUSY_SENDER = 1 << 10, /* which sends to more than MANY_PEERS with a core each */
};

struct copy_plan {
    uint16_t first_bytes; /* that go with the RTS, and so hide the round trip */
    uint16_t fragment_bytes;
    uint8_t protocol;                        /* where it is impossible, the pipeline serves */
    uint8_t depth;                           /* fragments under way at once */
    uint8_t two_way_depth;                   /* the same while fragments also come the other way */
    uint8_t fill_lent, fill_returned, empty; /* the copy kernels: into each kind of cell, and out */
    uint8_t patience; /* microseconds for which the other end may stall; then this one takes over */
    bool is_cold : 1; /* most of the buffer has left its sender's caches */
    bool has_whole_lines : 1; /* in its fragments, since the first is cut short to end with one */
    bool lends_only : 1;      /* it takes no returned buffers */
    bool may_use_cma : 1, sender_uses_cma : 1, may_map : 1;
};

/* For a payload below LEAST_PLANNED_BYTES that goes in one cell. */
static const struct copy_plan copy_plan_small = {.protocol = PROTOCOL_EAGER,
                                                 .fill_lent = COPY_NEAR,
                                                 .fill_returned = COPY_NEAR,
                                                 .empty = COPY_NEAR};

struct copy_plan copy_plan_for(int64_t bytes, unsigned traits, const struct copy_profile *machine,
                               const struct settings *chosen);

/* Staging pays only while the copies stay in the cache. */
static inline int64_t copy_plan_staging_room(const struct copy_profile *machine)
{
    return min64(machine->l2_bytes / 2, MOST_STAGED);
}

static inline unsigned trait_of_distance(enum distance distance)
{
    return distance == DISTANCE_NEAR ? IS_NEAR : distance == DISTANCE_FAR ? IS_FAR : 0;
}

/* For collectives and windows: the kernel that writes shared memory which a peer will read next. */
enum copy_kernel copy_plan_fill_kernel(int64_t bytes, enum distance distance,
                                       const struct settings *chosen);

/* The kernel that writes a buffer which its owner may or may not read soon. */
enum copy_kernel copy_plan_put_kernel(int64_t bytes, const struct copy_profile *machine,
                                      const struct settings *chosen);

#endif

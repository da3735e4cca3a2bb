/* The layout of a job's shared memory.
 *
 * A job is one sparse, nameless file. It is mapped in *segments*, each when it is first needed,
 * because one huge mapping would fail under `ulimit -v` and valgrind. Processes map segments at
 * different places, so shared data holds *shared addresses*, (segment, offset), and never pointers.
 *
 *     | segment 0: header, a record per rank | segment 1: heap | segment 2: heap | ...
 *
 * Any change to what is in shared memory needs a new SEGMENT_VERSION. */
#ifndef HEARTH_SHM_SEGMENT_H
#define HEARTH_SHM_SEGMENT_H

#include "base/compiler.h"

#include <stdatomic.h>

#define SEGMENT_MAGIC UINT64_C(0x4d48545241454821)

enum {
    SEGMENT_VERSION = 13,
    MAX_RANKS = 16384,
    MAX_SEGMENTS = 16384,
    MAX_NODES = 64,
    LANES = 8,
    CHANNEL_STRIPES = 7,
    ADDRESS_OFFSET_BITS = 48,
    LARGEST_PAGE = 64 * KIB, /* segments are multiples of it */
    HUGE_PAGE = 2 * MIB,
};

/* 0 is the null address. Adding a number of bytes gives an address in the same block. */
typedef uint64_t shared_address;

static inline uint64_t address_segment(shared_address address)
{
    return address >> ADDRESS_OFFSET_BITS;
}

static inline uint64_t address_offset(shared_address address)
{
    return address & ((UINT64_C(1) << ADDRESS_OFFSET_BITS) - 1);
}

/* Where memory lies: a NUMA node's OS number, or one of these. */
enum { NODE_ANY = -1, NODE_INTERLEAVED = -2 };

/* The hardware that a rank is bound within: -1 where it is unbound or spans several. `node` is an
 * OS number; the others only tell objects apart. */
struct place {
    int16_t hwthread, core, l2, l3, node, package;
};

enum rank_state { RANK_LAUNCHED, RANK_RUNNING, RANK_FINALIZED, RANK_ABORTED };

/* A stack of channels with news for one lane of a rank. Senders push; the rank takes all. */
struct doorbell {
    _Alignas(CACHE_LINE) _Atomic shared_address first;
};

struct rank_record {
    /* Read after every send, written only around a sleep: see wait.h. */
    _Alignas(CACHE_LINE) _Atomic uint32_t sleep_word;

    /* Written by the launcher before the rank starts. */
    _Alignas(CACHE_LINE) struct place place;
    int32_t appnum;
    /* Written by the rank. `state` publishes the others. */
    _Atomic int32_t pid;
    _Atomic uint32_t state; /* enum rank_state; a new session turns FINALIZED back into RUNNING */
    int32_t abort_code;
    _Atomic int32_t seen_node;       /* plus 1; or 0: see whereabouts.h */
    _Atomic shared_address statuses; /* see observe/status.h */
    _Atomic shared_address profile;  /* see observe/profile.h */
    uint64_t identity_address;       /* see copy/cma.c */

    /* Written by senders past their share, and by the rank: see p2p/budget.h. */
    _Alignas(CACHE_LINE) _Atomic int64_t budget_lent;

    /* Written by the rank: see wait/balance.c. */
    _Alignas(CACHE_LINE) _Atomic int64_t latest_yield;

    struct doorbell doorbells[LANES];
};

/* Each has segments of its own, so that what stays does not pin the pages of what comes and goes.
 */
enum heap_use {
    HEAP_RECORDS,   /* small, and mostly for good */
    HEAP_BUFFERS,   /* for data on its way */
    HEAP_WINDOWS,   /* the program's */
    HEAP_ALLOC_MEM, /* the program's, of which a forked child gets a copy */
    HEAP_CHANNELS,  /* the first of CHANNEL_STRIPES: see channel.c */
    HEAP_USES = HEAP_CHANNELS + CHANNEL_STRIPES
};

enum { HEAP_UNITS = 3 };

/* These two are explained in arena.h. */
struct segment_entry {
    /* Written once. `capacity` is what it has for blocks. */
    uint64_t file_offset, bytes, capacity;
    int16_t node;
    uint8_t use, unit;
    /* Written under the arena's lock. */
    uint32_t next;                     /* in the arena, or 0 */
    uint32_t first_free, longest_free; /* in units; a lower and an upper bound */
    atomic_bool has_free_pages;        /* that a purge should look at */
    _Atomic int64_t freed_at;
    int64_t aged_at; /* under the purge lock */
};

struct arena {
    _Alignas(CACHE_LINE) _Atomic uint32_t lock;
    uint32_t first_segment, last_segment;
    int64_t capacity;
};

/* Whose node rings, cells and collective slots lie on. */
enum shm_placement { PLACE_AT_RECEIVER, PLACE_AT_SENDER, PLACE_INTERLEAVED, PLACE_AT_NODE };

/* How job_header starts, in every version: enough to recognise the file and to map it. */
struct job_identity {
    uint64_t magic;
    uint32_t version, owner_uid;
    uint64_t id;
    int32_t size;
};

enum { YIELDER_PLACES = 256 };

struct job_header {
    /* Written by the job's creator before any rank starts. */
    uint64_t magic;
    uint32_t version, owner_uid;
    uint64_t id;
    int32_t size;
    int32_t universe_size;
    int32_t launcher_pid; /* 0 if there is no launcher */
    int32_t usable_cpus;  /* for the whole job, after the affinity mask and any CPU quota */
    int32_t node_count;   /* with 1, no memory policy is ever set */
    int32_t shm_placement, shm_node;
    uint64_t file_bytes;
    _Atomic int64_t profile_until; /* a time, or 0; `hearth top` sets it: see observe/profile.h */
    int64_t trace_events;          /* the most for each rank, or 0: see observe/trace.h */
    int64_t clock_origin;          /* of MPI_Wtime, on the machine's clock: see base/clock.h */

    /* Written by the launcher later on. */
    _Atomic uint64_t latest_id;  /* of the job of the ranks' latest program, if not this one */
    _Atomic int32_t exit_status; /* the launcher's own plus 1, or 0 until it has one */

    _Alignas(CACHE_LINE) _Atomic uint32_t sleepers; /* ranks whose sleep word is armed */
    _Atomic uint32_t turns;          /* counts wake-ups, if the job is oversubscribed: see trim.h */
    _Atomic uint32_t question;       /* see observe/status.h; 0 if none */
    _Atomic shared_address findings; /* see observe/finding.h; 0 if none */
    _Atomic shared_address modules;  /* see observe/stack.h; 0 if none */
    _Atomic int64_t long_turn_began; /* see wait/contention.h */
    _Atomic uint32_t check_flags;    /* see check/flags.h */
    _Alignas(CACHE_LINE) _Atomic uint64_t next_context;
    _Alignas(CACHE_LINE) _Atomic uint64_t due_to_wake[MAX_RANKS / 64]; /* see wait/wake_many.h */
    /* By CPU: the rank that last yielded there among other work. See wait/migration.c. */
    _Alignas(CACHE_LINE) _Atomic uint32_t yielders[YIELDER_PLACES];
    /* By CPU: a time. See wait/balance.c. */
    _Alignas(CACHE_LINE) _Atomic int64_t next_census[YIELDER_PLACES];

    /* Written under this lock, by whoever adds a segment. */
    _Alignas(CACHE_LINE) _Atomic uint32_t segment_lock;
    _Atomic uint32_t segment_count;
    _Atomic uint64_t file_used;

    /* Counts the times that a rank's cache lacked a buffer: see trim.h. */
    _Alignas(CACHE_LINE) _Atomic uint32_t buffer_misses;
    _Atomic uint32_t purge_lock;

    struct arena arenas[MAX_NODES + 2][HEAP_USES][HEAP_UNITS];
    struct segment_entry segments[MAX_SEGMENTS];

    struct rank_record ranks[];
};

static_assert(offsetof(struct job_header, size) == offsetof(struct job_identity, size),
              "the header starts with the identity");

#endif

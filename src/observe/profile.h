/* What a rank counts about itself while its job is profiled. Only the rank writes it.
 *
 * `mpiexec --profile` and `--trace` have ranks count from the start, and in detail. `hearth top`
 * asks a running job to count for a while, by function only, and each rank notices that the next
 * time it waits. Times are in nanoseconds, and ranks are those of the job.
 *
 * A *site* is an MPI function and the place that calls it. A *scope* is a communicator, a window or
 * a file. Calls are counted in a *row* for each pair of those:
 *
 *     rank_profile --- rows ----> row --> row ...       row --> site
 *                  |                                        `-> scope --> the site that made it
 *                  |-- delays --> how long a row waited for one rank
 *                  |-- stays ---> how long a thread was on one CPU
 *                  `-- chunks --> see trace.h */
#ifndef HEARTH_OBSERVE_PROFILE_H
#define HEARTH_OBSERVE_PROFILE_H

#include "observe/stack.h"
#include "topo/id_set.h"

#define PROFILE_FOR_EVER INT64_MAX

enum {
    PROFILE_SIZE_CLASSES = 65, /* see profile_size_class */
    PROFILE_MOST_RANKS = 1024, /* in a job that counts traffic by pair */
    PROFILE_RECORD_BYTES = 16 * MIB,
    PROFILE_ARRIVALS = 256,
};

typedef _Atomic int64_t tally;

/* Starts each of the structures below. Once it is in a list, only its tallies change. */
struct profile_record {
    shared_address self, next;
};

enum profile_list { PROFILE_ROWS, PROFILE_DELAYS, PROFILE_STAYS, PROFILE_CHUNKS, PROFILE_LISTS };

struct profile_text {
    struct profile_record record;
    char text[];
};

struct profile_site {
    struct profile_record record;
    char call[40];
    code_address place; /* 0 if it is not known */
    bool is_poll;       /* the call returns whatever it finds */
};

enum scope_kind { SCOPE_COMMUNICATOR, SCOPE_WINDOW, SCOPE_FILE };

/* Objects that one site has made, with the same name and members, share it. */
struct profile_scope {
    struct profile_record record;
    shared_address origin, name; /* a profile_site or 0, and a profile_text */
    uint64_t context;            /* of the first such object */
    uint64_t members_hash;       /* the same in both groups of an intercommunicator */
    int32_t kind, peer_count;
    int32_t peers[]; /* by the rank that a call names; negative if it is in another job */
};

struct profile_row {
    struct profile_record record;
    shared_address site, scope; /* the latter may be 0 */
    tally count, time, waited, bytes, received_bytes;
    tally unexplained; /* see runtime/profile_delay.h */
};

struct profile_delay {
    struct profile_record record;
    shared_address row;
    int64_t late_rank;
    tally time;
};

struct profile_thread {
    struct profile_record record;
    int32_t id;
    char name[16];
    int64_t ran, queued; /* the kernel's totals at the latest look */
};

struct profile_stay {
    struct profile_record record;
    shared_address thread;
    int64_t cpu;
    tally ran, queued;
};

enum data_kind {
    DATA_MESSAGE,
    DATA_COLLECTIVE,
    DATA_ONE_SIDED,
    DATA_REDUCTION, /* this and the rest have no one destination */
    DATA_READ,
    DATA_WRITTEN,
    DATA_KINDS
};

struct flow {
    tally messages, bytes;
};

struct pair_tally {
    struct flow sent, fetched;
    tally addressed_at; /* when this rank last began to send to the other, or to receive from it */
};

/* When a rank entered a collective. */
struct arrival {
    _Atomic uint64_t key; /* publishes `at` */
    tally at;
};

struct page_tally {
    int64_t own_bytes, shared_bytes;
};

struct rank_profile {
    tally began, ended;      /* `ended` is 0 while the library is open */
    tally paused, paused_at; /* by MPI_Pcontrol: the time before, and since when, or 0 */
    int64_t clock_offset;    /* see base/clock.h */
    tally waited;
    tally by_kind[DATA_KINDS];
    struct flow by_size[PROFILE_SIZE_CLASSES];

    /* The present. With several threads, it is that of the latest to act. */
    tally entered_at;  /* 0 outside a counted call */
    tally last_waited; /* tells that the rank is still in a call that began before the counting */
    _Atomic shared_address current_row;
    tally posted_depth, unexpected_depth;

    /* What the kernel reports. */
    tally time_on_cpu[MAX_IDS];
    struct id_set allowed_cpus;
    struct page_tally pages[MAX_NODES]; /* at the look that found the most */
    shared_address variables; /* a profile_text of NAME=VALUE strings, up to an empty one */

    _Atomic shared_address lists[PROFILE_LISTS]; /* the latest record first */
    atomic_bool is_full;                         /* some detail found no room */
    tally dropped_events;

    /* Other ranks read these, and `pairs`, to learn who was late. */
    tally any_source_at; /* as addressed_at, for a receive from any rank */
    struct arrival arrivals[PROFILE_ARRIVALS];
    struct pair_tally pairs[]; /* by rank, if profile_has_pairs */
};

static inline int64_t tally_read(const tally *number)
{
    return atomic_load_explicit(number, memory_order_relaxed);
}

static inline void tally_set(tally *number, int64_t value)
{
    atomic_store_explicit(number, value, memory_order_relaxed);
}

/* Class 0 is empty messages, and class k those of at most 2^(k-1) bytes that fit no lower one. */
static inline int profile_size_class(int64_t bytes)
{
    return bytes ? ceil_log2(bytes) + 1 : 0;
}

static inline bool profile_has_pairs(const struct job *job)
{
    return job->header->size <= PROFILE_MOST_RANKS;
}

/* NULL for the null address. */
static inline void *profile_at(struct job *job, shared_address address)
{
    return address ? job_at(job, address) : NULL;
}

/* NULL if the rank has never counted. */
static inline struct rank_profile *profile_of_rank(struct job *job, int rank)
{
    /* Pairs with the release in create_profile. */
    return profile_at(
        job, atomic_load_explicit(&job->header->ranks[rank].profile, memory_order_acquire));
}

static inline const char *profile_text_at(struct job *job, shared_address address)
{
    return address ? ((const struct profile_text *)job_at(job, address))->text : "";
}

static inline const char *profile_call_of(struct job *job, const struct profile_row *row)
{
    return ((const struct profile_site *)job_at(job, row->site))->call;
}

/* NULL until the rank has been in a call. Pairs with the release in show_row. */
static inline struct profile_row *profile_current_row(struct job *job,
                                                      const struct rank_profile *profile)
{
    return profile_at(job, atomic_load_explicit(&profile->current_row, memory_order_acquire));
}

/* Pairs with the release in store_publish. */
static inline void *profile_first(struct job *job, const struct rank_profile *profile,
                                  enum profile_list list)
{
    return profile_at(job, atomic_load_explicit(&profile->lists[list], memory_order_acquire));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is the name of a new variable */
#define FOR_EACH_RECORD(type, item, job, profile, list)                                            \
    for (const struct type *item = profile_first(job, profile, list); (item);                      \
         (item) = profile_at(job, (item)->record.next))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif

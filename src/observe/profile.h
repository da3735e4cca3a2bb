/* What a rank counts about itself while its job is profiled. Only the rank writes it.
 *
 * `mpiexec --profile` has ranks count from the start. `hearth top` asks a running job to count for
 * a while, and each rank notices that the next time it waits. Times are in nanoseconds. */
#ifndef HEARTH_OBSERVE_PROFILE_H
#define HEARTH_OBSERVE_PROFILE_H

#include "shm/job.h"
#include "topo/id_set.h"

#define PROFILE_FOR_EVER INT64_MAX

enum {
    PROFILE_CALLS = 768,       /* more than there are MPI functions */
    PROFILE_SIZE_CLASSES = 65, /* see profile_size_class */
    PROFILE_MOST_RANKS = 1024, /* in a job that counts traffic by pair */
};

typedef _Atomic int64_t tally;

struct call_tally {
    char name[40];
    tally count, time, waited;
};

struct flow {
    tally messages, bytes;
};

struct pair_tally {
    struct flow sent, fetched;
};

struct page_tally {
    int64_t own_bytes, shared_bytes;
};

struct rank_profile {
    tally began, ended; /* `ended` is 0 while the library is open */
    tally waited;
    struct flow by_size[PROFILE_SIZE_CLASSES];

    /* The present. With several threads, it is that of the latest to act. */
    tally entered_at;  /* 0 outside a counted call */
    tally last_waited; /* tells that the rank is still in a call that began before the counting */
    tally current_call;
    tally posted_depth, unexpected_depth;

    /* What the kernel reports. */
    tally time_on_cpu[MAX_IDS];
    struct id_set allowed_cpus;
    struct page_tally pages[MAX_NODES]; /* at the look that found the most */

    _Atomic int call_count; /* publishes the names */
    struct call_tally calls[PROFILE_CALLS];
    struct pair_tally pairs[]; /* by rank in the job, if profile_has_pairs */
};

static inline int64_t tally_read(const tally *number)
{
    return atomic_load_explicit(number, memory_order_relaxed);
}

static inline void tally_set(tally *number, int64_t value)
{
    atomic_store_explicit(number, value, memory_order_relaxed);
}

static inline void tally_add(tally *number, int64_t amount)
{
    atomic_fetch_add_explicit(number, amount, memory_order_relaxed);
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

/* NULL if the rank has never counted. */
static inline struct rank_profile *profile_of_rank(struct job *job, int rank)
{
    /* Pairs with the release in create_profile. */
    shared_address address =
        atomic_load_explicit(&job->header->ranks[rank].profile, memory_order_acquire);
    return address ? job_at(job, address) : NULL;
}

/* Pairs with the release in find_call. */
static inline int profile_call_count(const struct rank_profile *profile)
{
    return atomic_load_explicit(&profile->call_count, memory_order_acquire);
}

#endif

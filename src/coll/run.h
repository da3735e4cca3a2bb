/* Carrying collectives out.
 *
 * A *run* is one execution of a call. An *algorithm* is a function that takes a run as far as it
 * can without waiting. The blocking form calls it in a wait loop; the others, from a progress task.
 *
 * A *sequence* is a series of runs that all members start in the same order: a communicator's
 * blocking collectives, its nonblocking ones, or the starts of one persistent request. Its runs
 * take tickets and execute one at a time. That cannot deadlock a correct program, since any
 * collective may synchronise, and it has two advantages: the run whose turn it is owns the
 * sequence's slots without a lock, and a tag can never be in use twice, however often the tickets
 * wrap around.
 */
#ifndef HEARTH_COLL_RUN_H
#define HEARTH_COLL_RUN_H

#include "coll/reduction.h"
#include "coll/schedule.h"

/* A tag is a number, and these flags. */
enum {
    TAG_NUMBERS = 1 << 27,
    TAG_SETUP = 1 << 27, /* ranks that disagree about a size must not take data for an entry */
    TAG_PERSISTENT = 1 << 28,
    TAG_OWN_SIDE = 1 << 29, /* within one group, on behalf of an intercommunicator */
    TAG_NONBLOCKING = 1 << 30,
};

/* Counters start just short of wrapping around, so that wrapping is an everyday event. */
#define FIRST_TICKET (UINT32_MAX - 2)

struct sequence {
    uint32_t next_ticket;
    _Atomic uint32_t serving;
    /* The rest belongs to the run whose turn it is. */
    struct slots *slots;
    int64_t calls_until_slots;
    struct schedule kept_schedule; /* of a persistent call, for its next start */
    int64_t loose_calls;           /* those that the synchronising layer counts */
};

void sequence_init(struct sequence *sequence);
void sequence_destroy(struct sequence *sequence);

struct coll_run;

/* Returns true once the run is complete. */
typedef bool algorithm(struct coll_run *run);

/* Where a slot algorithm has got to. Zero at the start. */
struct position {
    int64_t done;  /* of each block or share: bytes, or elements in a reduction */
    int64_t total; /* likewise */
    int phase;     /* within a step */
    int member;    /* the next whose flag is needed */
    int carried;   /* teams, in a meeting: see tree.c */
};

/* A run has up to five *stages*, each a collective, in this order. */
enum {
    STAGE_SETUP = 1 << 0, /* the allgather that gives the sequence its slots */
    STAGE_BARRIER_BEFORE = 1 << 1,
    STAGE_VOTE = 1 << 2, /* see vote.h */
    STAGE_CALL = 1 << 3,
    STAGE_BARRIER_AFTER = 1 << 4,
};

/* Of a nonblocking run's vote. A blocking run has none. */
enum verdict { VERDICT_NONE, VERDICT_OPEN, VERDICT_SLOTS, VERDICT_MESSAGES };

struct coll_run {
    struct comm *comm;
    struct sequence *sequence;
    const struct collective *asked;
    uint32_t ticket;
    int tag;

    unsigned stages;               /* those that are left */
    const struct collective *call; /* the current stage's */
    algorithm *advance;            /* NULL until its turn */
    struct slots *slots;
    struct slots_setup *setup;
    struct vote *vote;
    struct reduction reduction;
    struct schedule schedule;
    struct position position;

    int spins;       /* how many more times it may look at a flag in vain before it returns */
    bool moved;      /* set by an algorithm that gets something done */
    bool is_task;    /* the call that started it has returned */
    uint8_t verdict; /* an enum verdict */
    int awaited;     /* the rank that it waits for, or MPI_ANY_SOURCE */
    int error, error_rank;
};

static inline void run_init(struct coll_run *run, const struct collective *call,
                            struct sequence *sequence, int spins)
{
    run->comm = call->comm;
    run->sequence = sequence;
    run->asked = call;
    run->ticket = sequence->next_ticket++;
    run->tag = (int)(run->ticket % TAG_NUMBERS);
    run->advance = NULL;
    run->spins = spins;
    run->moved = run->is_task = false;
    run->verdict = VERDICT_NONE;
    run->awaited = MPI_ANY_SOURCE;
    run->error = MPI_SUCCESS;
}

static inline bool run_is_blocking(const struct coll_run *run)
{
    return run->verdict == VERDICT_NONE;
}

/* Does not wait, but for its spins. Returns true once the run is complete. */
bool run_advance(struct coll_run *run);

/* For an algorithm, which starts again after the vote. Returns false, for it to return. */
bool run_call_vote(struct coll_run *run);

/* Whether it is a nonblocking or persistent collective. */
bool request_is_collective(const struct request *request);

/* Before the last run_advance of a thread that is about to sleep. */
void run_prepare_to_sleep(const struct coll_run *run);

static inline bool run_has_turn(const struct coll_run *run)
{
    /* Pairs with the release below, by the run before this one. */
    return atomic_load_explicit(&run->sequence->serving, memory_order_acquire) == run->ticket;
}

static inline void run_end_turn(const struct coll_run *run)
{
    atomic_store_explicit(&run->sequence->serving, run->ticket + 1, memory_order_release);
}

/* Notes the first error. `rank` is the member whose data did not fit, or MPI_ANY_SOURCE. */
static inline void run_fail(struct coll_run *run, int error, int rank)
{
    if (!run->error) {
        run->error = error;
        run->error_rank = rank;
    }
}

/* Describes the run's error to this thread, and returns it. */
COLD int run_explain(const struct coll_run *run);

/* A gather or scatter among many ranks that have a core each. */
static inline bool collective_has_busy_root(const struct collective *call)
{
    bool scatters = call->kind == COLL_SCATTER || call->kind == COLL_SCATTERV;
    return !wait_is_oversubscribed &&
           (scatters ? call->comm->peer_count > MANY_PEERS
                     : collective_is_all_to_one(call) && call->comm->size > MANY_PEERS);
}

/* The other ranks then copy long blocks by CMA, all at once. Up to the first size that never pays,
 * and up to the second only in a scatter that exceeds the root's L2. */
enum { BUSY_ROOT_LEAST_BYTES = 3 * KIB, BUSY_ROOT_SHORT_BYTES = 4 * KIB };

#endif

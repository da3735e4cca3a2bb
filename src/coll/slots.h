/* Shared slots: how the members of a communicator show each other data without messages.
 *
 * Every member has a *board* in shared memory. All members go through the same numbered *steps*. In
 * a step a member may *claim* room on its board, fill it and *post* it, and read the others' posts
 * of that step. Then it *finishes* the step.
 *
 *     board:  | post 0 | ... | post 15 | finished | counters | meetings |
 *     post:   | step | total size, where the payload is | a payload of up to 48 bytes |
 *
 * Step s uses post s % 16. A post is one cache line, so a small payload arrives with the news of
 * it. Larger ones go to the member's *bulk area*. That is a block of its own so that the boards lie
 * close together: a rank that visits a thousand of them then needs few page tables.
 *
 * Steps have 64 bits and never repeat, so an old post cannot be taken for a new one.
 *
 * Room is claimed again only once every member has finished the step that last held it, and nobody
 * posts step s before all have finished s - 16. That is what bounds how far a root can run ahead.
 * Mostly it is known for free: a member that has posted step s has finished all before it.
 * Otherwise a few members look at each other's boards, and many use *checkpoints*: at every eighth
 * step they count themselves up their ladders without waiting, and the last tells all on one line.
 */
#ifndef HEARTH_COLL_SLOTS_H
#define HEARTH_COLL_SLOTS_H

#include "coll/hierarchy.h"
#include "coll/payloads.h"
#include "coll/run.h"
#include "shm/streaming.h"
#include "shm/wait.h"

enum {
    SLOTS_DEPTH = 16,
    SLOTS_STEP_BYTES = 128 * KIB, /* the most that one claim may ask for */
    POST_INLINE_BYTES = 48,
    POST_LINE_BITS = 16,
    BULK_START = SLOTS_STEP_BYTES, /* of the room for claims; before it lie the trays of trade.h */
    BULK_BYTES = BULK_START + 2 * SLOTS_STEP_BYTES,
    SLOTS_PAIRED_BYTES = 84 * KIB, /* the most in each of two paired steps */
    CHECKPOINT_STEPS = 8,
    CHECKPOINT_COUNTERS = 4,
    CHECKPOINT_LEAST_RANKS = 17,
};

struct post {
    _Alignas(CACHE_LINE) _Atomic uint64_t step; /* publishes the rest */
    /* The poster's idea of the call's size, above the payload's line in the bulk area; line 0
     * stands for `data`. */
    uint64_t note;
    char data[POST_INLINE_BYTES];
};

/* These lie two lines apart because processors fetch lines in pairs. */
struct shared_word {
    _Alignas(CACHE_LINE) _Atomic uint64_t value;
    _Alignas(CACHE_LINE) char unused[CACHE_LINE];
};

/* A team's lines, on its leader's board. Any of its members may write them. */
struct meeting {
    _Alignas(CACHE_LINE) _Atomic uint32_t arrivals[SLOTS_DEPTH]; /* by step, like the posts */
    _Alignas(CACHE_LINE) _Atomic uint32_t checkpoints[CHECKPOINT_COUNTERS];
    struct post result;
    _Alignas(CACHE_LINE) char unused[CACHE_LINE];
};

/* In their owner's job; 0 if there is none. */
struct board_address {
    shared_address board, bulk_area;
};

struct board {
    /* Written by the owner; in the tree algorithm also by whoever merges its value. */
    struct post posts[SLOTS_DEPTH];
    struct shared_word finished; /* written by the owner: its latest finished step */

    /* Written by any member. */
    struct meeting meetings[HIERARCHY_LEVELS]; /* of the teams that the owner leads */
    struct shared_word waiting;                /* for the owner to finish a step: see slots.c */
    struct shared_word postings;               /* on rank 0's board: see slots_wake */
    struct shared_word checkpoint;             /* on rank 0's board: the latest that all reached */
    _Atomic int departures;                    /* on rank 0's board */

    struct board_address address; /* written by the owner at the start */
};

static_assert(sizeof(struct post) == CACHE_LINE, "a post is one cache line");
static_assert(BULK_BYTES / CACHE_LINE < 1 << POST_LINE_BITS, "a note can name any line");
static_assert(BULK_START + 3 * SLOTS_PAIRED_BYTES <= BULK_BYTES,
              "wherever the first of a pair lies, the second fits before or after it");
static_assert((CHECKPOINT_COUNTERS - 1) * CHECKPOINT_STEPS > SLOTS_DEPTH,
              "a checkpoint is over before anyone needs its counter again");

/* The room that one of the owner's posts last had in the bulk area, as offsets. */
struct bulk_claim {
    uint64_t step;
    uint32_t start, end;
};

/* The algorithm that was selected for a call of this size. */
struct choice {
    int64_t bytes, element;
    algorithm *on_slots;
};

/* One member's private view. */
struct slots {
    uint64_t step;         /* the current one */
    uint64_t all_finished; /* every member is known to have finished this step */
    struct board *own;
    struct board **boards;
    char **bulk_areas;
    const char **leaves; /* filled in by slots_collect */
    struct group *group;
    /* Nonzero if a member may be asleep: the job's count of sleepers, where that tells. */
    const _Atomic uint32_t *sleepers;
    int rank, size;
    bool crowded; /* agreed by all, unlike wait_is_crowded */
    bool has_checkpoints;
    uint32_t trades;       /* see trade.h */
    uint32_t claimed_line; /* for this step's note */
    /* How much of one block to post in a step. Small pieces fill a pipeline sooner; where all ranks
     * post and read in lockstep, they only add waits. */
    int64_t piece_bytes, lockstep_piece_bytes;
    int64_t room_per_member; /* see slots_room_per_member */
    uint32_t bulk_end;       /* of the latest claim */
    int laggard;             /* the member that was furthest behind at the last look */
    struct bulk_claim claims[SLOTS_DEPTH];
    struct choice choices[COLL_KINDS];
    struct streaming streaming;
    struct hierarchy hierarchy;
};

/* Setting up: each member offers a board, and the caller runs the allgather of the offers. */
struct slots_setup {
    struct collective allgather;
    struct offer {
        struct board_address address;
        struct place place;
        uint32_t piece_bytes : 31, crowded : 1;
    } offers[];
};

struct slots_setup *slots_begin_setup(struct comm *comm);
/* Frees the setup. Gives NULL, on every member, if any declined. */
struct slots *slots_finish_setup(struct slots_setup *setup, bool has_offers);
/* The last member to leave frees all boards. */
void slots_leave(struct slots *slots);

/* What a step can hold for each member, if it holds something for all. The parts stay aligned,
 * since a user's operation works on them where they are. */
static inline int64_t slots_room_per_member(int size)
{
    int64_t room = SLOTS_STEP_BYTES / size;
    return room >= CACHE_LINE ? room & -(int64_t)CACHE_LINE : SLOTS_STEP_BYTES >> ceil_log2(size);
}

static inline struct post *slots_post_at(const struct slots *slots, int member, uint64_t step)
{
    return &slots->boards[member]->posts[step % SLOTS_DEPTH];
}

static inline struct post *slots_post_of(const struct slots *slots, int member)
{
    return slots_post_at(slots, member, slots->step);
}

static inline struct meeting *slots_meeting_of(const struct slots *slots, const struct team *team)
{
    return &slots->boards[team->leader]->meetings[team->level];
}

/* True for the last of the team's parts, which leaves the counter ready for its next use. */
static inline bool team_count_in(const struct team *team, _Atomic uint32_t *counter)
{
    /* Pairs with the additions of the other parts, so that the last one sees what they wrote. */
    if (atomic_fetch_add_explicit(counter, 1, memory_order_acq_rel) + 1 < (uint32_t)team->parts)
        return false;
    atomic_store_explicit(counter, 0, memory_order_relaxed);
    return true;
}

static inline int64_t post_total(const struct post *post)
{
    return (int64_t)(post->note >> POST_LINE_BITS);
}

static inline char *post_payload(const struct post *post, const struct slots *slots, int owner)
{
    uint64_t line = post->note % (1 << POST_LINE_BITS);
    return line ? slots->bulk_areas[owner] + line * CACHE_LINE : (char *)post->data;
}

static inline char *slots_payload_of(const struct slots *slots, int member)
{
    return post_payload(slots_post_of(slots, member), slots, member);
}

/* Whether the post is of the run's current step. */
static inline bool post_is_ready(struct run *run, const struct post *post)
{
    uint64_t step = run->slots->step;
    /* Pairs with the release in post_publish. */
    while (atomic_load_explicit(&post->step, memory_order_acquire) != step) {
        if (run->glances == 0)
            return false;
        run->glances--;
        cpu_relax();
    }
    return true;
}

static inline void post_publish(struct post *post, uint64_t step)
{
    atomic_store_explicit(&post->step, step, memory_order_release);
}

/* Asks the other members. If the answer is no, sets the run's `awaited`. */
bool slots_have_all_finished(struct run *run, uint64_t step);
char *slots_claim_bulk(struct run *run, int64_t bytes);

/* Whether this step's post and counters are free. */
static inline bool slots_may_take_step(struct run *run)
{
    const struct slots *slots = run->slots;
    return likely(slots->step <= slots->all_finished + SLOTS_DEPTH) ||
           slots_have_all_finished(run, slots->step - SLOTS_DEPTH);
}

static inline char *slots_claim_small(struct run *run)
{
    struct slots *slots = run->slots;
    if (!slots_may_take_step(run))
        return NULL;
    slots->claimed_line = 0;
    return slots->own->posts[slots->step % SLOTS_DEPTH].data;
}

/* Room for this step's payload, or NULL if there is none yet. */
static inline char *slots_claim(struct run *run, int64_t bytes)
{
    return bytes > POST_INLINE_BYTES ? slots_claim_bulk(run, bytes) : slots_claim_small(run);
}

void slots_fill_large(struct slots *slots, char *room, const void *from, int64_t bytes);

/* Copies into claimed room. */
ALWAYS_INLINE void slots_fill(struct slots *slots, char *room, const void *from, int64_t bytes)
{
    if (bytes < STREAMING_LEAST_BYTES)
        bytes_copy(room, from, bytes);
    else
        slots_fill_large(slots, room, from, bytes);
}

/* Claims the bulk room of the step before once more, with what is in it. False if it must wait. */
bool slots_claim_again(struct run *run);

/* Completes the claimed post, but does not show it. */
static inline struct post *slots_write_note(struct slots *slots, int64_t total)
{
    struct post *post = &slots->own->posts[slots->step % SLOTS_DEPTH];
    post->note = (uint64_t)total << POST_LINE_BITS | slots->claimed_line;
    return post;
}

/* Who waits for a post. With AMONG_ALL, every member posts and waits for all the others. */
enum audience { TO_ANYONE, TO_ROOT, AMONG_ALL };

void slots_wake(const struct run *run, enum audience audience);
void slots_wake_waiting(const struct slots *slots);

static inline bool slots_may_have_sleepers(const struct slots *slots)
{
    atomic_signal_fence(memory_order_seq_cst); /* as in job_has_sleepers */
    return atomic_load_explicit(slots->sleepers, memory_order_relaxed) != 0;
}

static inline void slots_post(struct run *run, int64_t total, enum audience audience)
{
    struct slots *slots = run->slots;
    post_publish(slots_write_note(slots, total), slots->step);
    if (unlikely(slots_may_have_sleepers(slots)))
        slots_wake(run, audience);
    run->moved = true;
}

/* The member's post of this step. If there is none yet, sets the run's `awaited` and gives NULL. */
ALWAYS_INLINE const struct post *slots_look_at(struct run *run, int member)
{
    const struct post *post = slots_post_of(run->slots, member);
    if (post_is_ready(run, post))
        return post;
    run->awaited = member;
    return NULL;
}

/* Whether all other members below `count` have posted. If so, their `leaves` point to their
 * payloads. A total other than `total` fails the run. */
ALWAYS_INLINE bool slots_collect(struct run *run, int count, int64_t total)
{
    struct slots *slots = run->slots;
    for (int member = run->position.member, rank = slots->rank; member < count; member++) {
        if (member == rank)
            continue;
        const struct post *post = slots_look_at(run, member);
        if (!post) {
            run->position.member = member;
            return false;
        }
        if (unlikely(post_total(post) != total))
            run_fail(run, MPI_ERR_TRUNCATE, member);
        slots->leaves[member] = post_payload(post, slots, member);
    }
    return true;
}

/* For a member that has learnt that all have begun `step`. */
static inline void slots_note_all_reached(struct slots *slots, uint64_t step)
{
    slots->all_finished = step - 1;
}

void slots_reach_checkpoint(const struct slots *slots);

ALWAYS_INLINE void slots_next_step(struct run *run, bool all_met)
{
    struct slots *slots = run->slots;
    if (all_met)
        slots_note_all_reached(slots, slots->step);
    else if (unlikely(slots->has_checkpoints) && slots->step % CHECKPOINT_STEPS == 0)
        slots_reach_checkpoint(slots);
    slots->step++;
    run->position.phase = run->position.member = 0;
    run->moved = true;
}

/* `all_met` says that in this step every member hears from all others. All say the same. */
ALWAYS_INLINE void slots_finish(struct run *run, bool all_met)
{
    struct slots *slots = run->slots;
    /* Pairs with the acquire in look_at_boards. */
    atomic_store_explicit(&slots->own->finished.value, slots->step, memory_order_release);
    slots_next_step(run, all_met);
    if (unlikely(slots_may_have_sleepers(slots)))
        slots_wake_waiting(slots);
}

/* Goes on to the next step, in which the posts of this one can still be read: finishing that one
 * finishes both. A post in it so says nothing about this step, and it must not end as `all_met`. */
static inline void slots_begin_paired_step(struct run *run)
{
    slots_next_step(run, false);
}

/* Takes a reduction through one step for each piece of its elements. `step` returns true when it
 * has finished one, of `count` elements from `offset` bytes on. */
ALWAYS_INLINE bool slots_reduce_in_pieces(struct run *run,
                                          bool (*step)(struct run *, int64_t offset, int64_t count))
{
    const struct collective *call = run->call;
    int64_t element = run->reduction.element, *done = &run->position.done;
    int64_t count = call->bytes ? call->count : 0, piece = count;
    if (unlikely(call->bytes > run->slots->lockstep_piece_bytes))
        piece = max64(1, run->slots->lockstep_piece_bytes / element);
    do {
        if (!step(run, *done * element, min64(piece, count - *done)))
            return false;
        *done += piece;
    } while (unlikely(*done < count) && !run->error);
    return true;
}

#endif

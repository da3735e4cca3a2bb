/* Shared slots: how the members of a communicator show each other data without messages.
 *
 * Every member has a *board* in shared memory (see board.h). All members go through the same
 * numbered *steps*. In a step a member may *claim* room on its board, fill it and *post* it, and
 * read the others' posts of that step. Then it *finishes* the step. Step s uses post s % 16.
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

#include "coll/leases.h"
#include "coll/run.h"
#include "p2p/progress.h"
#include "wait/spin.h"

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
    bool crowded; /* agreed by all, unlike wait_is_oversubscribed */
    bool has_checkpoints, under_memcheck;
    uint32_t trades;        /* see trade.h */
    uint32_t pair_meetings; /* see pair.c */
    uint32_t claimed_line;  /* for this step's note */
    /* How much of one block to post in a step. Small pieces fill a pipeline sooner; where all ranks
     * post and read in lockstep, they only add waits. */
    int64_t piece_bytes, lockstep_piece_bytes;
    int64_t room_per_member; /* see board_room_per_member */
    int laggard;             /* the member that was furthest behind at the last look */
    int common_writer;       /* the latest to post in the common stretch */
    struct choice choices[COLL_KINDS];
    struct hierarchy hierarchy;
    struct leases own_leases, common_leases;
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

static inline char *post_payload(const struct post *post, const struct slots *slots, int owner)
{
    uint32_t offset = post_offset(post);
    return offset ? slots->bulk_areas[owner] + offset : (char *)post->data;
}

static inline char *slots_payload_of(const struct slots *slots, int member)
{
    return post_payload(slots_post_of(slots, member), slots, member);
}

/* Spends the run's glances until the post is ready. Returns false if they did not suffice. */
bool post_glance_at(struct run *run, const struct post *post);

/* Whether the post is of the run's current step. */
static inline bool post_is_ready(struct run *run, const struct post *post)
{
    return post_is_of(post, run->slots->step) || (run->glances > 0 && post_glance_at(run, post));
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

/* The common stretch is for steps in which one member posts and all others read. Whoever posts,
 * the same few lines then stay in use. The writer claims the room, and every reader notes that. */
char *slots_claim_common(struct run *run, int64_t bytes);
const char *slots_read_common(struct slots *slots, int writer, int64_t bytes);

void slots_fill_large(struct slots *slots, char *room, const void *from, int64_t bytes);

/* Copies into claimed room. */
ALWAYS_INLINE void slots_fill(struct slots *slots, char *room, const void *from, int64_t bytes)
{
    if (bytes < LEAST_PLANNED_BYTES)
        copy_any_near(room, from, bytes);
    else
        slots_fill_large(slots, room, from, bytes);
}

/* Claims the bulk room of the step before once more, with what is in it. False if it must wait. */
bool slots_claim_again(struct run *run);

/* For a member that knows that nobody will read this step's payload any more. The next claim can
 * then use the same lines. */
static inline void slots_drop_claim(struct slots *slots)
{
    leases_at(&slots->own_leases, slots->step)->end = 0;
}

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

/* The most to claim in each of two paired steps. It is a third of the stretch, so that wherever the
 * first lies, the second fits before or after it. */
static inline int64_t slots_paired_bytes(const struct slots *slots)
{
    return (slots->own_leases.end - slots->own_leases.start) / 3 & -2 * CACHE_LINE;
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

/* The shared memory of slots.h. Every member has a *control block* and a *bulk area*:
 *
 *   control block: | flag 0 | ... | flag 15 | hops | finished | meetings | counters | pair line |
 *   flag line:     | step | total size, where the payload is | a payload of up to 48 bytes |
 *   bulk area:     | pair buffers (see swap.h) | own region | common region, on rank 0 only |
 *
 * A flag has a cache line to itself, so a small payload arrives with the news of it. Larger ones go
 * to the bulk area. That is a block of its own so that the control blocks lie close together: a
 * rank that visits a thousand of them then needs few page tables. */
#ifndef HEARTH_COLL_CONTROL_H
#define HEARTH_COLL_CONTROL_H

#include "coll/hierarchy.h"

enum {
    SLOTS_DEPTH = 16,
    MOST_HOPS = 8,
    FLAG_INLINE_BYTES = 48,
    PAIR_BYTES = 16,
    FLAG_LINE_BITS = 16,
    FLAG_HAS_ROW = 1 << (FLAG_LINE_BITS - 1), /* added to the line: see allgather.c */
    MOST_STEP_BYTES = 128 * KIB,
    CHECKPOINT_STEPS = 8,
    CHECKPOINT_COUNTERS = 4,
};

/* Where the parts of a bulk area start, in units of slots_step_bytes. */
enum { OWN_REGION = 1, COMMON_REGION = 3, BULK_END = 5 };

/* Large buffers start near a page boundary, and a copy is slow between nearly equal offsets in two
 * pages. So the common region, which is copied most, is moved by this much. */
enum { COMMON_SKEW = 2 * KIB };

struct flag_line {
    _Alignas(CACHE_LINE) _Atomic uint64_t step; /* publishes the rest */
    /* The publisher's idea of the call's size, above the payload's line in the bulk area; line 0
     * stands for `data`. */
    uint64_t note;
    char data[FLAG_INLINE_BYTES];
};

/* No call has this size, so every reader of a note with it sees the disagreement. */
#define NOTE_OF_DISAGREEMENT (UINT64_MAX << FLAG_LINE_BITS)

/* Added to the total of a flag that has a directory (see irregular.c). Ranks that disagree about a
 * size may choose different algorithms, and must not take one kind of payload for the other. */
#define TOTAL_OF_DIRECTORY (INT64_C(1) << (63 - FLAG_LINE_BITS))

/* These lie two lines apart because processors fetch lines in pairs. */
struct shared_word {
    _Alignas(CACHE_LINE) _Atomic uint64_t value;
    _Alignas(CACHE_LINE) char unused[CACHE_LINE];
};

/* A team's lines, on its leader's control block. Any of its members may write them. */
struct meeting {
    _Alignas(CACHE_LINE) _Atomic uint32_t arrivals[SLOTS_DEPTH]; /* by step, like the flags */
    _Alignas(CACHE_LINE) _Atomic uint32_t checkpoints[CHECKPOINT_COUNTERS];
    struct flag_line result;
    _Alignas(CACHE_LINE) char unused[CACHE_LINE];
};

/* See pair.c. */
struct pair_line {
    _Alignas(CACHE_LINE) _Atomic uint64_t arrivals[2]; /* each member's latest step on this line */
    struct pair_value {
        int64_t bytes;
        char data[PAIR_BYTES];
    } values[2];
    _Alignas(CACHE_LINE) char unused[CACHE_LINE];
};

/* In their owner's job; 0 if there is none. */
struct slots_address {
    shared_address control, bulk_area;
};

struct control_block {
    /* Written by the owner; in the tree algorithm also by whoever merges its value. */
    struct flag_line flags[SLOTS_DEPTH];
    struct flag_line hops[2][MOST_HOPS]; /* see hops.h */
    struct shared_word finished;         /* written by the owner: its latest finished step */

    /* Written by any member. */
    struct meeting meetings[HIERARCHY_LEVELS]; /* of the teams that the owner leads */
    struct shared_word waiting;                /* for the owner to finish a step: see slots.c */
    struct shared_word has_sleepers;           /* on rank 0's control block: see slots_wake_all */
    struct shared_word publications;           /* on rank 0's control block: see slots_wake */
    struct shared_word checkpoint; /* on rank 0's control block: the latest that all reached */
    struct pair_line pair_line;    /* on rank 0's control block */
    _Atomic int departures;        /* on rank 0's control block */

    struct slots_address address; /* written by the owner at the start */
};

static_assert(sizeof(struct flag_line) == CACHE_LINE, "a flag is one cache line");
static_assert(sizeof(struct pair_line) == 2 * CACHE_LINE, "a pair meets on one cache line");
static_assert((BULK_END * MOST_STEP_BYTES + COMMON_SKEW) / CACHE_LINE < FLAG_HAS_ROW,
              "a note can name any line");
static_assert((CHECKPOINT_COUNTERS - 1) * CHECKPOINT_STEPS > SLOTS_DEPTH,
              "a checkpoint is over before anyone needs its counter again");

/* The most that one reservation may ask for. A rank that visits every bulk area needs a page table
 * for each 2 MiB of them, so beyond 256 members they shrink, until a step has 32 bytes for each. */
static inline int64_t slots_step_bytes(int size)
{
    enum { ALL_MEMBERS_BYTES = 256 * MOST_STEP_BYTES, LEAST_PER_MEMBER = 32 };
    int bits = ceil_log2(size);
    return min64(MOST_STEP_BYTES,
                 max64(ALL_MEMBERS_BYTES >> bits, (int64_t)LEAST_PER_MEMBER << bits));
}

/* What a step can hold for each member, if it holds something for all. The parts stay aligned,
 * since a user's operation works on them where they are. */
static inline int64_t slots_room_per_member(int size)
{
    int64_t step = slots_step_bytes(size), room = step / size;
    return room >= CACHE_LINE ? room & -(int64_t)CACHE_LINE : step >> ceil_log2(size);
}

static inline size_t bulk_area_bytes(int rank, int size)
{
    int64_t step = slots_step_bytes(size);
    return rank == 0 ? BULK_END * step + COMMON_SKEW : COMMON_REGION * step;
}

static inline int64_t flag_total(const struct flag_line *flag)
{
    return (int64_t)(flag->note >> FLAG_LINE_BITS);
}

/* Where the payload starts in the bulk area; 0 if it is in the flag. */
static inline uint32_t flag_offset(const struct flag_line *flag)
{
    return flag->note % FLAG_HAS_ROW * CACHE_LINE;
}

static inline bool flag_is_of(const struct flag_line *flag, uint64_t step)
{
    /* Pairs with the release below. */
    return atomic_load_explicit(&flag->step, memory_order_acquire) == step;
}

static inline void flag_publish(struct flag_line *flag, uint64_t step)
{
    atomic_store_explicit(&flag->step, step, memory_order_release);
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

#endif

/* The ring: wrap-around of blocks and of marks, growing, shrinking, credits and the budget.
 *
 * Mirrors ring_publish, ring_publish_at_block_end, turn_block, ring_has_consumed, ring_peek,
 * ring_consume and ring_reader_turn_block in queues/ring.[ch], and outbox_charge and inbox_refund in
 * shm/channel.h. The shuttle has a model of its own.
 *
 * Holds: every message arrives once, whole and in order; the reader never touches a freed block;
 * no more than the budget is under way, and the ring stays within BLOCKS blocks. */
/* variant: BURST */

/* The search can afford a long run or a deep backlog, and not both at once. */
#if defined(BURST) || defined(FAULT_CREDIT_IGNORED)
#define MESSAGES 8
#define BUDGET 6
#else
#define MESSAGES 12
#define BUDGET 2
#endif
#define SLOTS 2        /* in a block */
#define BLOCKS 5       /* numbered from 1 */
#define BUSY_BLOCKS 2
#define KEPT_BLOCKS 2
#define MARKS 11       /* for 2^29: more than the ring's slots, fewer than the messages */

#define CREDIT 1
#define REFUNDED 2
#define LINK(b) (3 + ((b) - 1) * (1 + 2 * SLOTS))
#define MARK(b, s) (LINK(b) + 1 + 2 * (s))
#define BODY(b, s) (MARK(b, s) + 1)
#define CELLS LINK(BLOCKS + 1)
#define THREADS 2
#include "memory.inc"

/* Without the shuttle, a mark is a count that wraps, and a constant. */
#ifdef FAULT_MARK_MAY_BE_ZERO
#define ring_mark(n) ((n) % MARKS)
#else
#define ring_mark(n) ((n) % MARKS + 128)
#endif

#ifdef FAULT_RELAXED_MARK
#define MARK_ORDER RELAXED
#else
#define MARK_ORDER RELEASE
#endif

bool is_allocated[BLOCKS + 1];
byte consumed;

/* The writer's own. */
byte next[BLOCKS + 1], free_after[BLOCKS + 1], block_count, known_credit;
hidden byte i;

inline ring_has_consumed(count, answer)
{
    d_step {
        known_credit = (known_credit < count -> load(CREDIT) : known_credit);
        answer = known_credit >= count
    }
}

inline add_block_after(previous)
{
    d_step {
        i = 1;
        do
        :: is_allocated[i] -> i++; assert(i <= BLOCKS)
        :: else -> break
        od;
        is_allocated[i] = true;
        next[i] = next[previous];
        next[previous] = i;
        block_count++
    }
}

/* The block is zeroed here, for its next use. */
inline remove_block_after(previous)
{
    d_step {
        is_allocated[next[previous]] = false;
        for (i : LINK(next[previous]) .. LINK(next[previous] + 1) - 1) { memory[i] = 0 }
        i = next[previous];
        next[previous] = next[i];
        next[i] = 0;
        free_after[i] = 0;
        block_count--
    }
}

inline turn_block()
{
    free_after[block] = published;
    if
    :: block_count < BUSY_BLOCKS -> is_free = false /* deserves_block, sooner or later */
    :: ring_has_consumed(free_after[next[block]], is_free)
#ifdef FAULT_CREDIT_IGNORED
    :: block_count > 1 -> is_free = true
#endif
    fi;
    if
    :: !is_free -> add_block_after(block)
    :: is_free && block_count > KEPT_BLOCKS ->
        ring_has_consumed(free_after[next[next[block]]], is_free);
        if
        :: is_free -> remove_block_after(block)
        :: else
        fi
    :: else
    fi;
    if
    :: load(LINK(block)) != next[block] -> store(LINK(block), next[block], RELAXED)
    :: else
    fi
}

active proctype writer()
{
    byte published, charge_limit = BUDGET, block = 1, slot;
    bool is_free;
    d_step { is_allocated[1] = true; next[1] = 1; block_count = 1 }
    do
    :: published == MESSAGES -> break
    :: d_step { /* outbox_charge */
            published < MESSAGES && published < BUDGET + load(REFUNDED);
            charge_limit = (published < charge_limit -> charge_limit : BUDGET + load(REFUNDED));
            published++;
            assert(published <= charge_limit && published - consumed <= BUDGET)
        }
        store(BODY(block, slot), published, RELAXED);
        if
        :: slot < SLOTS - 1 -> atomic { store(MARK(block, slot), ring_mark(published), MARK_ORDER); slot++ }
        :: else ->
#ifdef FAULT_MARK_BEFORE_LINK
            store(MARK(block, slot), ring_mark(published), MARK_ORDER);
            turn_block();
#else
            turn_block();
            store(MARK(block, slot), ring_mark(published), MARK_ORDER);
#endif
            d_step {
                block = next[block];
                slot = 0;
                is_free = false
            }
        fi
    od
}

active proctype reader()
{
    byte block = 1, slot;
    do
    :: consumed == MESSAGES -> break
    :: consumed < MESSAGES && load(MARK(block, slot)) == ring_mark(consumed + 1) ->
        d_step {
            consumed++;
            assert(is_allocated[block] && load(BODY(block, slot)) == consumed);
            memory[BODY(block, slot)] = 0 /* only to spare the search some states */
        }
        store(REFUNDED, consumed, RELAXED);
        d_step {
            assert(is_allocated[block]);
            block = (slot == SLOTS - 1 -> load(LINK(block)) : block);
            slot = (slot + 1) % SLOTS;
            assert(is_allocated[block])
        }
        store(CREDIT, consumed, RELEASE)
    od
}

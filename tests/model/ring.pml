/* The ring: wrap-around of blocks and of marks, the stop, jumps, and going home.
 *
 * Mirrors ring_publish_in_block, ring_is_at_stop, ring_pass_stop, ring_jump, ring_has_consumed,
 * ring_peek, ring_consume and ring_follow_jump in queues/ring.[ch], and outbox_publish,
 * outbox_pass_stop, outbox_go_home and inbox_follow_jump in shm/channel.[ch]. A ring that need not
 * jump does so by chance. The reply slot has a model of its own.
 *
 * Holds: every message arrives once, whole and in order; neither end touches a freed block; there
 * is always a slot for a jump. */

#define MESSAGES 7
#define HOME 1
#define BLOCKS 3 /* home, and two from the heap */
#define size(b) (b == HOME -> 3 : 4)
#define MARKS 5  /* for 2^29: more than a block's slots, fewer than the messages */
#define JUMP 100 /* plus the block */

#define CREDIT 1
#define MARK(b, s) (2 + 2 * (4 * ((b) - 1) + (s)))
#define BODY(b, s) (MARK(b, s) + 1)
#define CELLS MARK(BLOCKS + 1, 0)
#define THREADS 2
#include "memory.inc"

/* Without the reply slot, a mark is a count that wraps, and a constant. */
#ifdef FAULT_MARK_MAY_BE_ZERO
#define mark_of(n) ((n) % MARKS)
#else
#define mark_of(n) ((n) % MARKS + 128)
#endif

#ifdef FAULT_RELAXED_MARK
#define MARK_ORDER RELAXED
#else
#define MARK_ORDER RELEASE
#endif

#ifdef FAULT_NO_SLOT_KEPT_FOR_JUMP
#define LEAST_FREE 1
#else
#define LEAST_FREE 2
#endif

#define min(a, b) ((a) < (b) -> (a) : (b))
#define max(a, b) ((a) > (b) -> (a) : (b))

bool is_taken[BLOCKS + 1]; /* from the heap */
hidden byte i;

inline publish(body)
{
    atomic {
        assert((block == HOME || is_taken[block]) && memory[BODY(block, slot)] == 0);
        store(BODY(block, slot), body, RELAXED)
    }
    atomic { store(MARK(block, slot), mark_of(published), MARK_ORDER); published++ }
}

inline jump()
{
    publish(JUMP + next);
    d_step { block = next; next = 0; slot = 0; stop = size(block) - 2; before = published }
}

inline pass_stop()
{
    d_step {
        slot = slot % size(block);
        known = (known < published - (size(block) - 1) / 2 -> load(CREDIT) : known);
#ifdef FAULT_CREDIT_IGNORED
        free = size(block);
#else
        free = size(block) - (published - max(known, before));
#endif
        stop = slot + max(0, min(free - LEAST_FREE, size(block) - slot - 1))
    }
    if
    :: d_step { free >= LEAST_FREE; free = 0 }
    :: d_step { /* the real heap always has a block */
            !is_taken[2] || !is_taken[3];
            next = (is_taken[2] -> 3 : 2);
            is_taken[next] = true;
            free = 0
        }
        jump()
    fi
}

#ifdef FAULT_HOME_WHILE_READER_MAY_BE_THERE
#define is_empty true
#else
#define is_empty (load(CREDIT) == published)
#endif

inline go_home()
{
#ifndef FAULT_HOME_NOT_CLEARED
    atomic {
        store(MARK(HOME, 0), 0, RELAXED);
        store(MARK(HOME, 1), 0, RELAXED);
        store(MARK(HOME, 2), 0, RELAXED)
    }
#endif
    next = HOME;
    jump()
}

active proctype writer()
{
    byte sent, published, known, before, block = HOME, slot, stop = 1, next, free;
    do
    :: sent == MESSAGES -> break
    :: d_step { sent < MESSAGES; sent++ }
        publish(sent);
        if
        :: d_step { slot != stop; slot++ }
        :: d_step { slot == stop; slot++ } pass_stop()
        fi
    :: d_step { sent < MESSAGES && block != HOME && is_empty; known = load(CREDIT) } go_home()
    od
}

/* It clears each body, so that the writer's assertion can tell a free slot. */
active proctype reader()
{
    byte received, consumed, block = HOME, slot, left;
    do
    :: received == MESSAGES -> break
    :: d_step {
            load(MARK(block, slot)) == mark_of(consumed);
            i = memory[BODY(block, slot)];
            memory[BODY(block, slot)] = 0;
            consumed++;
            if
            :: i > JUMP -> left = block; block = i - JUMP; slot = 0
            :: else -> received++; assert(i == received); slot = (slot + 1) % size(block)
            fi;
            assert(block == HOME || is_taken[block])
        }
        store(CREDIT, consumed, RELEASE);
        d_step { /* the block is zeroed here, for its next use */
            if
            :: left > HOME ->
                is_taken[left] = false;
                for (i : MARK(left, 0) .. BODY(left, 3)) { memory[i] = 0 }
            :: else
            fi;
            left = 0
        }
    od
}

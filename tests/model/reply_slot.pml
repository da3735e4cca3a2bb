/* The reply slot: one slot that two opposite rings share.
 *
 * Mirrors ring_reserve, ring_publish, ring_publish_reply, ring_peek, ring_consume and
 * ring_share_reply_slot in queues/ring.[ch]. Each ring is one block that never wraps: see ring.pml.
 * A jump goes in the block whoever holds the reply slot, so here any message may.
 *
 * Holds: however each side mixes sending and reading, every message arrives once, whole and in
 * order. */

#define MESSAGES 4 /* each way */

#define REPLY 1
#define SLOT(side, n) (3 + 2 * ((side) * (MESSAGES + 1) + (n)))
#define MARK(slot) (slot)
#define BODY(slot) ((slot) + 1)
#define CELLS SLOT(2, 0)
#define THREADS 2
#include "memory.inc"

#define IN_BLOCK 3
#define MARK_STEP 8

#ifdef FAULT_USES_NOT_MARKED
#define MARK_REPLY 0
#else
#define MARK_REPLY 4
#endif

#ifdef FAULT_ONE_FLIP_FOR_BOTH
#define FLIP(side) 1
#else
#define FLIP(side) (2 - (side))
#endif

#ifdef FAULT_RELAXED_MARK
#define MARK_ORDER RELAXED
#else
#define MARK_ORDER RELEASE
#endif

#define OTHER (1 - ME)
#define MESSAGE(side, n) (2 * (n) + (side))

active [2] proctype side()
{
    byte published, consumed, written_mark = IN_BLOCK, awaited_mark = IN_BLOCK;
    bool holds_reply = (ME == 0);
#define NEXT_WRITTEN SLOT(ME, written_mark / MARK_STEP)
#define NEXT_READ SLOT(OTHER, awaited_mark / MARK_STEP)
    do
    :: published == MESSAGES && consumed == MESSAGES -> break
    :: published < MESSAGES && holds_reply ->
        published++;
        store(BODY(REPLY), MESSAGE(ME, published), RELAXED);
        store(MARK(REPLY), written_mark ^ FLIP(ME), MARK_ORDER);
        d_step { written_mark = written_mark ^ MARK_REPLY; holds_reply = false }
    :: published < MESSAGES ->
        published++;
        store(BODY(NEXT_WRITTEN), MESSAGE(ME, published), RELAXED);
        store(MARK(NEXT_WRITTEN), written_mark, MARK_ORDER);
        written_mark = written_mark + MARK_STEP
    :: load(MARK(NEXT_READ)) == awaited_mark ->
        d_step {
            consumed++;
            assert(load(BODY(NEXT_READ)) == MESSAGE(OTHER, consumed));
            awaited_mark = awaited_mark + MARK_STEP
        }
    :: load(MARK(REPLY)) == (awaited_mark ^ FLIP(OTHER)) ->
        d_step {
            consumed++;
            assert(!holds_reply && load(BODY(REPLY)) == MESSAGE(OTHER, consumed));
            awaited_mark = awaited_mark ^ MARK_REPLY;
            holds_reply = true
        }
    od
}

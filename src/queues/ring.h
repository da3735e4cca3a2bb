/* A lock-free queue of cache lines from one writer to one reader.
 *
 * A message is ready when its *slot* starts with the *mark* that the reader expects next. The mark
 * shares the line with the message, so a message costs one line transfer. A slot never holds
 * anything but a message, so old contents cannot look like a mark.
 *
 * The slots form one *block*, which both ends go round. The reader stores its count of consumed
 * messages, the *credit*, where the writer can see it. The writer looks at that only when it
 * reaches its *stop*, the last slot that it knows to be free but one. That one is kept for a
 * *jump*: a message that sends the reader on to another block.
 *
 *     +--> | slot | jump | slot | slot | --+      +--> | slot | slot | slot | slot | slot | ... --+
 *     +--------------|---------------------+      +-------^---------------------------------------+
 *                    +------------------------------------+
 *
 * So a ring can start tiny, grow with its traffic and shrink again, and it is never full: a send
 * needs no later call by its sender. The layer above supplies the blocks, and bounds what is in
 * them.
 *
 * Two rings in opposite directions may share one more slot, their *reply slot*. Whoever has read a
 * message in it *holds* it, and puts its next message there. A prompt answer then finds the line
 * still in its writer's cache, where any other slot must first be taken from the polling reader.
 *
 *     mark:   | slots of blocks used so far | uses of the reply slot, modulo 2 | where it is |
 *
 * The first two fields keep the messages in order, since a writer cannot use the reply slot twice
 * before its reader has. */
#ifndef HEARTH_QUEUES_RING_H
#define HEARTH_QUEUES_RING_H

#include "base/compiler.h"

#include <stdatomic.h>

enum { RING_WRITE_AHEAD = 8 };

/* The parts of a mark. It is never 0, which a new block is full of. */
enum ring_place { RING_IN_REPLY_OUT = 1, RING_IN_REPLY_BACK = 2, RING_IN_BLOCK = 3 };
enum { RING_MARK_REPLY = 4, RING_MARK_STEP = 8 };

/* The one kind of message that is the ring's own. */
enum { RING_JUMP = UINT8_MAX };

/* The address is any number that means the same block to both ends. */
struct ring_block {
    uint64_t address;
    uint32_t size; /* in slots; at least 3 */
};

struct ring_slot {
    _Alignas(CACHE_LINE) _Atomic uint32_t mark;
    uint8_t kind;
    union {
        char message[CACHE_LINE - sizeof(uint64_t)];
        struct ring_block jump;
    };
};

struct ring_writer {
    struct ring_slot *slot, *stop; /* the next to fill */
    struct ring_slot *first, *end; /* of the block */
    struct ring_slot *reply;       /* NULL unless this end holds it */
    uint32_t mark;                 /* of the next message, if it goes in the block */
    uint16_t reply_flip;           /* the bits that are different if it goes in the reply slot */
    uint16_t write_ahead;          /* in slots */
    uint64_t published, known_credit;
    uint64_t published_before; /* the block's first message */
    const _Atomic uint64_t *credit;
};

/* Some fields are atomic only so that other threads may call ring_peek as a hint. */
struct ring_reader {
    _Atomic(struct ring_slot *) slot, reply;
    _Atomic uint32_t mark, reply_flip; /* as the writer's */
    uint64_t consumed;
    struct ring_slot *first, *end;
    _Atomic uint64_t *credit;
    struct ring_writer *answerer; /* this end of the opposite ring, if they share a reply slot */
};

/* Every block's marks start as 0, and so does the credit. */
void ring_writer_open(struct ring_writer *writer, const _Atomic uint64_t *credit,
                      struct ring_slot *slots, uint32_t size);
void ring_reader_open(struct ring_reader *reader, _Atomic uint64_t *credit, struct ring_slot *slots,
                      uint32_t size);

/* Each side calls this once, for its ends of the two rings, and just one of them `holds_it`. The
 * slot starts as zeros. Once it is sent, the other side reads no further until it has called. */
void ring_share_reply_slot(struct ring_writer *writer, struct ring_reader *reader,
                           struct ring_slot *reply, bool holds_it);

static inline struct ring_slot *ring_reserve(struct ring_writer *writer)
{
    return writer->reply ? writer->reply : writer->slot;
}

static inline void ring_set_mark(struct ring_slot *slot, uint32_t mark)
{
    /* Pairs with the acquires in ring_peek. */
    atomic_store_explicit(&slot->mark, mark, memory_order_release);
}

static inline void ring_publish_reply(struct ring_writer *writer)
{
    ring_set_mark(writer->reply, writer->mark ^ writer->reply_flip);
    writer->mark ^= RING_MARK_REPLY;
    writer->reply = NULL;
    writer->published++;
}

static inline void ring_publish_in_block(struct ring_writer *writer)
{
    struct ring_slot *slot = writer->slot++, *ahead = slot + writer->write_ahead;
    uint32_t mark = writer->mark;
    ring_set_mark(slot, mark);
    writer->mark = mark + RING_MARK_STEP;
    writer->published++;
    /* Otherwise a burst would wait for each line in turn to leave the reader's cache. */
    prefetch_for_writing(ahead < writer->end ? ahead : writer->first + (ahead - writer->end));
}

/* Whether the writer must call ring_pass_stop after it has published the next message. */
static inline bool ring_is_at_stop(const struct ring_writer *writer)
{
    return writer->slot == writer->stop && !writer->reply;
}

static inline void ring_publish(struct ring_writer *writer)
{
    if (writer->reply)
        ring_publish_reply(writer);
    else
        ring_publish_in_block(writer);
}

/* Sets the next stop. Returns at least how many slots are free; if that is less than 2, the writer
 * must jump before its next message. */
int64_t ring_pass_stop(struct ring_writer *writer);

/* May come between any two messages. `slots` is where the writer sees the block. */
void ring_jump(struct ring_writer *writer, struct ring_block block, struct ring_slot *slots);

/* Consumes a message of kind RING_JUMP. The block that held it is then free. */
void ring_follow_jump(struct ring_reader *reader, struct ring_slot *slots, uint32_t size);

/* Whether the reader is done with the first `count` messages. Touches its line only if need be. */
static inline bool ring_has_consumed(struct ring_writer *writer, uint64_t count)
{
    /* Pairs with the release in ring_count_consumed. */
    if (writer->known_credit < count)
        writer->known_credit = atomic_load_explicit(writer->credit, memory_order_acquire);
    return writer->known_credit >= count;
}

/* The oldest message, or NULL. */
static inline const struct ring_slot *ring_peek(const struct ring_reader *reader)
{
    const struct ring_slot *slot = atomic_load_explicit(&reader->slot, memory_order_relaxed);
    uint32_t mark = atomic_load_explicit(&reader->mark, memory_order_relaxed);
    if (atomic_load_explicit(&slot->mark, memory_order_acquire) == mark)
        return slot;
    slot = atomic_load_explicit(&reader->reply, memory_order_relaxed);
    mark ^= atomic_load_explicit(&reader->reply_flip, memory_order_relaxed);
    return atomic_load_explicit(&slot->mark, memory_order_acquire) == mark ? slot : NULL;
}

static inline void ring_count_consumed(struct ring_reader *reader, uint32_t next_mark)
{
    atomic_store_explicit(&reader->mark, next_mark, memory_order_relaxed);
    atomic_store_explicit(reader->credit, ++reader->consumed, memory_order_release);
}

/* `oldest` is what ring_peek gave, and no jump. */
static inline void ring_consume(struct ring_reader *reader, const struct ring_slot *oldest)
{
    struct ring_slot *slot = atomic_load_explicit(&reader->slot, memory_order_relaxed);
    uint32_t mark = atomic_load_explicit(&reader->mark, memory_order_relaxed);
    if (oldest == slot) {
        slot = likely(slot + 1 != reader->end) ? slot + 1 : reader->first;
        atomic_store_explicit(&reader->slot, slot, memory_order_relaxed);
        mark += RING_MARK_STEP;
    } else {
        reader->answerer->reply = (struct ring_slot *)oldest;
        mark ^= RING_MARK_REPLY;
    }
    ring_count_consumed(reader, mark);
}

#endif

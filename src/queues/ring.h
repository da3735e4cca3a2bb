/* A lock-free queue of cache lines from one writer to one reader.
 *
 * A message is ready when its *slot* starts with the *mark* that the reader expects next. The mark
 * shares the line with the message, so a message costs one line transfer. A slot never holds
 * anything but a message, so old contents cannot look like a mark.
 *
 * Slots come in *blocks*, linked in a circle:
 *
 *     +--> | slot | slot | slot | link |--> | slot | slot | slot | link |--+
 *     +--------------------------------------------------------------------+
 *
 * The reader stores its count of consumed messages, the *credit*, where the writer can see it. The
 * writer looks only at the end of a block, and if the next block is still in use it splices in a
 * new one. So the ring is never full: a send needs no later call by its sender, and no message is
 * stuck behind another. The layer above bounds what may be in it. The link is written before the
 * block's last mark, and read before the credit that frees the block.
 *
 * Two rings in opposite directions may share one more slot, their *shuttle*. Whoever has read a
 * message in it *holds* it, and puts its next message there. A prompt answer so finds the line
 * still in its writer's cache, where any other slot must first be taken from the polling reader.
 *
 *     mark:   | slots of blocks used so far | shuttle trips so far, modulo 2 | where it is |
 *
 * The first two fields keep the messages in order, since a writer cannot use the shuttle twice
 * before its reader has. */
#ifndef HEARTH_QUEUES_RING_H
#define HEARTH_QUEUES_RING_H

#include "base/compiler.h"

#include <stdatomic.h>

enum { RING_WRITE_AHEAD = 8, RING_BURST_AHEAD = 4 };

/* The parts of a mark. It is never 0, which a new block is full of. */
enum ring_place { RING_IN_SHUTTLE_OUT = 1, RING_IN_SHUTTLE_BACK = 2, RING_IN_BLOCK = 3 };
enum { RING_MARK_TRIP = 4, RING_MARK_STEP = 8 };

struct ring_slot {
    _Alignas(CACHE_LINE) _Atomic uint32_t mark;
    char message[CACHE_LINE - sizeof(uint32_t)];
};

/* Where blocks come from. An address is any number that means the same block to both ends. */
struct ring_memory {
    uint64_t (*allocate_zeroed)(struct ring_memory *memory, size_t bytes);
    void (*free)(struct ring_memory *memory, uint64_t address, size_t bytes);
    void *(*at)(struct ring_memory *memory, uint64_t address);
};

struct ring_writer {
    struct ring_slot *slot, *last; /* the next to fill, and the last of its block */
    struct ring_slot *next_block;  /* probably: it only guides prefetching */
    struct ring_slot *shuttle;     /* NULL unless this end holds it */
    uint32_t mark;                 /* of the next message, if it goes in a block */
    uint32_t shuttle_flip;         /* the bits that are different if it goes in the shuttle */
    uint64_t published;
    uint64_t known_credit;
    const _Atomic uint64_t *credit;
    struct ring_block *block;
    struct ring_memory *memory;
    uint32_t block_slots, block_count;
};

/* Some fields are atomic only so that other threads may call ring_peek as a hint. */
struct ring_reader {
    _Atomic(struct ring_slot *) slot, shuttle;
    _Atomic uint32_t mark, shuttle_flip; /* as the writer's */
    uint64_t consumed;
    struct ring_slot *last;
    _Atomic uint64_t *credit;
    struct ring_writer *answerer; /* this end of the opposite ring, if they share a shuttle */
    struct ring_memory *memory;
    uint32_t block_slots;
};

/* Returns the address of the first block, for the reader. `*credit` starts as 0. */
uint64_t ring_writer_open(struct ring_writer *writer, struct ring_memory *memory,
                          const _Atomic uint64_t *credit, uint32_t block_slots);
void ring_writer_close(struct ring_writer *writer);
void ring_reader_open(struct ring_reader *reader, struct ring_memory *memory,
                      _Atomic uint64_t *credit, uint32_t block_slots, uint64_t first_block);

/* Each side calls this once, for its ends of the two rings, and just one of them `holds_it`. The
 * shuttle starts as zeros. Once it is sent, the other side reads no further until it has called. */
void ring_share_shuttle(struct ring_writer *writer, struct ring_reader *reader,
                        struct ring_slot *shuttle, bool holds_it);

void ring_publish_at_block_end(struct ring_writer *writer);
struct ring_slot *ring_reader_turn_block(struct ring_reader *reader);

static inline struct ring_slot *ring_reserve(struct ring_writer *writer)
{
    return writer->shuttle ? writer->shuttle : writer->slot;
}

/* Whether publishing the next message will take a call. */
static inline bool ring_is_at_block_end(const struct ring_writer *writer)
{
    return writer->slot == writer->last && !writer->shuttle;
}

static inline void ring_set_mark(struct ring_slot *slot, uint32_t mark)
{
    /* Pairs with the acquires in ring_peek. */
    atomic_store_explicit(&slot->mark, mark, memory_order_release);
}

static inline void ring_publish_in_shuttle(struct ring_writer *writer)
{
    ring_set_mark(writer->shuttle, writer->mark ^ writer->shuttle_flip);
    writer->mark ^= RING_MARK_TRIP;
    writer->shuttle = NULL;
    writer->published++;
}

static inline void ring_publish_within_block(struct ring_writer *writer)
{
    struct ring_slot *ahead = writer->slot + RING_WRITE_AHEAD;
    uint32_t mark = writer->mark;
    ring_set_mark(writer->slot++, mark);
    writer->mark = mark + RING_MARK_STEP;
    writer->published++;
    /* Otherwise a burst would wait for each line in turn to leave the reader's cache. */
    prefetch_for_writing(ahead <= writer->last ? ahead
                                               : writer->next_block + (ahead - writer->last - 1));
}

static inline void ring_publish(struct ring_writer *writer)
{
    if (writer->shuttle)
        ring_publish_in_shuttle(writer);
    else if (unlikely(ring_is_at_block_end(writer)))
        ring_publish_at_block_end(writer);
    else
        ring_publish_within_block(writer);
}

/* Whether the reader is done with the first `count` messages. Touches its line only if need be. */
static inline bool ring_has_consumed(struct ring_writer *writer, uint64_t count)
{
    /* Pairs with the release in ring_consume. */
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
    slot = atomic_load_explicit(&reader->shuttle, memory_order_relaxed);
    mark ^= atomic_load_explicit(&reader->shuttle_flip, memory_order_relaxed);
    return atomic_load_explicit(&slot->mark, memory_order_acquire) == mark ? slot : NULL;
}

/* For a reader that will be busy with the oldest message while the next is written. */
static inline void ring_read_ahead(const struct ring_reader *reader, const struct ring_slot *oldest)
{
    const struct ring_slot *slot = atomic_load_explicit(&reader->slot, memory_order_relaxed);
    if (slot == oldest && slot != reader->last)
        __builtin_prefetch(slot + 1);
}

/* For a reader in the middle of a burst. Near a block's end the guess is wrong, and harmless. */
static inline void ring_read_burst_ahead(const struct ring_slot *oldest)
{
    __builtin_prefetch(address_plus(oldest, RING_BURST_AHEAD * sizeof *oldest));
}

/* `oldest` is what ring_peek gave. */
static inline void ring_consume(struct ring_reader *reader, const struct ring_slot *oldest)
{
    struct ring_slot *slot = atomic_load_explicit(&reader->slot, memory_order_relaxed);
    uint32_t mark = atomic_load_explicit(&reader->mark, memory_order_relaxed);
    if (oldest == slot) {
        slot = likely(slot != reader->last) ? slot + 1 : ring_reader_turn_block(reader);
        atomic_store_explicit(&reader->slot, slot, memory_order_relaxed);
        mark += RING_MARK_STEP;
    } else {
        reader->answerer->shuttle = (struct ring_slot *)oldest;
        mark ^= RING_MARK_TRIP;
    }
    atomic_store_explicit(&reader->mark, mark, memory_order_relaxed);
    atomic_store_explicit(reader->credit, ++reader->consumed, memory_order_release);
}

#endif

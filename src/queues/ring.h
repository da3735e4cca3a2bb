/* A lock-free queue of cache lines from one writer to one reader.
 *
 * The nth message is ready when its *slot* starts with the *mark* for n. The mark shares the line
 * with the message, so a message costs one line transfer and the reader polls nothing else. A slot
 * never holds anything but a message, so old contents cannot look like a mark.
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
 * block's last mark, and read before the credit that frees the block. */
#ifndef HEARTH_QUEUES_RING_H
#define HEARTH_QUEUES_RING_H

#include "base/compiler.h"

#include <stdatomic.h>

enum { RING_WRITE_AHEAD = 8, RING_READ_AHEAD = 4 };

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
    uint64_t published;
    uint64_t known_credit;
    const _Atomic uint64_t *credit;
    struct ring_block *block;
    struct ring_memory *memory;
    uint32_t block_slots, block_count;
};

/* `slot` and `consumed` are atomic only so that other threads may call ring_peek as a hint. */
struct ring_reader {
    _Atomic(struct ring_slot *) slot;
    _Atomic uint64_t consumed;
    struct ring_slot *last;
    _Atomic uint64_t *credit;
    struct ring_memory *memory;
    uint32_t block_slots;
};

/* Returns the address of the first block, for the reader. `*credit` starts as 0. */
uint64_t ring_writer_open(struct ring_writer *writer, struct ring_memory *memory,
                          const _Atomic uint64_t *credit, uint32_t block_slots);
void ring_writer_close(struct ring_writer *writer);
void ring_reader_open(struct ring_reader *reader, struct ring_memory *memory,
                      _Atomic uint64_t *credit, uint32_t block_slots, uint64_t first_block);

void ring_publish_at_block_end(struct ring_writer *writer);
struct ring_slot *ring_reader_turn_block(struct ring_reader *reader);

/* Never 0, which a new block is full of. */
static inline uint32_t ring_mark(uint64_t number)
{
    return (uint32_t)number | UINT32_C(1) << 31;
}

static inline struct ring_slot *ring_reserve(struct ring_writer *writer)
{
    return writer->slot;
}

static inline bool ring_is_at_block_end(const struct ring_writer *writer)
{
    return writer->slot == writer->last;
}

static inline void ring_set_mark(struct ring_slot *slot, uint64_t number)
{
    /* Pairs with the acquire in ring_peek. */
    atomic_store_explicit(&slot->mark, ring_mark(number), memory_order_release);
}

static inline void ring_publish_within_block(struct ring_writer *writer)
{
    struct ring_slot *ahead = writer->slot + RING_WRITE_AHEAD;
    ring_set_mark(writer->slot++, ++writer->published);
    /* Otherwise a burst would wait for each line in turn to leave the reader's cache. */
    prefetch_for_writing(ahead <= writer->last ? ahead
                                               : writer->next_block + (ahead - writer->last - 1));
}

static inline void ring_publish(struct ring_writer *writer)
{
    if (unlikely(ring_is_at_block_end(writer)))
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
    uint32_t mark = ring_mark(atomic_load_explicit(&reader->consumed, memory_order_relaxed) + 1);
    return atomic_load_explicit(&slot->mark, memory_order_acquire) == mark ? slot : NULL;
}

/* For a reader in the middle of a burst. Elsewhere it would only take lines from the writer. */
static inline void ring_read_ahead(const struct ring_reader *reader, int slots)
{
    const struct ring_slot *slot = atomic_load_explicit(&reader->slot, memory_order_relaxed);
    if (reader->last - slot >= slots)
        __builtin_prefetch(slot + slots);
}

static inline void ring_consume(struct ring_reader *reader)
{
    struct ring_slot *slot = atomic_load_explicit(&reader->slot, memory_order_relaxed);
    uint64_t consumed = atomic_load_explicit(&reader->consumed, memory_order_relaxed) + 1;
    slot = likely(slot != reader->last) ? slot + 1 : ring_reader_turn_block(reader);
    atomic_store_explicit(&reader->slot, slot, memory_order_relaxed);
    atomic_store_explicit(&reader->consumed, consumed, memory_order_relaxed);
    atomic_store_explicit(reader->credit, consumed, memory_order_release);
}

#endif

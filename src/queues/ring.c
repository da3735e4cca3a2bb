#include "queues/ring.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    /* A busy ring gets a few blocks unasked, so that one look at the credit frees several. */
    BUSY_BLOCKS = 4,
    TURNS_PER_BUSY_BLOCK = 4,
    KEPT_BLOCKS = 8, /* a ring that grew past this shrinks again as it is used */
};

/* The writer's private note of a block. */
struct ring_block {
    struct ring_block *next;
    struct ring_slot *slots;
    uint64_t address;
    uint64_t free_after; /* this many messages have been consumed */
};

static size_t block_bytes(const struct ring_writer *writer)
{
    return (writer->block_slots + 1) * sizeof(struct ring_slot);
}

static uint64_t *link_after(struct ring_slot *last)
{
    return (uint64_t *)(last + 1);
}

static struct ring_block *create_block(struct ring_writer *writer)
{
    struct ring_block *block = memory_zeroed(1, sizeof *block);
    block->address = writer->memory->allocate_zeroed(writer->memory, block_bytes(writer));
    block->slots = writer->memory->at(writer->memory, block->address);
    writer->block_count++;
    return block;
}

static void remove_block_after(struct ring_writer *writer, struct ring_block *previous)
{
    struct ring_block *block = previous->next;
    previous->next = block->next;
    writer->memory->free(writer->memory, block->address, block_bytes(writer));
    writer->block_count--;
    free(block);
}

static struct ring_slot *enter_block(struct ring_writer *writer, struct ring_block *block)
{
    writer->block = block;
    writer->next_block = block->next->slots;
    writer->last = block->slots + writer->block_slots - 1;
    return block->slots;
}

uint64_t ring_writer_open(struct ring_writer *writer, struct ring_memory *memory,
                          const _Atomic uint64_t *credit, uint32_t block_slots)
{
    *writer = (struct ring_writer){
        .mark = RING_IN_BLOCK, .credit = credit, .memory = memory, .block_slots = block_slots};
    struct ring_block *block = create_block(writer);
    block->next = block;
    writer->slot = enter_block(writer, block);
    return block->address;
}

void ring_writer_close(struct ring_writer *writer)
{
    while (writer->block_count > 0)
        remove_block_after(writer, writer->block);
}

static bool is_free(struct ring_writer *writer, const struct ring_block *block)
{
    return ring_has_consumed(writer, block->free_after);
}

static bool deserves_block(const struct ring_writer *writer)
{
    return writer->block_count < BUSY_BLOCKS && writer->published >= (uint64_t)writer->block_count *
                                                                         writer->block_slots *
                                                                         TURNS_PER_BUSY_BLOCK;
}

static struct ring_slot *turn_block(struct ring_writer *writer)
{
    struct ring_block *full = writer->block;
    full->free_after = writer->published;
    if (deserves_block(writer) || !is_free(writer, full->next)) {
        struct ring_block *added = create_block(writer);
        added->next = full->next;
        full->next = added;
    } else if (writer->block_count > KEPT_BLOCKS && is_free(writer, full->next->next)) {
        remove_block_after(writer, full);
    }
    /* An unchanged link is left alone, so that it stays in the reader's cache. */
    uint64_t *link = link_after(writer->last);
    if (*link != full->next->address)
        *link = full->next->address;
    return enter_block(writer, full->next);
}

void ring_publish_at_block_end(struct ring_writer *writer)
{
    struct ring_slot *slot = writer->slot;
    writer->published++;
    writer->slot = turn_block(writer);
    ring_set_mark(slot, writer->mark);
    writer->mark += RING_MARK_STEP;
    prefetch_for_writing(writer->slot + RING_WRITE_AHEAD - 1);
}

static struct ring_slot *read_block(struct ring_reader *reader, uint64_t address)
{
    struct ring_slot *slots = reader->memory->at(reader->memory, address);
    reader->last = slots + reader->block_slots - 1;
    return slots;
}

void ring_reader_open(struct ring_reader *reader, struct ring_memory *memory,
                      _Atomic uint64_t *credit, uint32_t block_slots, uint64_t first_block)
{
    static struct ring_slot never_sent;
    *reader = (struct ring_reader){.shuttle = &never_sent,
                                   .mark = RING_IN_BLOCK,
                                   .credit = credit,
                                   .memory = memory,
                                   .block_slots = block_slots};
    atomic_init(&reader->slot, read_block(reader, first_block));
}

void ring_share_shuttle(struct ring_writer *writer, struct ring_reader *reader,
                        struct ring_slot *shuttle, bool holds_it)
{
    uint32_t out = RING_IN_BLOCK ^ RING_IN_SHUTTLE_OUT, back = RING_IN_BLOCK ^ RING_IN_SHUTTLE_BACK;
    writer->shuttle = holds_it ? shuttle : NULL;
    writer->shuttle_flip = holds_it ? out : back;
    reader->answerer = writer;
    atomic_store_explicit(&reader->shuttle_flip, holds_it ? back : out, memory_order_relaxed);
    atomic_store_explicit(&reader->shuttle, shuttle, memory_order_relaxed);
}

struct ring_slot *ring_reader_turn_block(struct ring_reader *reader)
{
    return read_block(reader, *link_after(reader->last));
}

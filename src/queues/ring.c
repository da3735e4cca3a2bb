#include "queues/ring.h"

static_assert(sizeof(struct ring_slot) == CACHE_LINE, "a message costs one line");

static void enter_block(struct ring_writer *writer, struct ring_slot *slots, uint32_t size)
{
    writer->slot = writer->first = slots;
    writer->end = slots + size;
    writer->stop = writer->end - 2;
    writer->published_before = writer->published;
    /* In a small block, that far ahead is where the reader is. */
    writer->write_ahead = size >= 2 * RING_WRITE_AHEAD ? RING_WRITE_AHEAD : 0;
}

void ring_writer_open(struct ring_writer *writer, const _Atomic uint64_t *credit,
                      struct ring_slot *slots, uint32_t size)
{
    *writer = (struct ring_writer){.mark = RING_IN_BLOCK, .credit = credit};
    enter_block(writer, slots, size);
}

HOT int64_t ring_pass_stop(struct ring_writer *writer)
{
    int64_t size = writer->end - writer->first, published = (int64_t)writer->published;
    if (writer->slot == writer->end)
        writer->slot = writer->first;
    ring_has_consumed(writer, max64(0, published - (size - 1) / 2));
    int64_t oldest = max64((int64_t)writer->known_credit, (int64_t)writer->published_before);
    int64_t free = size - (published - oldest);
    writer->stop = writer->slot + max64(0, min64(free - 2, writer->end - writer->slot - 1));
    return free;
}

void ring_jump(struct ring_writer *writer, struct ring_block block, struct ring_slot *slots)
{
    writer->slot->kind = RING_JUMP;
    writer->slot->jump = block;
    ring_set_mark(writer->slot, writer->mark);
    writer->mark += RING_MARK_STEP;
    writer->published++;
    enter_block(writer, slots, block.size);
}

static void read_block(struct ring_reader *reader, struct ring_slot *slots, uint32_t size)
{
    reader->first = slots;
    reader->end = slots + size;
    atomic_store_explicit(&reader->slot, slots, memory_order_relaxed);
}

void ring_reader_open(struct ring_reader *reader, _Atomic uint64_t *credit, struct ring_slot *slots,
                      uint32_t size)
{
    static struct ring_slot never_sent;
    *reader = (struct ring_reader){.reply = &never_sent, .mark = RING_IN_BLOCK, .credit = credit};
    read_block(reader, slots, size);
}

void ring_follow_jump(struct ring_reader *reader, struct ring_slot *slots, uint32_t size)
{
    read_block(reader, slots, size);
    ring_count_consumed(reader,
                        atomic_load_explicit(&reader->mark, memory_order_relaxed) + RING_MARK_STEP);
}

void ring_share_reply_slot(struct ring_writer *writer, struct ring_reader *reader,
                           struct ring_slot *reply, bool holds_it)
{
    uint32_t out = RING_IN_BLOCK ^ RING_IN_REPLY_OUT, back = RING_IN_BLOCK ^ RING_IN_REPLY_BACK;
    writer->reply = holds_it ? reply : NULL;
    writer->reply_flip = holds_it ? out : back;
    reader->answerer = writer;
    atomic_store_explicit(&reader->reply_flip, holds_it ? back : out, memory_order_relaxed);
    atomic_store_explicit(&reader->reply, reply, memory_order_relaxed);
}

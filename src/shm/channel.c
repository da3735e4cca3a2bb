#include "shm/channel.h"

#include "base/settings.h"
#include "base/valgrind.h"
#include "shm/heap.h"
#include "shm/trim.h"

enum {
    /* At home the sender fetches the credit for every second message. A ring leaves once that has
     * cost about as much as the page faults that a block brings for both ends. */
    MESSAGES_AT_HOME = 24,
    RANKS_PER_STRIPE = 128,
    MOST_SLOTS = 1024, /* a longer queue takes a chain of blocks */
};

/* A rank touches every channel that leads to it or from it, and needs a page table for each 2 MiB
 * that has one. So the channels to a *stripe* of receivers lie together, and within it by sender.
 */
static enum heap_use stripe_of(const struct peer *receiver)
{
    int stripe = peer_rank_in_job(receiver) / RANKS_PER_STRIPE % (CHANNEL_STRIPES + 1);
    return stripe ? HEAP_CHANNELS + stripe - 1 : HEAP_RECORDS;
}

void outbox_open(struct outbox *outbox, struct peer *receiver, int lane, bool has_own_core)
{
    int node = heap_node_between(own_peer, receiver);
    shared_address address = heap_require(
        heap_allocate_zeroed(receiver->job, stripe_of(receiver), sizeof(struct channel), node));
    struct channel *channel = job_at(receiver->job, address);
    *outbox = (struct outbox){.channel = channel,
                              .receiver = receiver,
                              .address = address,
                              .lane = (uint8_t)lane,
                              .has_own_core = has_own_core,
                              .node = (int16_t)node};
    channel->sender = peer_name_of(own_peer);
    /* Another job's memory may go while the inbox lives on. Memcheck would take what comes back in
     * the slot for the padding that left in it. */
    channel->wants_reply_slot =
        has_own_core && receiver->job == own_job && receiver != own_peer && !under_memcheck();
    ring_writer_open(&outbox->ring, &channel->credit, channel->home, CHANNEL_HOME_SLOTS);
}

void inbox_open(struct inbox *inbox, shared_address address)
{
    struct channel *channel = inbox->channel = job_at(own_job, address);
    channel->inbox = inbox;
    inbox->address = address;
    ring_reader_open(&inbox->ring, &channel->credit, channel->home, CHANNEL_HOME_SLOTS);
}

/* The lower rank sends the reply slot only once it has both channels. The higher one has then
 * opened its outbox, and so pairs up, at the latest, when it opens the inbox to read. */
void channels_pair_up(struct outbox *outbox, struct inbox *inbox)
{
    if (!outbox->channel || !inbox->channel || !outbox->channel->wants_reply_slot ||
        !inbox->channel->wants_reply_slot)
        return;
    bool is_lower = own_peer < outbox->receiver;
    struct channel *from_lower = is_lower ? outbox->channel : inbox->channel;
    ring_share_reply_slot(&outbox->ring, &inbox->ring, &from_lower->reply, is_lower);
}

static bool is_at_home(const struct outbox *outbox)
{
    return outbox->ring.first == outbox->channel->home;
}

static void jump_to_new_block(struct outbox *outbox, int64_t size)
{
    struct job *job = outbox->receiver->job;
    shared_address address = heap_require(
        heap_allocate_zeroed(job, HEAP_BUFFERS, size * sizeof(struct ring_slot), outbox->node));
    ring_jump(&outbox->ring, (struct ring_block){address, size}, job_at(job, address));
}

/* A ring doubles when it is half full, so that one look at the credit frees many slots. */
HOT void outbox_pass_stop(struct outbox *outbox)
{
    struct ring_writer *ring = &outbox->ring;
    int64_t free = ring_pass_stop(ring), size = ring->end - ring->first;
    if (is_at_home(outbox)) {
        if (free < 2 ||
            (outbox->has_own_core && ring->published - ring->published_before >= MESSAGES_AT_HOME))
            jump_to_new_block(outbox, settings.ring_slots + 1);
    } else if (free < 2 || (2 * free < size && size < MOST_SLOTS)) {
        jump_to_new_block(outbox, min64(2 * size, MOST_SLOTS));
    }
}

int64_t outbox_block_bytes(const struct outbox *outbox)
{
    const struct ring_writer *ring = &outbox->ring;
    return !outbox->channel || is_at_home(outbox) ? 0 : (char *)ring->end - (char *)ring->first;
}

int64_t inbox_block_bytes(const struct inbox *inbox)
{
    return inbox->block ? (char *)inbox->ring.end - (char *)inbox->ring.first : 0;
}

bool outbox_go_home(struct outbox *outbox)
{
    if (!outbox_block_bytes(outbox) || !ring_has_consumed(&outbox->ring, outbox->ring.published))
        return false;
    struct ring_slot *home = outbox->channel->home;
    for (int i = 0; i < CHANNEL_HOME_SLOTS; i++)
        atomic_store_explicit(&home[i].mark, 0, memory_order_relaxed);
    ring_jump(&outbox->ring, (struct ring_block){0, CHANNEL_HOME_SLOTS}, home);
    return true;
}

void inbox_follow_jump(struct inbox *inbox, const struct ring_slot *jump)
{
    struct ring_block next = jump->jump;
    shared_address left = inbox->block;
    int64_t left_bytes = inbox_block_bytes(inbox);
    inbox->block = next.address;
    ring_follow_jump(&inbox->ring,
                     next.address ? job_at(own_job, next.address) : inbox->channel->home,
                     next.size);
    /* A page fault for a read would also map the 15 pages around, which hold other pairs' rings. */
    atomic_fetch_or_explicit(&inbox->ring.first->mark, 0, memory_order_relaxed);
    if (left)
        heap_free(own_job, left, left_bytes);
    if (inbox_block_bytes(inbox) > left_bytes)
        trim_note_growth(inbox_block_bytes(inbox) - left_bytes);
}

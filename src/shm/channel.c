#include "shm/channel.h"

#include "base/error.h"
#include "base/seams.h"
#include "base/settings.h"
#include "base/valgrind.h"
#include "shm/heap.h"

/* So that a rank with many equally busy neighbours does not keep changing its hot rings. */
enum { RINGS_PER_REVIEW = 4 };

static struct channel_memory *memory_of(struct ring_memory *memory)
{
    return CONTAINER_OF(memory, struct channel_memory, ring);
}

static uint64_t allocate_block(struct ring_memory *memory, size_t bytes)
{
    return heap_require(memory_of(memory)->job, bytes, memory_of(memory)->node);
}

static void free_block(struct ring_memory *memory, uint64_t address, size_t bytes)
{
    heap_free(memory_of(memory)->job, address, bytes);
}

static void *block_at(struct ring_memory *memory, uint64_t address)
{
    return job_at(memory_of(memory)->job, address);
}

static struct channel_memory memory_in(struct job *job, int node)
{
    return (struct channel_memory){{allocate_block, free_block, block_at}, job, node};
}

/* Another job's memory may be unmapped while the inbox lives on. On crowded cores no answer is
 * prompt. Memcheck would take what comes back in the shuttle for the padding that left in it. */
static bool wants_shuttle(const struct peer *peer)
{
    return peer->job == own_job && peer != own_peer && !under_memcheck();
}

void outbox_open(struct outbox *outbox, struct peer *receiver, int lane, uint64_t budget,
                 bool is_prompt)
{
    int node = heap_node_between(own_peer, receiver);
    shared_address address = heap_require(receiver->job, sizeof(struct channel), node);
    struct channel *channel = job_at(receiver->job, address);
    *outbox = (struct outbox){.channel = channel,
                              .receiver = receiver,
                              .charge_limit = budget,
                              .budget = budget,
                              .address = address,
                              .lane = lane,
                              .memory = memory_in(receiver->job, node)};
    channel->sender = peer_name_of(own_peer);
    channel->wants_shuttle = is_prompt && wants_shuttle(receiver);
    channel->block_slots = settings.ring_slots;
    channel->first_block = ring_writer_open(&outbox->ring, &outbox->memory.ring, &channel->credit,
                                            channel->block_slots);
}

/* The lower rank sends the shuttle only once it has both channels. The higher one has then opened
 * its outbox, and so pairs up, at the latest, when it opens the inbox to read. */
void channels_pair_up(struct outbox *outbox, struct inbox *inbox)
{
    if (!outbox->channel || !inbox->channel || !outbox->channel->wants_shuttle ||
        !inbox->channel->wants_shuttle)
        return;
    bool is_lower = own_peer < outbox->receiver;
    struct channel *from_lower = is_lower ? outbox->channel : inbox->channel;
    ring_share_shuttle(&outbox->ring, &inbox->ring, &from_lower->shuttle, is_lower);
}

static void ring_if_quiet(struct doorbell *doorbell, struct channel *channel,
                          shared_address address)
{
    uint32_t state = CHANNEL_QUIET;
    /* Pairs with the release in make_quiet, after which next_rung is free to be written. */
    if (atomic_load_explicit(&channel->state, memory_order_relaxed) != CHANNEL_QUIET ||
        !atomic_compare_exchange_strong_explicit(&channel->state, &state, CHANNEL_RUNG,
                                                 memory_order_acquire, memory_order_relaxed))
        return;
    seam_doorbell();
    shared_address first = atomic_load_explicit(&doorbell->first, memory_order_relaxed);
    /* Pairs with the acquire in mailroom_answer_doorbell. */
    do
        channel->next_rung = first;
    while (!atomic_compare_exchange_weak_explicit(&doorbell->first, &first, address,
                                                  memory_order_release, memory_order_relaxed));
}

void outbox_ring_doorbell(struct outbox *outbox)
{
    atomic_thread_fence(memory_order_seq_cst); /* pairs with the fence in make_quiet */
    ring_if_quiet(&outbox->receiver->record->doorbells[outbox->lane], outbox->channel,
                  outbox->address);
}

void mailroom_open(struct mailroom *mailroom, int lane)
{
    mailroom->doorbell = &own_peer->record->doorbells[lane];
}

static void adopt_channel(struct mailroom *mailroom, const struct mail_handler *handler,
                          struct channel *channel, shared_address address)
{
    struct peer *sender;
    int error = peer_find(channel->sender, &sender);
    if (error)
        die("cannot read a message from another job: %s", error_detail(error));
    struct inbox *inbox = channel->inbox = handler->inbox_for(mailroom, sender);
    inbox->channel = channel;
    inbox->sender = sender;
    inbox->address = address;
    inbox->memory = memory_in(own_job, NODE_ANY);
    ring_reader_open(&inbox->ring, &inbox->memory.ring, &channel->credit, channel->block_slots,
                     channel->first_block);
    channels_pair_up(handler->outbox_beside(inbox), inbox);
    struct inbox *neighbour = mailroom->next_swept ? mailroom->next_swept : inbox;
    inbox->next = mailroom->next_swept ? neighbour->next : inbox;
    neighbour->next = inbox;
    mailroom->next_swept = neighbour;
}

/* Nobody polls a quiet ring, so what is left in it goes back on the doorbell. */
static void make_quiet(struct mailroom *mailroom, struct inbox *inbox)
{
    atomic_store_explicit(&inbox->channel->state, CHANNEL_QUIET, memory_order_release);
    atomic_thread_fence(memory_order_seq_cst);
    if (ring_peek(&inbox->ring))
        ring_if_quiet(mailroom->doorbell, inbox->channel, inbox->address);
}

/* Looks at one hot ring, and evicts it if it has been idle since its last turn. Returns its place
 * if so, and otherwise -1. */
static int review_hot_ring(struct mailroom *mailroom)
{
    int place = mailroom->next_reviewed = (mailroom->next_reviewed + 1) % MAILROOM_HOT;
    struct inbox *inbox = mailroom_hot_inbox(mailroom, place);
    if (inbox->consumed_at_review != inbox->ring.consumed) {
        inbox->consumed_at_review = inbox->ring.consumed;
        return -1;
    }
    make_quiet(mailroom, inbox);
    mailroom->next_swept = inbox;
    return place;
}

static bool make_hot(struct mailroom *mailroom, struct inbox *inbox)
{
    int count = mailroom_hot_count(mailroom), place = count;
    if (count == MAILROOM_HOT)
        place = ++inbox->rings % RINGS_PER_REVIEW == 0 ? review_hot_ring(mailroom) : -1;
    if (place < 0)
        return false;
    atomic_store_explicit(&inbox->channel->state, CHANNEL_HOT, memory_order_relaxed);
    atomic_store_explicit(&mailroom->hot[place], inbox, memory_order_release);
    atomic_store_explicit(&mailroom->hot_count, count + (place == count), memory_order_release);
    return true;
}

/* Turns the doorbell's stack over, so that the sender who rang first is served first. */
static shared_address oldest_first(shared_address newest)
{
    shared_address first = 0;
    while (newest) {
        struct channel *channel = job_at(own_job, newest);
        shared_address older = channel->next_rung;
        channel->next_rung = first;
        first = newest;
        newest = older;
    }
    return first;
}

void mailroom_answer_doorbell(struct mailroom *mailroom, const struct mail_handler *handler)
{
    shared_address address =
        oldest_first(atomic_exchange_explicit(&mailroom->doorbell->first, 0, memory_order_acquire));
    while (address) {
        struct channel *channel = job_at(own_job, address);
        if (!channel->inbox)
            adopt_channel(mailroom, handler, channel, address);
        address = channel->next_rung;
        handler->drain(mailroom, channel->inbox);
        if (!make_hot(mailroom, channel->inbox))
            make_quiet(mailroom, channel->inbox);
    }
}

bool mailroom_sweep(struct mailroom *mailroom, const struct mail_handler *handler, bool all)
{
    struct inbox *first = mailroom->next_swept, *inbox = first;
    bool found = false;
    while (inbox) {
        if (ring_peek(&inbox->ring)) {
            handler->drain(mailroom, inbox);
            ring_if_quiet(mailroom->doorbell, inbox->channel, inbox->address);
            found = true;
        }
        inbox = mailroom->next_swept = inbox->next;
        if (!all || inbox == first)
            break;
    }
    return found;
}

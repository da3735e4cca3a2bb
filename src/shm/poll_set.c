#include "shm/poll_set.h"

#include "base/error.h"

/* A doorbell costs about as much as this many looks at an idle ring. Each look delays a message on
 * another ring, or in a large set at least an idle poll. */
enum { LOOKS_PER_DOORBELL = 1024 };

/* A job's set-up has partners that get up to this many, and more of them in a larger job. */
enum { BRIEF_MESSAGES = 32 };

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
    /* Pairs with the acquire in poll_set_answer_doorbell. */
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

void poll_set_open(struct poll_set *set, int lane, int most)
{
    set->doorbell = &own_peer->record->doorbells[lane];
    set->most = most;
    set->polls_until_review = LOOKS_PER_DOORBELL;
}

static void set_inbox(struct poll_set *set, int i, struct inbox *inbox)
{
    atomic_store_explicit(&set->inboxes[i], inbox, memory_order_release);
}

static void set_count(struct poll_set *set, int count)
{
    atomic_store_explicit(&set->count, count, memory_order_release);
}

/* Nobody polls a quiet ring, so what is left in it goes back on the doorbell. */
static void ring_if_left(struct poll_set *set, struct inbox *inbox)
{
    atomic_thread_fence(memory_order_seq_cst);
    if (ring_peek(&inbox->ring))
        ring_if_quiet(set->doorbell, inbox->channel, inbox->address);
}

static void make_quiet(struct poll_set *set, struct inbox *inbox)
{
    atomic_store_explicit(&inbox->channel->state, CHANNEL_QUIET, memory_order_release);
    ring_if_left(set, inbox);
}

static uint32_t messages_since_review(const struct inbox *inbox)
{
    return (uint32_t)inbox->ring.consumed - inbox->consumed_at_review;
}

/* Returns false if the ring should leave the set. */
static bool review_ring(struct poll_set *set, struct inbox *inbox, int64_t messages, bool is_large)
{
    if (atomic_load_explicit(&inbox->channel->state, memory_order_relaxed) != CHANNEL_POLLED) {
        ring_if_left(set, inbox);
        return false;
    }
    bool may_idle = !is_large && inbox->ring.consumed > BRIEF_MESSAGES;
    int64_t missed = may_idle ? inbox->messages_missed + messages : LOOKS_PER_DOORBELL;
    inbox->messages_missed = messages_since_review(inbox) ? 0 : min64(missed, LOOKS_PER_DOORBELL);
    inbox->consumed_at_review = (uint32_t)inbox->ring.consumed;
    /* As in make_quiet, but the next review fences: here it would wait for each line in turn. */
    if (inbox->messages_missed == LOOKS_PER_DOORBELL)
        atomic_store_explicit(&inbox->channel->state, CHANNEL_QUIET, memory_order_release);
    return true;
}

void poll_set_review(struct poll_set *set)
{
    int count = poll_set_count(set), kept = 0;
    int64_t messages = set->turned_away;
    for (int i = 0; i < count; i++)
        messages += messages_since_review(poll_set_inbox(set, i));
    for (int i = 0; i < count; i++) {
        struct inbox *inbox = poll_set_inbox(set, i);
        inbox->is_polled = review_ring(set, inbox, messages, count > POLL_SET_STEADY);
        if (inbox->is_polled)
            set_inbox(set, kept++, inbox);
    }
    set->owes_full_sweep |= kept < count;
    set_count(set, kept);
    set->turned_away = 0;
    set->polls_until_review = LOOKS_PER_DOORBELL;
}

static bool start_polling(struct poll_set *set, struct inbox *inbox)
{
    int count = poll_set_count(set);
    if (!inbox->is_polled && count == set->most) {
        set->turned_away++;
        return false;
    }
    atomic_store_explicit(&inbox->channel->state, CHANNEL_POLLED, memory_order_relaxed);
    inbox->messages_missed = 0;
    if (!inbox->is_polled) {
        inbox->is_polled = inbox->was_ever_polled = true;
        inbox->consumed_at_review = (uint32_t)inbox->ring.consumed - 1;
        set_inbox(set, count, inbox);
        set_count(set, count + 1);
    }
    return true;
}

static void adopt_channel(struct poll_set *set, const struct poll_handler *handler,
                          struct channel *channel, shared_address address)
{
    struct peer *sender;
    int error = peer_find(channel->sender, &sender);
    if (error)
        die("cannot read a message from another job: %s", error_detail(error));
    struct inbox *inbox = handler->open(set, sender, address);
    struct inbox *neighbour = set->next_swept ? set->next_swept : inbox;
    inbox->next = set->next_swept ? neighbour->next : inbox;
    neighbour->next = inbox;
    set->next_swept = neighbour;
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

void poll_set_answer_doorbell(struct poll_set *set, const struct poll_handler *handler)
{
    shared_address address =
        oldest_first(atomic_exchange_explicit(&set->doorbell->first, 0, memory_order_acquire));
    while (address) {
        struct channel *channel = job_at(own_job, address);
        if (!channel->inbox)
            adopt_channel(set, handler, channel, address);
        address = channel->next_rung;
        counter_add(&set->doorbells, 1);
        handler->drain(set, channel->inbox);
        if (!start_polling(set, channel->inbox))
            make_quiet(set, channel->inbox);
    }
}

bool poll_set_sweep(struct poll_set *set, const struct poll_handler *handler, bool before_sleep)
{
    struct inbox *first = set->next_swept, *inbox = first;
    bool found = false, all = before_sleep && set->owes_full_sweep;
    set->owes_full_sweep &= !all;
    while (inbox) {
        if ((!all || inbox->was_ever_polled) && ring_peek(&inbox->ring)) {
            handler->drain(set, inbox);
            if (!inbox->is_polled)
                ring_if_left(set, inbox);
            found = true;
        }
        inbox = set->next_swept = inbox->next;
        if (!all || inbox == first)
            break;
    }
    return found;
}

/* What the lanes give back at a tick of the trim thread: see shm/trim.h. The thread only frees
 * memory. It matches nothing and completes nothing, so the program need not expect it. */
#include "p2p/engine.h"
#include "p2p/unexpected.h"

/* A ring's reader is ready for it to go home for this long, since only its writer can send it. */
enum { TICKS_OF_HOPE = 4 };

static void trim_link(struct link *link, struct trim_report *report, bool all)
{
    uint32_t packets = (uint32_t)(link->outbox.ring.published + link->inbox.ring.consumed);
    link->idle_ticks =
        packets == link->packets_at_tick ? min64(link->idle_ticks + 1, TICKS_OF_HOPE) : 0;
    if (job_is_retired(link->peer->job))
        return;
    if (link->idle_ticks > 0 || all)
        report->has_freed |= outbox_go_home(&link->outbox);
    const struct packet *packet = link->inbox.block ? link_peek(link) : NULL;
    if (packet && packet->kind == PACKET_JUMP) {
        inbox_follow_jump(&link->inbox, (const struct ring_slot *)packet);
        report->has_freed = true;
    }
    link->packets_at_tick = (uint32_t)(link->outbox.ring.published + link->inbox.ring.consumed);
    if (link->idle_ticks < TICKS_OF_HOPE)
        report->held_bytes += outbox_block_bytes(&link->outbox) + inbox_block_bytes(&link->inbox);
}

/* A few spares could pin all of a burst's slabs, so none stays. */
static void trim_messages(struct lane *lane, struct trim_report *report, bool all)
{
    bool is_idle = all || lane->unexpected.next_sequence == lane->unexpected_at_tick;
    report->wants_ticks |= lane->spare_message_count == MESSAGE_MOST_SPARES;
    while (lane->spare_messages)
        message_destroy(lane, message_take_spare(lane));
    slabs_trim(&lane->records, is_idle);
    lane->unexpected_at_tick = lane->unexpected.next_sequence;
    report->held_bytes +=
        (int64_t)(counter_read(&lane->unexpected.depth) * sizeof(struct unexpected_message)) +
        slabs_idle_bytes(&lane->records);
}

/* Until then its receiver may look at the cursor of a send that has ended. */
static bool has_let_go_of_cursors(struct link *link)
{
    return job_is_retired(link->peer->job) ||
           ring_has_consumed(&link->outbox.ring, link->last_rendezvous_packet);
}

static void trim_lane(struct lane *lane, struct trim_report *report, bool all)
{
    cells_trim(&lane->cells, report, all);
    returned_trim(&lane->returned, report, all);
    bool may_free_cursors = true;
    for (struct link *link = lane->links; link; link = link->next) {
        may_free_cursors = may_free_cursors && has_let_go_of_cursors(link);
        trim_link(link, report, all);
    }
    cursors_trim(&lane->cursors, &lane->records, report, may_free_cursors);
    trim_messages(lane, report, all);
}

void lanes_trim(struct trim_report *report, bool all)
{
    for (unsigned open = atomic_load_explicit(&lanes_open, memory_order_acquire); open;
         open &= open - 1) {
        struct lane *lane = &lanes[__builtin_ctz(open)];
        struct thread *owner;
        if (!biased_lock_borrow(&lane->lock, lane->number, &owner))
            return;
        trim_lane(lane, report, all);
        biased_lock_give_back(&lane->lock, owner);
    }
}

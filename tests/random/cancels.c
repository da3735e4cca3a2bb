/* Cancellation, and operations that must not complete. Whichever way a cancellation goes, both ends
 * must agree, and the message must arrive once or leave the buffer untouched. */
#include "calls.h"
#include "team.h"

enum { TAG = 1 };

/* One message on the strand's `aside` communicator. */
struct delivery {
    int from, to;
    struct message message;
};

static struct delivery draw_delivery(void)
{
    struct delivery delivery;
    delivery.from = (int)below(PLAN, world_size);
    delivery.to = (int)below(PLAN, world_size);
    delivery.message = (struct message){delivery.from, TAG, .amount = amount_draw_any(1)};
    delivery.message.key = roll(PLAN);
    return delivery;
}

static struct pending *start_send(struct delivery delivery, enum mode mode)
{
    struct message message = delivery.message;
    struct pending *send = pending_new(buffer_holding(message.amount, message.key), NULL);
    call_start_send(send, mode, (struct address){delivery.to, TAG, strand.aside});
    return send;
}

static struct pending *start_receive(struct delivery delivery)
{
    struct pending *receive = pending_new(NULL, buffer_new(delivery.message.amount));
    call_start_receive(receive, (struct address){delivery.from, TAG, strand.aside});
    return receive;
}

static void finish_receive(struct pending *receive, struct delivery delivery)
{
    pending_expect(receive, delivery.message);
    pending_wait(receive);
}

static bool cancel(struct pending *pending, MPI_Status *status)
{
    MPI_Cancel(&pending->request);
    request_complete(&pending->request, status);
    return was_cancelled(status);
}

void step_cancel_send(void)
{
    struct delivery delivery = draw_delivery();
    bool is_posted = one_in(PLAN, 2), cancelled = false;
    struct pending *receive =
        world_rank == delivery.to && is_posted ? start_receive(delivery) : NULL;
    MPI_Status status;
    if (world_rank == delivery.from) {
        struct pending *send = start_send(delivery, one_in(OWN, 2) ? STANDARD : SYNCHRONOUS);
        cancelled = cancel(send, &status);
        pending_retire(send, &status);
    }
    cancelled = pass_note(delivery.from, delivery.to, cancelled);
    if (world_rank == delivery.to) {
        struct dice own = strand.own; /* the outcome must not change the later steps */
        receive = receive ? receive : start_receive(delivery);
        if (cancelled) {
            expect_equal(strand.label, "the cancelled flag of a cancelled send's receive",
                         cancel(receive, &status), true);
            pending_retire(receive, &status);
        } else {
            finish_receive(receive, delivery);
        }
        strand.own = own;
    }
    pass_note(delivery.to, delivery.from, 0); /* keeps the next message from that receive */
}

void step_cancel_receive(void)
{
    struct delivery delivery = draw_delivery();
    if (world_rank == delivery.from)
        pending_keep(start_send(delivery, mode_draw(OWN)), READY);
    if (world_rank != delivery.to)
        return;
    struct pending *receive = start_receive(delivery);
    MPI_Status status;
    bool cancelled = cancel(receive, &status);
    struct dice own = strand.own; /* the outcome must not change the later steps */
    if (!cancelled)
        pending_expect(receive, delivery.message);
    pending_retire(receive, &status);
    if (cancelled)
        finish_receive(start_receive(delivery), delivery);
    strand.own = own;
}

void step_synchronous(void)
{
    struct delivery delivery = draw_delivery();
    struct pending *send = world_rank == delivery.from ? start_send(delivery, SYNCHRONOUS) : NULL;
    pass_note(delivery.from, delivery.to, 0);
    pass_note(delivery.to, delivery.from, 0);
    if (send) {
        int done;
        MPI_Test(&send->request, &done, MPI_STATUS_IGNORE);
        expect_equal(strand.label, "whether it completed before its receive", done, false);
        pending_keep(send, READY);
    }
    pass_note(delivery.from, delivery.to, 0);
    if (world_rank == delivery.to)
        finish_receive(start_receive(delivery), delivery);
}

/* Receives that other messages have to get past, and a probe that must find nothing. */
void step_decoy(void)
{
    struct team *team = team_draw();
    int owner = team_draw_rank(team);
    struct amount room = amount_draw(element_draw(), KIB, 1);
    if (team->rank != owner)
        return;
    for (size_t left = between(OWN, 1, 20); left; left--) {
        int source = one_in(OWN, 2) ? MPI_ANY_SOURCE : (int)below(OWN, team->size), found;
        MPI_Iprobe(source, TAG_NEVER_SENT, team->comm, &found, MPI_STATUS_IGNORE);
        expect_equal(strand.label, "whether a probe found what was never sent", found, false);
        struct pending *decoy = pending_new(NULL, buffer_new(room));
        call_start_receive(decoy, (struct address){source, TAG_NEVER_SENT, team->comm});
        pending_keep(decoy, DECOY);
    }
}

/* Cancellation, and operations that must not complete. Whichever way a cancellation goes, both ends
 * must agree, and the message must arrive once or leave the buffer untouched. */
#include "calls.h"
#include "team.h"

enum { TAG = 1 };

/* One message on the strand's `aside` communicator. */
struct errand {
    int from, to;
    struct message message;
};

static struct errand draw_errand(void)
{
    struct errand errand;
    errand.from = (int)below(PLAN, world_size);
    errand.to = (int)below(PLAN, world_size);
    errand.message = (struct message){errand.from, TAG, .amount = amount_draw_any(1)};
    errand.message.key = roll(PLAN);
    return errand;
}

static struct pending *start_send(struct errand errand, enum mode mode)
{
    struct message message = errand.message;
    struct pending *send = pending_new(buffer_holding(message.amount, message.key), NULL);
    call_start_send(send, mode, (struct address){errand.to, TAG, strand.aside});
    return send;
}

static struct pending *start_receive(struct errand errand)
{
    struct pending *receive = pending_new(NULL, buffer_new(errand.message.amount));
    call_start_receive(receive, (struct address){errand.from, TAG, strand.aside});
    return receive;
}

static void finish_receive(struct pending *receive, struct errand errand)
{
    pending_expect(receive, errand.message);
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
    struct errand errand = draw_errand();
    bool is_posted = one_in(PLAN, 2), cancelled = false;
    struct pending *receive = world_rank == errand.to && is_posted ? start_receive(errand) : NULL;
    MPI_Status status;
    if (world_rank == errand.from) {
        struct pending *send = start_send(errand, one_in(OWN, 2) ? STANDARD : SYNCHRONOUS);
        cancelled = cancel(send, &status);
        pending_retire(send, &status);
    }
    cancelled = pass_note(errand.from, errand.to, cancelled);
    if (world_rank == errand.to) {
        struct dice own = strand.own; /* the outcome must not change the later steps */
        receive = receive ? receive : start_receive(errand);
        if (cancelled) {
            expect_equal(strand.label, "the cancelled flag of a cancelled send's receive",
                         cancel(receive, &status), true);
            pending_retire(receive, &status);
        } else {
            finish_receive(receive, errand);
        }
        strand.own = own;
    }
    pass_note(errand.to, errand.from, 0); /* keeps the next errand from that receive */
}

void step_cancel_receive(void)
{
    struct errand errand = draw_errand();
    if (world_rank == errand.from)
        pending_keep(start_send(errand, mode_draw(OWN)), READY);
    if (world_rank != errand.to)
        return;
    struct pending *receive = start_receive(errand);
    MPI_Status status;
    bool cancelled = cancel(receive, &status);
    struct dice own = strand.own; /* the outcome must not change the later steps */
    if (!cancelled)
        pending_expect(receive, errand.message);
    pending_retire(receive, &status);
    if (cancelled)
        finish_receive(start_receive(errand), errand);
    strand.own = own;
}

void step_synchronous(void)
{
    struct errand errand = draw_errand();
    struct pending *send = world_rank == errand.from ? start_send(errand, SYNCHRONOUS) : NULL;
    pass_note(errand.from, errand.to, 0);
    pass_note(errand.to, errand.from, 0);
    if (send) {
        int done;
        MPI_Test(&send->request, &done, MPI_STATUS_IGNORE);
        expect_equal(strand.label, "whether it completed before its receive", done, false);
        pending_keep(send, READY);
    }
    pass_note(errand.from, errand.to, 0);
    if (world_rank == errand.to)
        finish_receive(start_receive(errand), errand);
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

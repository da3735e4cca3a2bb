/* Sends and receives whose matching the model can foretell.
 *
 * Between one sender and one receiver, the order of each one's calls decides what matches what,
 * whatever the timing. The model keeps the unmatched *halves* in a list, and pairs each new half
 * with the oldest that fits. MPI_ANY_SOURCE is used only with a *signed* tag, which a single rank
 * sends; races.c has the wildcards whose outcome is open. */
#include "calls.h"
#include "team.h"

#include <stdlib.h>

struct envelope {
    int source, destination, tag;
};

struct half {
    bool is_send;
    struct envelope envelope; /* a receive's tag may be MPI_ANY_TAG */
    struct amount amount;     /* for a receive, the room */
    uint64_t key;
    struct pending *pending; /* on the rank that waits for the match */
    struct half *next;
};

/* The digits of a tag are its variety, its signer or else the team's size, and the strand. */
static int draw_tag(const struct team *team, int source)
{
    int signer = one_in(PLAN, 2) ? source : team->size;
    int variety = (int)below(PLAN, strand.tag_variety);
    return (variety * (team->size + 1) + signer) * MOST_STRANDS + strand.index;
}

static bool is_signed(const struct team *team, int tag)
{
    return tag != MPI_ANY_TAG && tag / MOST_STRANDS % (team->size + 1) != team->size;
}

static struct envelope draw_envelope(const struct team *team)
{
    struct envelope envelope;
    envelope.source = team_draw_rank(team);
    envelope.destination = team_draw_rank(team);
    if (envelope.destination == envelope.source && !one_in(PLAN, 8))
        envelope.destination = (envelope.source + 1) % team->size;
    envelope.tag = draw_tag(team, envelope.source);
    return envelope;
}

static bool fit(struct envelope a, struct envelope b)
{
    return a.source == b.source && a.destination == b.destination &&
           (a.tag == b.tag || a.tag == MPI_ANY_TAG || b.tag == MPI_ANY_TAG);
}

/* Removes and returns the oldest half of the wanted kind that fits, if any. */
static struct half *take_match(struct team *team, bool is_send, struct envelope envelope)
{
    for (struct half **link = &team->open, *half; (half = *link); link = &half->next)
        if (half->is_send == is_send && fit(half->envelope, envelope)) {
            *link = half->next;
            if (half->pending)
                half->pending->state = READY;
            return half;
        }
    return NULL;
}

static void leave_open(struct team *team, struct half half)
{
    struct half **link = &team->open;
    while (*link)
        link = &(*link)->next;
    *link = allocate(1, sizeof half);
    **link = half;
}

static struct message message_of(const struct half *send)
{
    return (struct message){send->envelope.source, send->envelope.tag, send->amount, send->key};
}

/* Returns the operation if it has to be told of its match. */
static struct pending *make_send(const struct team *team, const struct half *half, enum mode mode,
                                 bool may_block)
{
    struct pending *send = pending_new(buffer_holding(half->amount, half->key), NULL);
    struct address to = {half->envelope.destination, half->envelope.tag, team->comm};
    may_block |= mode == BUFFERED;
    if (may_block && one_in(OWN, 2)) {
        call_send(send, mode, to);
        return NULL;
    }
    call_start_send(send, mode, to);
    if (one_in(OWN, 30)) {
        MPI_Request_free(&send->request);
        send->is_persistent = false;
        pending_keep(send, ABANDONED);
        return NULL;
    }
    pending_keep(send, may_block ? READY : UNMATCHED);
    return may_block ? NULL : send;
}

/* With `is_awaited`, the caller will see to the receive before the sender's next call. Returns
 * whether a posted receive matched. */
static bool plan_send(struct team *team, struct envelope envelope, size_t most_bytes,
                      bool is_awaited)
{
    struct half send = {true, envelope, .key = roll(PLAN)};
    struct half *receive = take_match(team, false, envelope);
    enum mode mode = mode_draw(PLAN);
    if (!receive) {
        send.amount = amount_draw(element_draw(), most_bytes, 1);
    } else {
        send.amount = receive->amount;
        if (one_in(PLAN, 4))
            send.amount = amount_draw(send.amount.element, amount_bytes(send.amount), 1);
        if (receive->pending)
            pending_expect(receive->pending, message_of(&send));
        if (one_in(PLAN, 10)) {
            mode = READY_MODE;
            pass_note(team->members[envelope.destination], team->members[envelope.source], 0);
        }
    }
    bool is_matched = receive != NULL;
    free(receive);
    if (team->rank == envelope.source)
        send.pending = make_send(team, &send, mode, is_matched || is_awaited);
    if (!is_matched)
        leave_open(team, send);
    return is_matched;
}

static struct address pattern_of(const struct team *team, struct envelope envelope)
{
    bool from_any = is_signed(team, envelope.tag) && one_in(OWN, 2);
    return (struct address){from_any ? MPI_ANY_SOURCE : envelope.source, envelope.tag, team->comm};
}

static void receive_matched(struct pending *receive, MPI_Message *matched)
{
    if (one_in(OWN, 2)) {
        MPI_Status status;
        MPI_Mrecv(ARGUMENTS(receive->received), matched, &status);
        pending_retire(receive, &status);
    } else {
        MPI_Imrecv(ARGUMENTS(receive->received), matched, &receive->request);
        pending_keep(receive, READY);
    }
}

/* The message is on its way, so any call may be used. */
static void receive_sent(struct message message, struct address from)
{
    struct amount room = message.amount;
    room.count += one_in(OWN, 4) ? below(OWN, 100) : 0;
    struct pending *receive = pending_new(NULL, buffer_new(room));
    pending_expect(receive, message);
    MPI_Message matched = MPI_MESSAGE_NULL;
    if (one_in(OWN, 4)) {
        MPI_Status status;
        call_probe(from, one_in(OWN, 2) ? &matched : NULL, &status);
        expect_status(strand.label, &status, message, room.element.type);
    }
    if (matched != MPI_MESSAGE_NULL) {
        receive_matched(receive, &matched);
    } else if (one_in(OWN, 2)) {
        call_receive(receive, from);
    } else {
        call_start_receive(receive, from);
        pending_keep(receive, READY);
    }
}

static void plan_receive(struct team *team, struct envelope envelope, size_t most_bytes)
{
    if (!team->is_shared && one_in(PLAN, 5))
        envelope.tag = MPI_ANY_TAG;
    bool is_mine = team->rank == envelope.destination;
    struct half *send = take_match(team, true, envelope);
    if (send) {
        if (is_mine)
            receive_sent(message_of(send), pattern_of(team, envelope));
        free(send);
        return;
    }
    struct half receive = {false, envelope, .amount = amount_draw(element_draw(), most_bytes, 1)};
    if (is_mine) {
        receive.pending = pending_new(NULL, buffer_new(receive.amount));
        call_start_receive(receive.pending, pattern_of(team, envelope));
        pending_keep(receive.pending, UNMATCHED);
    }
    leave_open(team, receive);
}

static size_t count_open(const struct team *team)
{
    size_t count = 0;
    for (const struct half *half = team->open; half; half = half->next)
        count++;
    return count;
}

/* Aims at one open half. An older one may be hit instead, but either way one is matched. */
static void answer(struct team *team, size_t position)
{
    const struct half *half = team->open;
    while (position--)
        half = half->next;
    struct envelope envelope = half->envelope;
    if (envelope.tag == MPI_ANY_TAG)
        envelope.tag = draw_tag(team, envelope.source);
    if (half->is_send)
        plan_receive(team, envelope, SIZE_MAX);
    else
        plan_send(team, envelope, SIZE_MAX, false);
}

void team_settle(struct team *team)
{
    enum { OLDEST_FIRST, NEWEST_FIRST, SHUFFLED, ORDERS };
    size_t order = below(PLAN, ORDERS);
    for (size_t left = count_open(team); left; left--)
        answer(team, order == OLDEST_FIRST ? 0 : order == SHUFFLED ? below(PLAN, left) : left - 1);
}

void step_send(void)
{
    struct team *team = team_draw();
    plan_send(team, draw_envelope(team), SIZE_MAX, false);
}

void step_receive(void)
{
    struct team *team = team_draw();
    plan_receive(team, draw_envelope(team), SIZE_MAX);
}

void step_answer(void)
{
    struct team *team = team_draw();
    if (team->open)
        answer(team, below(PLAN, count_open(team)));
}

static bool has_open_send(const struct team *team, struct envelope envelope)
{
    for (const struct half *half = team->open; half; half = half->next)
        if (half->is_send && fit(half->envelope, envelope))
            return true;
    return false;
}

/* Both ends may block. Sometimes the message goes back and forth. */
void step_transfer(void)
{
    struct team *team = team_draw();
    struct envelope envelope = draw_envelope(team);
    for (size_t turns = one_in(PLAN, 8) ? between(PLAN, 2, 12) : 1; turns; turns--) {
        if (!plan_send(team, envelope, SIZE_MAX, envelope.source != envelope.destination))
            while (has_open_send(team, envelope))
                plan_receive(team, envelope, SIZE_MAX);
        envelope = (struct envelope){envelope.destination, envelope.source,
                                     draw_tag(team, envelope.destination)};
    }
}

/* Deepens one rank's queue of posted receives or of unexpected messages. */
void step_burst(void)
{
    static const size_t sizes[] = {8, 64, 64, 2 * KIB, 20 * KIB};
    struct team *team = team_draw();
    struct envelope envelope = draw_envelope(team);
    bool of_sends = one_in(PLAN, 2), from_one = one_in(PLAN, 2);
    size_t most_bytes = PICK(PLAN, sizes);
    for (size_t left = between(PLAN, 10, one_in(PLAN, 8) ? 1500 : 150); left; left--) {
        if (!from_one)
            envelope.source = (int)below(PLAN, team->size);
        envelope.tag = draw_tag(team, envelope.source);
        if (of_sends)
            plan_send(team, envelope, most_bytes, false);
        else
            plan_receive(team, envelope, most_bytes);
    }
    if (one_in(PLAN, 2) || count_open(team) > 2000)
        team_settle(team);
}

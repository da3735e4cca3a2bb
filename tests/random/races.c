/* Many ranks send to one, which receives with wildcards. Which sender wins is open, so the model
 * judges afterwards: taking the receives in the order that they were posted, each must have got the
 * oldest message that it fits among those left from the sender that its status names. */
#include "calls.h"
#include "team.h"

#include <stdlib.h>

enum { RACE_TAGS = 3, MOST_POSTED = 24 };

struct race {
    struct team *team;
    int receiver;
    struct amount room;
    bool senders_block; /* then only receives that fit everything are safe */
    struct message *messages;
    size_t count; /* of those not yet received, in each sender's order */
};

static bool fits(struct address pattern, int source, int tag)
{
    return (pattern.rank == MPI_ANY_SOURCE || source == MPI_ANY_SOURCE || pattern.rank == source) &&
           (pattern.tag == MPI_ANY_TAG || tag == MPI_ANY_TAG || pattern.tag == tag);
}

/* Whether a message is left for the pattern, whatever the receives before it take. */
static bool is_safe(const struct race *race, struct address pattern, const struct address earlier[],
                    size_t earlier_count)
{
    size_t fitting = 0, competitors = 0;
    for (size_t i = 0; i < race->count; i++)
        fitting += fits(pattern, race->messages[i].source, race->messages[i].tag);
    for (size_t i = 0; i < earlier_count; i++)
        competitors += fits(pattern, earlier[i].rank, earlier[i].tag);
    return fitting > competitors;
}

static struct address draw_pattern(const struct race *race, const struct address earlier[],
                                   size_t earlier_count)
{
    struct address any = {MPI_ANY_SOURCE, MPI_ANY_TAG, race->team->comm}, pattern = any;
    struct message aim = race->messages[below(OWN, race->count)];
    if (one_in(OWN, 3))
        pattern.rank = aim.source;
    if (one_in(OWN, 2))
        pattern.tag = aim.tag;
    return !race->senders_block && is_safe(race, pattern, earlier, earlier_count) ? pattern : any;
}

static struct message take_due(struct race *race, struct address pattern, int source)
{
    size_t i = 0;
    while (i < race->count &&
           (race->messages[i].source != source || !fits(pattern, source, race->messages[i].tag)))
        i++;
    if (i == race->count)
        wrong(strand.label, "a message came from %d, which has none left that fits", source);
    struct message due = race->messages[i];
    for (race->count--; i < race->count; i++)
        race->messages[i] = race->messages[i + 1];
    return due;
}

static void receive_several(struct race *race)
{
    struct address patterns[MOST_POSTED];
    struct pending *receives[MOST_POSTED];
    size_t count = between(OWN, 1, smaller(race->count, MOST_POSTED));
    for (size_t i = 0; i < count; i++) {
        patterns[i] = draw_pattern(race, patterns, i);
        receives[i] = pending_new(NULL, buffer_new(race->room));
        call_start_receive(receives[i], patterns[i]);
    }
    for (size_t i = 0; i < count; i++) {
        MPI_Status status;
        request_complete(&receives[i]->request, &status);
        pending_expect(receives[i], take_due(race, patterns[i], status.MPI_SOURCE));
        pending_retire(receives[i], &status);
    }
}

static void receive_one(struct race *race)
{
    struct address pattern = draw_pattern(race, NULL, 0);
    struct pending *receive = pending_new(NULL, buffer_new(race->room));
    MPI_Message matched = MPI_MESSAGE_NULL;
    MPI_Status status;
    if (one_in(OWN, 2)) {
        call_probe(pattern, one_in(OWN, 2) ? &matched : NULL, &status);
        struct message due = take_due(race, pattern, status.MPI_SOURCE);
        expect_status(strand.label, &status, due, due.amount.element.type);
        pending_expect(receive, due);
        pattern = (struct address){due.source, due.tag, pattern.comm};
    }
    if (matched != MPI_MESSAGE_NULL)
        MPI_Mrecv(ARGUMENTS(receive->received), &matched, &status);
    else
        MPI_Recv(ARGUMENTS(receive->received), pattern.rank, pattern.tag, pattern.comm, &status);
    if (!receive->has_message)
        pending_expect(receive, take_due(race, pattern, status.MPI_SOURCE));
    pending_retire(receive, &status);
}

static void send_own(const struct race *race, struct message message)
{
    struct pending *send = pending_new(buffer_holding(message.amount, message.key), NULL);
    struct address to = {race->receiver, message.tag, race->team->comm};
    if (race->senders_block && message.source != race->receiver) {
        call_send(send, mode_draw(OWN), to);
    } else {
        call_start_send(send, mode_draw(OWN), to);
        pending_keep(send, READY);
    }
}

void step_race(void)
{
    struct race race = {.team = team_draw_unshared()};
    struct team *team = race.team;
    team_settle(team);
    race.receiver = team_draw_rank(team);
    race.senders_block = one_in(PLAN, 3);
    race.count = between(PLAN, 2, 60 + 2 * team->size);
    race.room = amount_draw_any(race.count);
    race.messages = allocate(race.count, sizeof *race.messages);
    for (struct message *message = race.messages; message < race.messages + race.count; message++) {
        message->source = team_draw_rank(team);
        message->tag = TAG_RACE + (int)below(PLAN, RACE_TAGS);
        message->key = roll(PLAN);
        message->amount = one_in(PLAN, 2)
                              ? race.room
                              : amount_draw(race.room.element, amount_bytes(race.room), 1);
        if (message->source == team->rank)
            send_own(&race, *message);
    }
    if (team->rank == race.receiver) {
        /* What is drawn here depends on who wins, and must not change the later steps. */
        struct dice own = strand.own;
        while (race.count)
            (one_in(OWN, 3) ? receive_several : receive_one)(&race);
        strand.own = own;
    }
    if (team->rank >= 0)
        MPI_Barrier(team->comm); /* keeps later messages from the wildcards */
    free(race.messages);
}

/* Every member of a team sends to the one a fixed distance ahead, several times over, as in the
 * halo exchange of a solver. */
#include "calls.h"
#include "team.h"

struct exchange {
    struct address to, from; /* MPI_PROC_NULL at the ends of an open chain */
    int rank;
    struct amount amount;
    uint64_t key;
    size_t rounds;
};

static void load(const struct exchange *exchange, size_t round, struct buffer *buffer)
{
    buffer_load(buffer, 0, mix(exchange->key + round, exchange->rank),
                amount_bytes(exchange->amount));
}

static void expect(const struct exchange *exchange, size_t round, struct pending *receive)
{
    struct address from = exchange->from;
    struct message message = {from.rank, from.tag, exchange->amount,
                              mix(exchange->key + round, from.rank)};
    if (from.rank == MPI_PROC_NULL) {
        message.tag = MPI_ANY_TAG;
        message.amount.count = 0;
    }
    pending_expect(receive, message);
}

static void call_sendrecv(struct pending *both, struct address to, struct address from)
{
    MPI_Status status;
    if (both->sent)
        MPI_Sendrecv(ARGUMENTS(both->sent), to.rank, to.tag, ARGUMENTS(both->received), from.rank,
                     from.tag, to.comm, &status);
    else
        MPI_Sendrecv_replace(ARGUMENTS(both->received), to.rank, to.tag, from.rank, from.tag,
                             to.comm, &status);
    pending_retire(both, &status);
}

static void call_isendrecv(struct pending *both, struct address to, struct address from)
{
    if (both->sent)
        MPI_Isendrecv(ARGUMENTS(both->sent), to.rank, to.tag, ARGUMENTS(both->received), from.rank,
                      from.tag, to.comm, &both->request);
    else
        MPI_Isendrecv_replace(ARGUMENTS(both->received), to.rank, to.tag, from.rank, from.tag,
                              to.comm, &both->request);
    pending_keep(both, READY);
}

static void by_sendrecv(const struct exchange *exchange)
{
    for (size_t round = 0; round < exchange->rounds; round++) {
        struct pending *both = pending_new(NULL, buffer_new(exchange->amount));
        if (!one_in(OWN, 3))
            both->sent = buffer_new(exchange->amount);
        load(exchange, round, both->sent ? both->sent : both->received);
        expect(exchange, round, both);
        (one_in(OWN, 3) ? call_isendrecv : call_sendrecv)(both, exchange->to, exchange->from);
    }
}

static void start_both(struct pending *send, struct pending *receive)
{
    MPI_Request requests[] = {receive->request, send->request};
    MPI_Startall(2, requests);
}

static void complete_round(struct pending *pending, bool is_last)
{
    MPI_Status status;
    request_complete(&pending->request, &status);
    (is_last ? pending_retire : pending_check)(pending, &status);
}

static void by_persistent_requests(const struct exchange *exchange)
{
    struct pending *send = pending_new(buffer_new(exchange->amount), NULL);
    struct pending *receive = pending_new(NULL, buffer_new(exchange->amount));
    call_init_send(send, mode_draw(OWN), exchange->to);
    call_init_receive(receive, exchange->from);
    for (size_t round = 1; round <= exchange->rounds; round++) {
        load(exchange, round, send->sent);
        expect(exchange, round, receive);
        start_both(send, receive);
        complete_round(send, round == exchange->rounds);
        complete_round(receive, round == exchange->rounds);
    }
}

static int draw_partitions(const struct buffer *buffer)
{
    int partitions = (int)between(OWN, 1, 16);
    while (buffer->count % partitions)
        partitions--;
    return partitions;
}

/* The two ends cut the message differently. */
static void by_partitions(const struct exchange *exchange)
{
    struct buffer *out = buffer_new(exchange->amount), *in = buffer_new(exchange->amount);
    struct pending *send = pending_new(out, NULL), *receive = pending_new(NULL, in);
    struct address to = exchange->to, from = exchange->from;
    int sent = draw_partitions(out), received = draw_partitions(in);
    MPI_Psend_init(out->data, sent, out->count / sent, out->layout.type, to.rank, to.tag, to.comm,
                   MPI_INFO_NULL, &send->request);
    MPI_Precv_init(in->data, received, in->count / received, in->layout.type, from.rank, from.tag,
                   from.comm, MPI_INFO_NULL, &receive->request);
    send->is_persistent = receive->is_persistent = true;
    for (size_t round = 1; round <= exchange->rounds; round++) {
        load(exchange, round, out);
        expect(exchange, round, receive);
        start_both(send, receive);
        for (int i = 0, first = (int)below(OWN, sent); i < sent; i++)
            MPI_Pready((first + i) % sent, send->request);
        for (int arrived = one_in(OWN, 2), awaited = (int)below(OWN, received); !arrived;)
            MPI_Parrived(receive->request, awaited, &arrived);
        complete_round(receive, round == exchange->rounds);
        complete_round(send, round == exchange->rounds);
    }
}

static struct address neighbour(const struct team *team, int distance, bool is_ring)
{
    int rank = team->rank + distance;
    if (rank < 0 || rank >= team->size)
        rank = is_ring ? (rank + team->size) % team->size : MPI_PROC_NULL;
    return (struct address){rank, TAG_EXCHANGE + strand.index, team->comm};
}

void step_exchange(void)
{
    static void (*const ways[])(const struct exchange *) = {by_sendrecv, by_sendrecv,
                                                            by_persistent_requests, by_partitions};
    struct team *team = team_draw();
    team_settle(team); /* so that no receive with MPI_ANY_TAG is left to take these messages */
    void (*way)(const struct exchange *) = PICK(PLAN, ways);
    int distance = (int)between(PLAN, 1, team->size > 1 ? team->size - 1 : 1);
    bool is_ring = way == by_partitions || one_in(PLAN, 2);
    struct exchange exchange = {neighbour(team, distance, is_ring),
                                neighbour(team, -distance, is_ring), .rank = team->rank};
    exchange.rounds = between(PLAN, 1, 6);
    exchange.amount = amount_draw_any(exchange.rounds * team->size);
    exchange.key = roll(PLAN);
    if (team->rank >= 0)
        way(&exchange);
}

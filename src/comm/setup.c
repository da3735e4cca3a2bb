#include "comm/setup.h"

#include "comm/connection.h"
#include "comm/hash.h"
#include "p2p/p2p.h"
#include "p2p/progress.h"

#include <limits.h>
#include <string.h>

struct party party_of_strangers(struct group *group, const char *string_tag)
{
    uint64_t hash = hash_add(HASH_START, string_tag, strlen(string_tag) + 1);
    for (int rank = 0; rank < group->size; rank++) {
        peer_name name = peer_name_of(group->members[rank]);
        hash = hash_add(hash, &name, sizeof name);
    }
    return (struct party){.comm = comm_create(group, CONTEXT_BOOTSTRAP),
                          .size = group->size,
                          .position = group->rank,
                          .tag = (int)((hash ^ hash >> 32) & INT_MAX)};
}

static struct route route_to(const struct party *party, int position)
{
    int rank = party->ranks ? party->ranks[position] : position;
    return (struct route){party->comm, rank, party->tag, TRAFFIC_SETUP};
}

/* A binomial tree: a position hears from itself without its lowest set bit. */
int party_bcast(const struct party *party, void *buffer, size_t bytes)
{
    struct payload payload = payload_of_bytes(buffer, bytes);
    int own = party->position;
    int span = own ? own & -own : 1 << ceil_log2(party->size);
    if (own) {
        struct route parent = route_to(party, own - span);
        TRY(p2p_receive(&payload, &parent, NULL));
    }
    for (span /= 2; span; span /= 2) {
        if (own + span >= party->size)
            continue;
        struct route child = route_to(party, own + span);
        TRY(p2p_send(&payload, &child, SEND_STANDARD));
    }
    return MPI_SUCCESS;
}

/* Within one job, a member that has finalised is between two sessions, and still to come. */
static bool has_left(const struct route *route)
{
    const struct peer *peer = route->comm->peers[route->rank];
    return route->comm->group->spans_jobs &&
           (atomic_load_explicit(&peer->record->state, memory_order_acquire) == RANK_FINALIZED ||
            connections_saw_end_of(peer->job));
}

static int await_unless_left(struct request *request, const struct route *route)
{
    struct wait wait = wait_for(WAIT_COLLECTIVE, route->comm, route->rank, MPI_ANY_TAG);
    while (!request_is_complete(request) && !has_left(route))
        progress_wait(&wait);
    if (!request_is_complete(request))
        TRY(request_cancel(request));
    return request_await(request, NULL);
}

/* Dissemination: in each round, tell the member that is `distance` ahead. */
int party_barrier(const struct party *party)
{
    struct payload nothing = payload_of_bytes(NULL, 0);
    for (int distance = 1; distance < party->size; distance *= 2) {
        struct route ahead = route_to(party, (party->position + distance) % party->size);
        struct route behind =
            route_to(party, (party->position + party->size - distance) % party->size);
        /* Even an empty send waits for its receive once the budget is spent. */
        struct request *hearing = p2p_start_receive(&nothing, &behind);
        if (!has_left(&ahead))
            TRY(await_unless_left(p2p_start_send(&nothing, &ahead, SEND_STANDARD), &ahead));
        TRY(await_unless_left(hearing, &behind));
    }
    return MPI_SUCCESS;
}

int setup_exchange(struct comm *comm, int rank, int tag, const void *send, size_t send_bytes,
                   void *receive, size_t receive_bytes)
{
    struct route route = {comm, rank, tag, TRAFFIC_SETUP};
    struct payload outgoing = payload_of_bytes(send, send_bytes);
    struct payload incoming = payload_of_bytes(receive, receive_bytes);
    struct request *request = p2p_start_receive(&incoming, &route);
    int send_error = p2p_send(&outgoing, &route, SEND_STANDARD);
    int receive_error = request_await(request, NULL);
    return send_error ? send_error : receive_error;
}

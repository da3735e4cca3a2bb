#include "comm/graph.h"

#include "base/memory.h"
#include "coll/coll.h"

#include <stdlib.h>

/* Programs let a rank with no neighbours skip the neighbourhood collectives, so those must know. */
static int attach_graph(struct comm *comm, struct topology *topology)
{
    struct neighbours *neighbours = &topology->neighbours;
    int is_isolated = neighbours->in_count == 0 && neighbours->out_count == 0;
    topology_attach(comm, topology);
    TRY(coll_allreduce(comm, MPI_IN_PLACE, &is_isolated, 1, MPI_INT, MPI_MAX));
    neighbours->has_isolated_ranks = is_isolated;
    return MPI_SUCCESS;
}

struct edge_list graph_edges_of(const struct topology *topology, int node)
{
    int start = node ? topology->graph.ends[node - 1] : 0;
    return (struct edge_list){topology->graph.ends[node] - start, topology->graph.edges + start,
                              NULL};
}

int graph_create(struct comm *comm, int nodes, const int *ends, const int *edges,
                 struct comm **graph_comm)
{
    TRY(topology_make_comm(comm, nodes, graph_comm));
    if (!*graph_comm)
        return MPI_SUCCESS;
    struct topology *topology = topology_create(MPI_GRAPH, (size_t)nodes + ends[nodes - 1]);
    topology->graph.ends = topology_add_list(topology, ends, nodes);
    topology->graph.edges = topology_add_list(topology, edges, ends[nodes - 1]);
    struct edge_list own = graph_edges_of(topology, comm->rank);
    topology->neighbours =
        (struct neighbours){own.count, own.count, .sources = own.ranks, .destinations = own.ranks};
    return attach_graph(*graph_comm, topology);
}

int graph_create_adjacent(struct comm *comm, struct edge_list in, struct edge_list out,
                          bool is_weighted, struct comm **graph_comm)
{
    TRY(topology_make_comm(comm, comm->size, graph_comm));
    size_t edges = (size_t)in.count + out.count;
    struct topology *topology = topology_create(MPI_DIST_GRAPH, is_weighted ? 2 * edges : edges);
    topology->neighbours.in_count = in.count;
    topology->neighbours.out_count = out.count;
    topology->neighbours.sources = topology_add_list(topology, in.ranks, in.count);
    topology->neighbours.destinations = topology_add_list(topology, out.ranks, out.count);
    if (is_weighted) {
        topology->weights.of_sources = topology_add_list(topology, in.weights, in.count);
        topology->weights.of_destinations = topology_add_list(topology, out.weights, out.count);
    }
    return attach_graph(*graph_comm, topology);
}

/* Tells a rank of one of its edges. */
struct graph_notice {
    int other_end, weight, is_outgoing;
};

/* Notices for, or from, each rank. Sizes and offsets are in bytes. */
struct mail {
    int64_t *sizes, *offsets;
    struct graph_notice *notices;
    int64_t count;
};

static struct mail mail_create(int ranks)
{
    int64_t *numbers = memory_zeroed(2 * (size_t)ranks, sizeof *numbers);
    return (struct mail){.sizes = numbers, .offsets = numbers + ranks};
}

/* Once the sizes are known. */
static void mail_make_room(struct mail *mail, int ranks)
{
    int64_t bytes = 0;
    for (int rank = 0; rank < ranks; rank++) {
        mail->offsets[rank] = bytes;
        bytes += mail->sizes[rank];
    }
    mail->notices = memory_new(bytes);
    mail->count = bytes / (int64_t)sizeof *mail->notices;
}

/* Only counts, until there is room. */
static void mail_add(struct mail *mail, int rank, struct graph_notice notice)
{
    if (rank == MPI_PROC_NULL)
        return;
    if (mail->notices)
        mail->notices[(mail->offsets[rank] + mail->sizes[rank]) / sizeof notice] = notice;
    mail->sizes[rank] += sizeof notice;
}

static void mail_free(struct mail *mail)
{
    free(mail->sizes);
    free(mail->notices);
}

static void notify_both_ends(struct mail *mail, int source_count, const int *sources,
                             const int *degrees, struct edge_list targets)
{
    for (int i = 0, edge = 0; i < source_count; i++) {
        for (int end = edge + degrees[i]; edge < end; edge++) {
            int weight = targets.weights ? targets.weights[edge] : 0;
            mail_add(mail, sources[i], (struct graph_notice){targets.ranks[edge], weight, true});
            mail_add(mail, targets.ranks[edge], (struct graph_notice){sources[i], weight, false});
        }
    }
}

static int deliver(struct comm *comm, const struct mail *sent, struct mail *received)
{
    TRY(coll_alltoall(comm, sent->sizes, received->sizes, sizeof *sent->sizes));
    mail_make_room(received, comm->size);
    return coll_alltoallv(comm, sent->notices, sent->sizes, sent->offsets, received->notices,
                          received->sizes, received->offsets);
}

/* `room` holds two numbers for each notice. */
static struct edge_list collect(const struct mail *mail, bool is_outgoing, int *room)
{
    int *ranks = room, *weights = room + mail->count, count = 0;
    for (int64_t i = 0; i < mail->count; i++) {
        if (mail->notices[i].is_outgoing != is_outgoing)
            continue;
        ranks[count] = mail->notices[i].other_end;
        weights[count++] = mail->notices[i].weight;
    }
    return (struct edge_list){count, ranks, weights};
}

int graph_create_distributed(struct comm *comm, int source_count, const int *sources,
                             const int *degrees, struct edge_list targets, bool is_weighted,
                             struct comm **graph_comm)
{
    struct mail sent = mail_create(comm->size), received = mail_create(comm->size);
    notify_both_ends(&sent, source_count, sources, degrees, targets);
    mail_make_room(&sent, comm->size);
    for (int rank = 0; rank < comm->size; rank++)
        sent.sizes[rank] = 0;
    notify_both_ends(&sent, source_count, sources, degrees, targets);

    int error = deliver(comm, &sent, &received);
    if (!error) {
        int *room = memory_new(4 * received.count * sizeof *room);
        struct edge_list in = collect(&received, false, room);
        struct edge_list out = collect(&received, true, room + 2 * received.count);
        error = graph_create_adjacent(comm, in, out, is_weighted, graph_comm);
        free(room);
    }
    mail_free(&sent);
    mail_free(&received);
    return error;
}

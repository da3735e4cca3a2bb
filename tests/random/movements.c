/* The collectives that only move data. One model serves them all: a *block* goes from each sender
 * to each receiver. Every rank has datatypes of its own choice on both sides. */
#include "collective.h"

enum name {
    BCAST,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    NEIGHBOUR_ALLTOALLV
};

static const struct kind {
    const char *name;
    bool all_send, all_receive; /* or else the root alone */
    bool is_personal;           /* each receiver gets a different block */
    bool is_uneven;
} kinds[] = {
    [BCAST] = {"bcast", false, true, false, false},
    [GATHER] = {"gather", true, false, false, false},
    [GATHERV] = {"gatherv", true, false, false, true},
    [SCATTER] = {"scatter", false, true, true, false},
    [SCATTERV] = {"scatterv", false, true, true, true},
    [ALLGATHER] = {"allgather", true, true, false, false},
    [ALLGATHERV] = {"allgatherv", true, true, false, true},
    [ALLTOALL] = {"alltoall", true, true, true, false},
    [ALLTOALLV] = {"alltoallv", true, true, true, true},
    [ALLTOALLW] = {"alltoallw", true, true, true, true},
    [NEIGHBOUR_ALLTOALLV] = {"neighbor_alltoallv", true, true, true, true},
};

/* The arguments for one direction. Counts and places are in items. */
struct side {
    void *data;
    MPI_Datatype type;
    int counts[MOST_RANKS], places[MOST_RANKS], byte_places[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
};

struct movement {
    struct collective collective;
    enum name name;
    struct amount unit; /* a block is one, or 0 to 3 if uneven */
    struct side *out, *in;
};

/* Symmetric if personal, as MPI_IN_PLACE requires. */
static size_t block_bytes(const struct movement *movement, int from, int to)
{
    const struct kind *kind = &kinds[movement->name];
    uint64_t pair = kind->is_personal ? (uint64_t)(from + 1) * (to + 1) : (uint64_t)from;
    size_t units = kind->is_uneven ? mix(movement->collective.key, pair) % 4 : 1;
    return units * amount_bytes(movement->unit);
}

static uint64_t block_key(const struct movement *movement, uint64_t key, int from, int to)
{
    return mix(mix(key, from), kinds[movement->name].is_personal ? to : 0);
}

/* Uneven blocks lie out of order, with gaps. */
static struct buffer *lay_out(const struct movement *movement, struct side *side, bool is_out)
{
    const struct kind *kind = &kinds[movement->name];
    const struct team *team = movement->collective.team;
    int blocks = (is_out ? kind->is_personal : kind->all_send) ? team->size : 1;
    bool is_loose = kind->is_uneven && blocks > 1;
    struct layout layout = layout_draw(OWN, movement->unit);
    int end = 0, first = is_loose ? (int)below(OWN, blocks) : 0;
    for (int i = 0; i < blocks; i++) {
        int block = (first + i) % blocks, peer = blocks > 1 ? block : movement->collective.root;
        size_t bytes = is_out ? block_bytes(movement, team->rank, peer)
                              : block_bytes(movement, peer, team->rank);
        side->counts[block] = (int)(bytes / layout.item_bytes);
        side->places[block] = end + (is_loose && one_in(OWN, 4));
        side->byte_places[block] = side->places[block] * (int)layout.extent;
        side->types[block] = layout.type;
        end = side->places[block] + side->counts[block];
    }
    struct buffer *buffer = buffer_with_layout(layout, movement->unit.element, end);
    side->data = buffer->data;
    side->type = layout.type;
    return buffer;
}

static void prepare(struct movement *movement)
{
    struct collective *collective = &movement->collective;
    const struct kind *kind = &kinds[movement->name];
    bool is_root = collective->team->rank == collective->root;
    bool sends = kind->all_send || is_root, receives = kind->all_receive || is_root;
    bool in_place = sends && receives && (collective->in_place || movement->name == BCAST);
    struct pending *pending = collective->pending = pending_new(NULL, NULL);
    struct side *sides = pending->arrays = allocate(2, sizeof *sides);
    movement->out = &sides[0];
    movement->in = &sides[1];
    sides[0].type = sides[1].type = movement->unit.element.type;
    if (in_place && kind->all_send)
        movement->out->data = MPI_IN_PLACE;
    else if (sends)
        pending->sent = lay_out(movement, movement->out, true);
    if (in_place && !kind->all_send)
        movement->in->data = MPI_IN_PLACE;
    else if (receives)
        pending->received = lay_out(movement, movement->in, false);
}

static void load(struct collective *collective, uint64_t key)
{
    const struct movement *movement = (struct movement *)collective;
    const struct kind *kind = &kinds[movement->name];
    struct buffer *sent = collective->pending->sent, *received = collective->pending->received;
    int rank = collective->team->rank, size = collective->team->size;
    for (int to = 0; to < (kind->is_personal ? size : 1); to++) {
        uint64_t content = block_key(movement, key, rank, to);
        size_t bytes = block_bytes(movement, rank, to);
        if (sent)
            buffer_load(sent, movement->out->places[to], content, bytes);
        else if (movement->out->data == MPI_IN_PLACE)
            buffer_load(received, movement->in->places[kind->is_personal ? to : rank], content,
                        bytes);
    }
    for (int block = 0; received && block < (kind->all_send ? size : 1); block++) {
        int from = kind->all_send ? block : collective->root;
        buffer_expect(received, movement->in->places[block], block_key(movement, key, from, rank),
                      block_bytes(movement, from, rank));
    }
}

#define EVEN(side) (side)->data, (side)->counts[0], (side)->type
#define UNEVEN(side) (side)->data, (side)->counts, (side)->places, (side)->type
#define TYPED(side) (side)->data, (side)->counts, (side)->byte_places, (side)->types

static int call_named(struct collective *c, enum name name, struct side *out, struct side *in)
{
    switch (name) {
    case BCAST:
        return CALL_IN_FORM(c, MPI_Bcast, MPI_Ibcast, EVEN(c->pending->sent ? out : in), c->root);
    case GATHER:
        return CALL_IN_FORM(c, MPI_Gather, MPI_Igather, EVEN(out), EVEN(in), c->root);
    case GATHERV:
        return CALL_IN_FORM(c, MPI_Gatherv, MPI_Igatherv, EVEN(out), UNEVEN(in), c->root);
    case SCATTER:
        return CALL_IN_FORM(c, MPI_Scatter, MPI_Iscatter, EVEN(out), EVEN(in), c->root);
    case SCATTERV:
        return CALL_IN_FORM(c, MPI_Scatterv, MPI_Iscatterv, UNEVEN(out), EVEN(in), c->root);
    case ALLGATHER:
        return CALL_IN_FORM(c, MPI_Allgather, MPI_Iallgather, EVEN(out), EVEN(in));
    case ALLGATHERV:
        return CALL_IN_FORM(c, MPI_Allgatherv, MPI_Iallgatherv, EVEN(out), UNEVEN(in));
    case ALLTOALL:
        return CALL_IN_FORM(c, MPI_Alltoall, MPI_Ialltoall, EVEN(out), EVEN(in));
    case ALLTOALLV:
        return CALL_IN_FORM(c, MPI_Alltoallv, MPI_Ialltoallv, UNEVEN(out), UNEVEN(in));
    case NEIGHBOUR_ALLTOALLV:
        return CALL_IN_FORM(c, MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, UNEVEN(out),
                            UNEVEN(in));
    default:
        return CALL_IN_FORM(c, MPI_Alltoallw, MPI_Ialltoallw, TYPED(out), TYPED(in));
    }
}

static void call(struct collective *collective)
{
    const struct movement *movement = (struct movement *)collective;
    call_named(collective, movement->name, movement->out, movement->in);
}

/* On a complete graph, a neighbourhood collective does what an alltoall does. */
static void run_on_complete_graph(struct movement *movement)
{
    struct team graph = *movement->collective.team;
    int ranks[MOST_RANKS];
    for (int i = 0; i < graph.size; i++)
        ranks[i] = i;
    MPI_Dist_graph_create_adjacent(movement->collective.team->comm, graph.size, ranks, ranks,
                                   graph.size, ranks, ranks, MPI_INFO_NULL, 0, &graph.comm);
    struct movement on_graph = *movement;
    on_graph.collective.team = &graph;
    on_graph.collective.in_place = false;
    prepare(&on_graph);
    collective_run(&on_graph.collective);
    MPI_Comm_free(&graph.comm);
}

void step_movement(void)
{
    struct movement movement = {.collective = collective_draw()};
    struct collective *collective = &movement.collective;
    movement.name = one_in(PLAN, 8) ? BCAST : below(PLAN, LENGTH_OF(kinds));
    const struct kind *kind = &kinds[movement.name];
    size_t size = collective->team->size;
    size_t blocks = kind->all_send && kind->all_receive ? size * size : size;
    movement.unit = amount_draw_any(blocks * collective->rounds);
    if (collective->team->rank < 0)
        return;
    strand.label.name = kind->name;
    collective->load = load;
    collective->call = call;
    if (movement.name == NEIGHBOUR_ALLTOALLV) {
        run_on_complete_graph(&movement);
        return;
    }
    prepare(&movement);
    collective_run(collective);
}

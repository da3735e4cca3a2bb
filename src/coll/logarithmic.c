/* The logarithmic algorithms: messages pass from rank to rank, and the number of ranks that they
 * have reached doubles in each round. With n ranks that takes log n rounds and log n partners. */
#include "coll/algorithms.h"

static const struct payload nothing;

static struct comm *own_side(const struct coll_run *run)
{
    return comm_is_inter(run->comm) ? run->comm->local_comm : run->comm;
}

static void swap_with(struct coll_run *run, struct comm *comm, int source, struct payload incoming,
                      int destination, struct payload outgoing)
{
    schedule_receive(run, comm, source, incoming);
    schedule_send(run, comm, destination, outgoing);
    schedule_wait(run);
}

/* A binomial tree. From root 0 of 6 ranks:   0>4   then 0>2   then 0>1 2>3 4>5 */
static void plan_bcast(struct coll_run *run, struct comm *comm, int root, struct payload data)
{
    int size = comm->size, place = (comm->rank - root + size) % size;
    int reach = place ? place & -place : 1 << ceil_log2(size);
    if (place) {
        schedule_receive(run, comm, (comm->rank - reach + size) % size, data);
        schedule_wait(run);
    }
    for (reach /= 2; reach > 0; reach /= 2)
        if (place + reach < size)
            (place ? schedule_relay : schedule_send)(run, comm, (comm->rank + reach) % size, data);
}

/* Dissemination: after the round with distance d, a rank has word of the 2d - 1 ranks before it. */
static void plan_barrier(struct coll_run *run)
{
    struct comm *comm = own_side(run);
    int rank = comm->rank, size = comm->size;
    for (int distance = 1; distance < size; distance *= 2)
        swap_with(run, comm, (rank - distance + size) % size, nothing, (rank + distance) % size,
                  nothing);
    if (comm_is_inter(run->comm)) {
        if (rank == 0)
            swap_with(run, run->comm, 0, nothing, 0, nothing);
        plan_bcast(run, comm, 0, nothing);
    }
}

/* The bytes in `count` blocks, from a rank's on and around the ring of ranks. */
static int64_t bytes_from(const struct coll_run *run, int first, int count)
{
    int64_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += block_at(&run->call->receive, (first + i) % run->comm->size).bytes;
    return bytes;
}

/* `packed` has the blocks from this rank's on. Contiguous ones go in one copy, which keeps the
 * schedule of a large communicator short. */
static void plan_unpacking(struct coll_run *run, const char *packed)
{
    const struct blocks *blocks = &run->call->receive;
    bool are_contiguous =
        !blocks->list && !blocks->first.type && blocks->stride == blocks->first.bytes;
    int size = run->comm->size;
    for (int done = 0, count; done < size; done += count) {
        int first = (run->comm->rank + done) % size;
        count = are_contiguous ? size - (int)max64(first, done) : 1;
        struct payload to = block_at(blocks, first);
        to.bytes *= count;
        schedule_copy(run, to, payload_of_bytes(packed, to.bytes));
        packed = address_plus(packed, to.bytes);
    }
}

/* Bruck's algorithm. Each rank packs the blocks from its own on; rank 3 of 5 has
 *
 *     3   then 3 4   then 3 4 0 1   then 3 4 0 1 2 */
static void plan_allgather(struct coll_run *run)
{
    const struct collective *call = run->call;
    int rank = run->comm->rank, size = run->comm->size;
    char *packed = schedule_scratch(run, bytes_from(run, rank, size));
    int64_t filled = bytes_from(run, rank, 1);
    schedule_copy(run, payload_of_bytes(packed, filled), call->send.first);
    for (int have = 1; have < size; have *= 2) {
        int count = (int)min64(have, size - have), source = (rank + have) % size;
        int64_t coming = bytes_from(run, source, count);
        swap_with(run, run->comm, source, payload_of_bytes(address_plus(packed, filled), coming),
                  (rank - have + size) % size,
                  payload_of_bytes(packed, bytes_from(run, rank, count)));
        filled += coming;
    }
    plan_unpacking(run, packed);
}

static struct payload whole(const struct coll_run *run, const void *elements)
{
    return payload_of_bytes(elements, run->call->bytes);
}

/* The rank tree, with each node computed by its first rank. Returns where rank 0 has the result. */
static struct payload plan_reduce_to_first(struct coll_run *run, struct comm *comm)
{
    const char *value = run->reduction.input;
    char *spares[2] = {NULL, NULL};
    for (int width = 1, turn = 0; width < comm->size; width *= 2) {
        if (comm->rank & width) {
            schedule_send(run, comm, comm->rank - width, whole(run, value));
            schedule_wait(run);
            break;
        }
        if (comm->rank + width >= comm->size)
            continue;
        if (!spares[turn])
            spares[turn] = schedule_scratch(run, run->call->bytes);
        schedule_receive(run, comm, comm->rank + width, whole(run, spares[turn]));
        schedule_wait(run);
        schedule_combine(run, value, spares[turn]);
        value = spares[turn];
        turn = !turn;
    }
    return whole(run, value);
}

static void plan_keep(struct coll_run *run, struct payload result)
{
    if (result.base != run->reduction.output)
        schedule_copy(run, payload_of_bytes(run->reduction.output, result.bytes), result);
}

static void plan_reduce(struct coll_run *run)
{
    int root = run->call->root;
    bool is_root = comm_is_root(run->comm, root);
    if (root >= 0) {
        struct comm *comm = own_side(run);
        struct payload result = plan_reduce_to_first(run, comm);
        if (comm->rank == 0 && is_root) {
            plan_keep(run, result);
            return;
        }
        if (comm->rank == 0)
            schedule_send(run, run->comm, root, result);
    }
    if (is_root)
        schedule_receive(run, run->comm, 0, whole(run, run->reduction.output));
}

/* Returns where rank 0 has the result that its group is to get. */
static struct payload plan_result_for_group(struct coll_run *run)
{
    struct payload result = plan_reduce_to_first(run, own_side(run));
    if (!comm_is_inter(run->comm) || run->comm->rank != 0)
        return result;
    struct payload theirs = whole(run, schedule_scratch(run, result.bytes));
    swap_with(run, run->comm, 0, theirs, 0, result);
    return theirs;
}

static void plan_allreduce(struct coll_run *run)
{
    struct payload result = plan_result_for_group(run);
    if (run->comm->rank == 0)
        plan_keep(run, result);
    plan_bcast(run, own_side(run), 0, whole(run, run->reduction.output));
}

static struct payload share_of(const struct coll_run *run, struct payload result, int rank)
{
    int64_t element = run->call->type->size, start = collective_share_start(run->call, rank);
    return payload_of_bytes(address_plus(result.base, start * element),
                            (collective_share_start(run->call, rank + 1) - start) * element);
}

static void plan_reduce_scatter(struct coll_run *run)
{
    struct comm *comm = own_side(run);
    struct payload result = plan_result_for_group(run);
    if (comm->rank != 0) {
        schedule_receive(run, comm, 0,
                         payload_of_bytes(run->reduction.output, run->call->receive.first.bytes));
        return;
    }
    for (int rank = 1; rank < comm->size; rank++)
        schedule_send(run, comm, rank, share_of(run, result, rank));
    plan_keep(run, share_of(run, result, 0));
}

/* Recursive doubling. Partners swap the totals of their halves, and the upper one puts the lower
 * half in front of its prefix. Rank 6 gets   6   then (4 5) 6   then ((0 1) (2 3)) ((4 5) 6) */
static void plan_scan(struct coll_run *run)
{
    struct comm *comm = run->comm;
    struct payload input = whole(run, run->reduction.input);
    char *total = schedule_scratch(run, input.bytes), *theirs = schedule_scratch(run, input.bytes);
    bool has_prefix = run->call->kind == COLL_SCAN;
    schedule_copy(run, whole(run, total), input);
    if (has_prefix)
        plan_keep(run, input);
    for (int width = 1; width < comm->size; width *= 2) {
        int partner = comm->rank ^ width;
        if (partner >= comm->size)
            continue;
        swap_with(run, comm, partner, whole(run, theirs), partner, whole(run, total));
        if (partner > comm->rank) {
            schedule_combine(run, total, theirs);
            char *old_total = total;
            total = theirs;
            theirs = old_total;
            continue;
        }
        if (has_prefix)
            schedule_combine(run, theirs, run->reduction.output);
        else
            plan_keep(run, whole(run, theirs));
        has_prefix = true;
        schedule_combine(run, theirs, total);
    }
}

void logarithmic_plan(struct coll_run *run)
{
    switch (run->call->kind) {
    case COLL_BARRIER:
        plan_barrier(run);
        break;
    case COLL_BCAST:
        plan_bcast(run, run->comm, run->call->root, run->call->receive.first);
        break;
    case COLL_ALLGATHER:
        plan_allgather(run);
        break;
    case COLL_REDUCE:
        plan_reduce(run);
        break;
    case COLL_ALLREDUCE:
        plan_allreduce(run);
        break;
    case COLL_REDUCE_SCATTER:
        plan_reduce_scatter(run);
        break;
    default:
        plan_scan(run);
    }
}

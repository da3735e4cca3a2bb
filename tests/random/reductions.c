/* Reductions and scans. A rank works out its result alone, from the keys of everyone's operands. */
#include "arithmetic.h"
#include "collective.h"

#include <stdlib.h>

enum name { REDUCE, ALLREDUCE, SCAN, EXSCAN, SCATTER_BLOCK, SCATTER, NAMES };

static const char *const names[] = {
    "reduce", "allreduce", "scan", "exscan", "reduce-scatter-block", "reduce-scatter"};

/* An operand is one block, or in a reduce-scatter one for each rank. */
struct reduction {
    struct collective collective;
    enum name name;
    MPI_Op op;
    struct element element;
    int blocks, *counts;
    int own_block;
    int operands; /* this rank's result combines those of the first so many ranks */
};

static struct amount block_amount(const struct reduction *reduction, int block)
{
    return (struct amount){reduction->element, reduction->counts[block]};
}

static void expect_result(const struct reduction *reduction, uint64_t key)
{
    struct amount amount = block_amount(reduction, reduction->own_block);
    size_t bytes = amount_bytes(amount);
    void *result = content_of(mix(mix(key, 0), reduction->own_block), bytes);
    for (int rank = 1; rank < reduction->operands; rank++) {
        void *operand = content_of(mix(mix(key, rank), reduction->own_block), bytes);
        combine(reduction->op, amount, result, operand);
        free(operand);
    }
    buffer_expect_bytes(reduction->collective.pending->received, 0, result, bytes);
    free(result);
}

static void load(struct collective *collective, uint64_t key)
{
    const struct reduction *reduction = (struct reduction *)collective;
    struct pending *pending = collective->pending;
    for (int block = 0, place = 0; block < reduction->blocks; place += reduction->counts[block++])
        buffer_load(pending->sent ? pending->sent : pending->received, place,
                    mix(mix(key, collective->team->rank), block),
                    amount_bytes(block_amount(reduction, block)));
    if (reduction->operands)
        expect_result(reduction, key);
}

static void call(struct collective *c)
{
    const struct reduction *reduction = (struct reduction *)c;
    const void *out = c->pending->sent ? c->pending->sent->data : MPI_IN_PLACE;
    void *in = c->pending->received ? c->pending->received->data : NULL;
    MPI_Datatype type = reduction->element.type;
    MPI_Op op = reduction->op;
    int count = reduction->counts[0];
    if (reduction->name == REDUCE)
        CALL_IN_FORM(c, MPI_Reduce, MPI_Ireduce, out, in, count, type, op, c->root);
    else if (reduction->name == ALLREDUCE)
        CALL_IN_FORM(c, MPI_Allreduce, MPI_Iallreduce, out, in, count, type, op);
    else if (reduction->name == SCAN)
        CALL_IN_FORM(c, MPI_Scan, MPI_Iscan, out, in, count, type, op);
    else if (reduction->name == EXSCAN)
        CALL_IN_FORM(c, MPI_Exscan, MPI_Iexscan, out, in, count, type, op);
    else if (reduction->name == SCATTER_BLOCK)
        CALL_IN_FORM(c, MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, out, in, count, type,
                     op);
    else
        CALL_IN_FORM(c, MPI_Reduce_scatter, MPI_Ireduce_scatter, out, in, reduction->counts, type,
                     op);
}

static int count_operands(const struct reduction *reduction)
{
    const struct team *team = reduction->collective.team;
    if (reduction->name == SCAN || reduction->name == EXSCAN)
        return team->rank + (reduction->name == SCAN);
    return reduction->name != REDUCE || team->rank == reduction->collective.root ? team->size : 0;
}

static void prepare(struct reduction *reduction, struct amount unit)
{
    struct collective *collective = &reduction->collective;
    struct pending *pending = collective->pending = pending_new(NULL, NULL);
    bool scatters = reduction->name >= SCATTER_BLOCK;
    reduction->blocks = scatters ? collective->team->size : 1;
    reduction->own_block = scatters ? collective->team->rank : 0;
    reduction->operands = count_operands(reduction);
    reduction->counts = pending->arrays = allocate(reduction->blocks, sizeof(int));
    struct amount whole = {unit.element, 0};
    for (int block = 0; block < reduction->blocks; whole.count += reduction->counts[block++])
        reduction->counts[block] =
            (int)(reduction->name == SCATTER ? mix(collective->key, block) % (2 * unit.count + 1)
                                             : unit.count);

    struct amount result = block_amount(reduction, reduction->own_block);
    bool receives = reduction->operands || reduction->name == EXSCAN;
    if (receives && collective->in_place) {
        pending->received = buffer_plain(whole);
        pending->received->unspecified =
            (struct run){amount_bytes(result), amount_bytes(whole) - amount_bytes(result)};
    } else {
        pending->sent = buffer_plain(whole);
        pending->received = receives ? buffer_plain(result) : NULL;
    }
}

void step_reduction(void)
{
    struct reduction reduction = {.collective = collective_draw()};
    struct collective *collective = &reduction.collective;
    reduction.name = one_in(PLAN, 4) ? ALLREDUCE : below(PLAN, NAMES);
    bool is_ordered = one_in(PLAN, 4);
    reduction.element = is_ordered ? (struct element){MPI_UINT64_T, 8} : element_draw_unsigned();
    reduction.op = operation_draw();
    size_t size = collective->team->size;
    size_t blocks = reduction.name == REDUCE ? size : size * size;
    struct amount unit = amount_draw(reduction.element, SIZE_MAX, blocks * collective->rounds);
    if (collective->team->rank < 0)
        return;
    strand.label.name = names[reduction.name];
    if (is_ordered)
        reduction.op = operation_create_ordered();
    collective->load = load;
    collective->call = call;
    prepare(&reduction, unit);
    collective_run(collective);
    if (is_ordered)
        MPI_Op_free(&reduction.op); /* though the last round may be pending */
}

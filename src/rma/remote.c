#include "rma/remote.h"

#include "rma/batch.h"
#include "rma/gate.h"

/* Queues commands for a range of the target's stream. */
static int add_range(struct rma_batch *batch, const struct update *update,
                     const struct payload *target, int64_t offset, int64_t bytes,
                     const char *operand, char *result)
{
    uint64_t base = (uintptr_t)target->base;
    if (!target->type)
        return batch_add(batch,
                         &(struct rma_operation){update, base + offset, operand, result, bytes});
    struct datatype_fragment fragments[MOST_SCATTERED_RUNS];
    for (int64_t done = 0, covered; done < bytes;) {
        int count = datatype_fragments(target->type, offset + done, bytes - done, fragments,
                                       LENGTH_OF(fragments), &covered);
        for (int i = 0, runs; i < count; i += runs) {
            runs = command_count_runs(update, &fragments[i], count - i);
            struct rma_operation operation = {
                update, base + fragments[i].displacement, address_plus(operand, done),
                result ? result + done : NULL, runs * fragments[i].bytes};
            TRY(runs == 1 ? batch_add(batch, &operation)
                          : batch_add_scattered(batch, &operation, &fragments[i], runs));
            done += operation.bytes;
        }
    }
    return 0;
}

static int read_update_write(struct rma_batch *batch, const struct access *access, int64_t offset,
                             int64_t bytes, const char *operand, char *result)
{
    static const struct update get = {.action = UPDATE_NO_OP}, put = {.action = UPDATE_REPLACE};
    _Alignas(CACHE_LINE) char chunk[ACCESS_CHUNK_BYTES];
    TRY(add_range(batch, &get, &access->target, offset, bytes, NULL, chunk));
    TRY(batch_deliver(batch));
    update_apply(&access->update, chunk, operand, result, bytes);
    if (access->update.action != UPDATE_NO_OP)
        TRY(add_range(batch, &put, &access->target, offset, bytes, chunk, NULL));
    return batch_deliver(batch);
}

/* An element with padding inside, such as MPI_SHORT_INT, does not fit in one command. So the origin
 * updates it, and holds the gate across the read and the write. */
static int update_padded_range(struct rma_batch *batch, const struct access *access, int64_t offset,
                               int64_t bytes, const char *operand, char *result)
{
    TRY(batch_deliver(batch));
    struct gate *gate = gate_hold(access->win, access->rank, GATE_ALL_ZONES);
    int cause = read_update_write(batch, access, offset, bytes, operand, result);
    gate_release(gate);
    return cause;
}

static bool is_padded(const struct access *access)
{
    return access->update.element && !access->update.element->is_contiguous;
}

static NOINLINE int add_in_chunks(struct rma_batch *batch, const struct access *access)
{
    _Alignas(CACHE_LINE) char operand_chunk[ACCESS_CHUNK_BYTES], result_chunk[ACCESS_CHUNK_BYTES];
    int64_t step = access_step(access, ACCESS_CHUNK_BYTES);
    for (int64_t done = 0; done < access->bytes; done += step) {
        int64_t bytes = min64(step, access->bytes - done);
        const char *operand = access_operand(access, done, bytes, operand_chunk);
        char *result = access_result(access, done, result_chunk);
        if (is_padded(access))
            TRY(update_padded_range(batch, access, done, bytes, operand, result));
        else
            TRY(add_range(batch, &access->update, &access->target, done, bytes, operand, result));
        if (access->result.type)
            TRY(batch_deliver(batch));
        access_keep_result(access, done, bytes, result_chunk);
    }
    return 0;
}

static int add(struct rma_batch *batch, const void *argument)
{
    const struct access *access = argument;
    if (access->operand.type || access->result.type || is_padded(access))
        TRY(add_in_chunks(batch, access));
    else
        TRY(add_range(batch, &access->update, &access->target, 0, access->bytes,
                      access->operand.base, access_result(access, 0, NULL)));
    /* Programs read what an atomic operation has fetched without a flush. */
    return access->has_result && access->update.element ? batch_deliver(batch) : 0;
}

int remote_run(const struct access *access)
{
    return batch_run_step(access->win, access->rank, add, access);
}

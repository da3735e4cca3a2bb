#include "rma/direct.h"

/* A large accumulate lets other origins in after this much. */
enum { BYTES_PER_HOLD = 128 * KIB };

static void copy_stream(const struct payload *to, const struct payload *from, int64_t bytes)
{
    if (to->type && from->type)
        datatype_copy(to->base, to->type, from->base, from->type, bytes);
    else if (to->type)
        datatype_unpack(to->type, to->base, 0, from->base, bytes);
    else if (from->type)
        datatype_pack(from->type, from->base, 0, to->base, bytes);
    else
        update_copy(to->base, from->base, bytes);
}

static void update_range(const struct access *access, int64_t offset, int64_t bytes,
                         const char *operand, char *result)
{
    const struct payload *target = &access->target;
    if (!target->type) {
        update_apply(&access->update, address_plus(target->base, offset), operand, result, bytes);
        return;
    }
    _Alignas(CACHE_LINE) char chunk[CHUNK_BYTES];
    datatype_pack(target->type, target->base, offset, chunk, bytes);
    update_apply(&access->update, chunk, operand, result, bytes);
    if (access->update.action != ACTION_KEEP)
        datatype_unpack(target->type, target->base, offset, chunk, bytes);
}

static void accumulate(const struct access *access)
{
    _Alignas(CACHE_LINE) char operand_chunk[CHUNK_BYTES], result_chunk[CHUNK_BYTES];
    bool is_chunked = access->target.type || access->operand.type || access->result.type;
    int64_t step = access_step(access, is_chunked ? CHUNK_BYTES : BYTES_PER_HOLD);
    for (int64_t done = 0; done < access->bytes; done += step) {
        int64_t bytes = min64(step, access->bytes - done);
        const char *operand = access_operand(access, done, bytes, operand_chunk);
        struct gate *gate = gate_hold(access->win, access->rank);
        update_range(access, done, bytes, operand, access_result(access, done, result_chunk));
        gate_release(gate);
        access_keep_result(access, done, bytes, result_chunk);
    }
}

static bool is_one_word(const struct access *access)
{
    return access->bytes == access->update.element->size && !access->target.type &&
           !access->operand.type && !access->result.type &&
           update_fits_word(access->update.element, access->target.base);
}

void direct_run(const struct access *access)
{
    if (!access->update.element && access->has_result)
        copy_stream(&access->result, &access->target, access->bytes);
    else if (!access->update.element)
        copy_stream(&access->target, &access->operand, access->bytes);
    else if (is_one_word(access))
        direct_update_word(access->win, access->rank, &access->update, access->target.base,
                           access->operand.base, access_result(access, 0, NULL));
    else
        accumulate(access);
}

#include "rma/direct.h"

#include "rma/polling.h"

/* A large accumulate lets other origins in after this much. Contiguous elements divide it. */
enum { BYTES_PER_HOLD = 128 * KIB };

static void update_range(const struct access *access, int64_t offset, int64_t bytes,
                         const char *operand, char *result)
{
    const struct payload *target = &access->target;
    if (!target->type) {
        update_apply(&access->update, address_plus(target->base, offset), operand, result, bytes);
        return;
    }
    if (result)
        payload_read(target, offset, result, bytes);
    if (access->update.action == UPDATE_REPLACE)
        payload_write(target, offset, operand, bytes);
    else if (access->update.action == UPDATE_COMBINE)
        op_apply_packed(access->update.kernel, target->type, target->base, offset, operand, bytes);
}

static void accumulate_in_chunks(const struct access *access)
{
    _Alignas(CACHE_LINE) char operand_chunk[ACCESS_CHUNK_BYTES], result_chunk[ACCESS_CHUNK_BYTES];
    int64_t step = access_step(access, ACCESS_CHUNK_BYTES);
    for (int64_t done = 0; done < access->bytes; done += step) {
        int64_t bytes = min64(step, access->bytes - done);
        const char *operand = access_operand(access, done, bytes, operand_chunk);
        struct gate *gate = gate_hold(access->win, access->rank, access->zones);
        update_range(access, done, bytes, operand, access_result(access, done, result_chunk));
        gate_release(gate);
        access_keep_result(access, done, bytes, result_chunk);
    }
}

static uint64_t zones_at(const struct win *win, int rank, const void *start, int64_t bytes)
{
    const struct win_target *target = &win->targets[rank];
    uint64_t offset = (uintptr_t)start - (uintptr_t)target_direct(target);
    return gate_zones(target, offset, offset + bytes - 1);
}

static void update_one_word(struct win *win, int rank, const struct update *update, void *target,
                            const void *operand, void *result)
{
    uint64_t zone = zones_at(win, rank, target, 1);
    if (gate_try_pass(win, rank, zone)) {
        update_word_atomically(update, target, operand, result);
        gate_end_pass(win);
        return;
    }
    struct gate *gate = gate_hold_for_word(win, rank);
    if (unlikely(gate_is_open(gate, zone))) {
        update_word_atomically(update, target, operand, result);
    } else {
        bool is_contended = gate_count_word(win, gate, zone);
        update_word(update, target, operand, result, update->element->size);
        if (is_contended)
            gate_open(gate);
    }
    gate_release(gate);
}

void direct_update(struct win *win, int rank, const struct update *update, char *target,
                   const char *operand, char *result, int64_t bytes)
{
    if (bytes == update->element->size && update_fits_word(update->element, target)) {
        update_one_word(win, rank, update, target, operand, result);
        return;
    }
    uint64_t zones = zones_at(win, rank, target, bytes);
    if (!result)
        polling_note_update(bytes);
    for (int64_t done = 0; done < bytes; done += BYTES_PER_HOLD) {
        struct gate *gate = gate_hold(win, rank, zones);
        update_apply(update, target + done, address_plus(operand, done),
                     result ? result + done : NULL, min64(BYTES_PER_HOLD, bytes - done));
        gate_release(gate);
    }
}

void direct_run(const struct access *access)
{
    const struct datatype *element = access->update.element;
    bool is_contiguous = !access->target.type && !access->operand.type && !access->result.type;
    if (element && element->is_contiguous && is_contiguous)
        direct_update(access->win, access->rank, &access->update, access->target.base,
                      access->operand.base, access_result(access, 0, NULL), access->bytes);
    else if (element)
        accumulate_in_chunks(access);
    else if (is_contiguous && access->has_result)
        update_copy(access->result.base, access->target.base, access->bytes);
    else if (is_contiguous)
        update_put(access->target.base, access->operand.base, access->bytes);
    else if (access->has_result)
        payload_copy(&access->result, &access->target);
    else
        payload_copy(&access->target, &access->operand);
}

#include "rma/update.h"

#include "p2p/plan.h"

enum { UPDATE_ARRAY_BYTES = 2 * KIB };

/* Kernels want arrays, which have the padding of pair types that a stream leaves out. */
static NOINLINE void combine_through_arrays(const struct update *update, char *target,
                                            const char *operand, int64_t bytes)
{
    const struct datatype *element = update->element;
    _Alignas(CACHE_LINE) char left[UPDATE_ARRAY_BYTES], right[UPDATE_ARRAY_BYTES];
    int64_t step = UPDATE_ARRAY_BYTES / element->extent * element->size;
    for (int64_t done = 0; done < bytes; done += step) {
        int64_t part = min64(step, bytes - done);
        datatype_unpack(element, left, 0, operand + done, part);
        datatype_unpack(element, right, 0, target + done, part);
        update->kernel(right, left, right, part / element->size);
        datatype_pack(element, right, 0, target + done, part);
    }
}

void update_apply(const struct update *update, void *target, const void *operand, void *result,
                  int64_t bytes)
{
    if (result)
        update_copy(result, target, bytes);
    switch (update->action) {
    case UPDATE_NO_OP:
        break;
    case UPDATE_REPLACE:
        update_copy(target, operand, bytes);
        break;
    case UPDATE_COMBINE:
        if (likely(update->element->is_contiguous))
            update->kernel(target, operand, target, bytes / update->element->size);
        else
            combine_through_arrays(update, target, operand, bytes);
        break;
    case UPDATE_COMPARE_AND_SWAP:
        if (memcmp(target, (const char *)operand + bytes, bytes) == 0)
            update_copy(target, operand, bytes);
        break;
    }
}

static bool is_integer_sum(const struct update *update)
{
    return update->op->object.index == (uintptr_t)MPI_SUM &&
           update->element->type_class == CLASS_INTEGER;
}

/* C has no other way to write one function for four widths. */
#define DEFINE_UPDATE_WORD(name, word)                                                             \
    static void name(const struct update *update, void *address, const void *operand,              \
                     void *result)                                                                 \
    {                                                                                              \
        _Atomic(word) *target = address;                                                           \
        word given[2] = {0}, old, new;                                                             \
        if (update->action != UPDATE_NO_OP)                                                        \
            memcpy(given, operand, update_operand_bytes(update->action, sizeof old));              \
        if (update->action == UPDATE_NO_OP) {                                                      \
            old = atomic_load_explicit(target, memory_order_seq_cst);                              \
        } else if (update->action == UPDATE_REPLACE) {                                             \
            old = atomic_exchange_explicit(target, given[0], memory_order_seq_cst);                \
        } else if (update->action == UPDATE_COMPARE_AND_SWAP) {                                    \
            old = given[1];                                                                        \
            atomic_compare_exchange_strong_explicit(target, &old, given[0], memory_order_seq_cst,  \
                                                    memory_order_seq_cst);                         \
        } else if (is_integer_sum(update)) {                                                       \
            old = atomic_fetch_add_explicit(target, given[0], memory_order_seq_cst);               \
        } else {                                                                                   \
            /* After a mere load, the swap would ask for the line a second time. */                \
            prefetch_for_writing(address);                                                         \
            old = atomic_load_explicit(target, memory_order_relaxed);                              \
            do                                                                                     \
                update->kernel(&new, given, &old, 1);                                              \
            while (!atomic_compare_exchange_weak_explicit(target, &old, new, memory_order_seq_cst, \
                                                          memory_order_relaxed));                  \
        }                                                                                          \
        if (result)                                                                                \
            memcpy(result, &old, sizeof old);                                                      \
    }

DEFINE_UPDATE_WORD(update_8_bits, uint8_t)
DEFINE_UPDATE_WORD(update_16_bits, uint16_t)
DEFINE_UPDATE_WORD(update_32_bits, uint32_t)
DEFINE_UPDATE_WORD(update_64_bits, uint64_t)

void update_word_atomically(const struct update *update, void *target, const void *operand,
                            void *result)
{
    switch (update->element->size) {
    case sizeof(uint8_t):
        update_8_bits(update, target, operand, result);
        break;
    case sizeof(uint16_t):
        update_16_bits(update, target, operand, result);
        break;
    case sizeof(uint32_t):
        update_32_bits(update, target, operand, result);
        break;
    default:
        update_64_bits(update, target, operand, result);
    }
}

void update_put_large(void *to, const void *from, size_t bytes)
{
    copy_with(copy_plan_put_kernel((int64_t)bytes, copy_profile(), &settings), to, from, bytes);
}

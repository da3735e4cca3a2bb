/* What instrumented code calls: the hooks of GCC's -fsanitize=thread, the library's seams, and the
 * compiler's builtins. One host thread runs everything, so an atomic is a plain access. */
#include "guest/hooks.h"
#include "base/seams.h"
#include "host/access.h"

#include <string.h>

/* Guesses. */
enum { CALL_CYCLES = 3, STRING_START_CYCLES = 32, COUNTER_CYCLES = 32, TICKS_PER_COUNT = 400 };

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declarations. */

#define HOOK(declaration)                                                                          \
    EXPORTED declaration;                                                                          \
    declaration

#define PLAIN_HOOK(name, bytes, access)                                                            \
    HOOK(void __tsan_##name(void *address))                                                        \
    {                                                                                              \
        access_memory(address, bytes, access, CALLER);                                             \
    }

#define PLAIN_HOOKS(bytes)                                                                         \
    PLAIN_HOOK(read##bytes, bytes, ACCESS_LOAD)                                                    \
    PLAIN_HOOK(write##bytes, bytes, ACCESS_STORE)

#define UPDATE_HOOK(bits, name, result)                                                            \
    HOOK(uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t *word, uint##bits##_t value))  \
    {                                                                                              \
        access_memory(word, sizeof *word, ACCESS_UPDATE, CALLER);                                  \
        uint##bits##_t old = *word;                                                                \
        *word = result;                                                                            \
        return old;                                                                                \
    }

#define COMPARE_HOOK(bits, name)                                                                   \
    HOOK(bool __tsan_atomic##bits##_##name(uint##bits##_t *word, uint##bits##_t *expected,         \
                                           uint##bits##_t value))                                  \
    {                                                                                              \
        access_memory(word, sizeof *word, ACCESS_UPDATE, CALLER);                                  \
        bool is_equal = *word == *expected;                                                        \
        *expected = *word;                                                                         \
        if (is_equal)                                                                              \
            *word = value;                                                                         \
        return is_equal;                                                                           \
    }

/* On x86 only a store's order matters: a sequentially consistent one is an exchange. */
#define ATOMIC_HOOKS(bits)                                                                         \
    HOOK(uint##bits##_t __tsan_atomic##bits##_load(const uint##bits##_t *word))                    \
    {                                                                                              \
        access_memory(word, sizeof *word, ACCESS_ATOMIC_LOAD, CALLER);                             \
        return *word;                                                                              \
    }                                                                                              \
    HOOK(void __tsan_atomic##bits##_store(uint##bits##_t *word, uint##bits##_t value, int order))  \
    {                                                                                              \
        access_memory(word, sizeof *word,                                                          \
                      order == __ATOMIC_SEQ_CST ? ACCESS_UPDATE : ACCESS_STORE, CALLER);           \
        *word = value;                                                                             \
    }                                                                                              \
    UPDATE_HOOK(bits, exchange, value)                                                             \
    UPDATE_HOOK(bits, fetch_add, old + value)                                                      \
    UPDATE_HOOK(bits, fetch_sub, old - value)                                                      \
    UPDATE_HOOK(bits, fetch_and, (old & value))                                                    \
    UPDATE_HOOK(bits, fetch_or, old | value)                                                       \
    UPDATE_HOOK(bits, fetch_xor, old ^ value)                                                      \
    UPDATE_HOOK(bits, fetch_nand, ~(old & value))                                                  \
    COMPARE_HOOK(bits, compare_exchange_strong)                                                    \
    COMPARE_HOOK(bits, compare_exchange_weak)

/* NOLINTEND(bugprone-macro-parentheses) */

PLAIN_HOOKS(1)
PLAIN_HOOKS(2)
PLAIN_HOOKS(4)
PLAIN_HOOKS(8)
PLAIN_HOOKS(16)
ATOMIC_HOOKS(8)
ATOMIC_HOOKS(16)
ATOMIC_HOOKS(32)
ATOMIC_HOOKS(64)

HOOK(void __tsan_read_range(void *address, size_t bytes))
{
    access_memory(address, bytes, ACCESS_LOAD, CALLER);
}

HOOK(void __tsan_write_range(void *address, size_t bytes))
{
    access_memory(address, bytes, ACCESS_STORE, CALLER);
}

HOOK(void __tsan_atomic_thread_fence(int order))
{
    if (order == __ATOMIC_SEQ_CST)
        simulator_fence();
}

HOOK(void __tsan_atomic_signal_fence(void))
{
}

HOOK(void __tsan_init(void))
{
}

HOOK(void __tsan_func_entry(uintptr_t caller))
{
    current->calls[current->depth++ % KEPT_CALLS] = caller;
    spend(CALL_CYCLES * current->core.cycle);
}

HOOK(void __tsan_func_exit(void))
{
    current->depth--;
}

EXPORTED void simulator_copy(void *to, const void *from, size_t bytes, enum seam_copy_kind kind)
{
    struct stream stream = {.out.start = to,
                            .left.start = from,
                            .bytes = bytes,
                            .is_non_temporal = kind == SEAM_NON_TEMPORAL};
    if (kind == SEAM_STRING) {
        spend(STRING_START_CYCLES * current->core.cycle);
        stream.slowdown = access_string_slowdown(to, from);
    }
    if (bytes)
        access_stream(&stream, CALLER);
    memcpy(to, from, bytes);
}

EXPORTED bool simulator_has_string_cliff(void)
{
    return fabric.hardware.string_slowdown > 1;
}

EXPORTED void simulator_reduce(void *out, const void *left, const void *right, size_t bytes)
{
    if (bytes > LINE_BYTES) {
        access_stream(
            &(struct stream){
                .out.start = out, .left.start = left, .right.start = right, .bytes = bytes},
            CALLER);
    } else if (bytes) {
        spend(CALL_CYCLES * current->core.cycle);
        access_memory(left, bytes, ACCESS_LOAD, CALLER);
        access_memory(right, bytes, ACCESS_LOAD, CALLER);
        access_memory(out, bytes, ACCESS_STORE, CALLER);
    }
}

EXPORTED void simulator_prefetch(const void *line, bool for_writing)
{
    access_prefetch(line, for_writing);
}

EXPORTED void simulator_lock(const void *word)
{
    current->core.counts[COUNT_LOCKS] +=
        memory_key_is_shared(memory_key_at(&current->space, (uintptr_t)word));
}

EXPORTED void simulator_doorbell(void)
{
    current->core.counts[COUNT_DOORBELLS]++;
}

EXPORTED void simulator_pause(void)
{
    core_pause(&current->core);
    current->idling.last_step = IDLE_PAUSE;
    schedule(RUN_AHEAD);
}

EXPORTED void simulator_load_fence(void)
{
    core_finish_loads(&current->core);
}

EXPORTED void simulator_fence(void)
{
    core_finish_all(&current->core);
    spend(fabric.hardware.atomic);
}

EXPORTED void simulator_flush(const void *line)
{
    access_flush(line);
}

EXPORTED unsigned long long simulator_cycle_counter(void)
{
    spend(COUNTER_CYCLES * current->core.cycle);
    core_catch_up(&current->core);
    schedule(RUN_AHEAD);
    return current->core.now / TICKS_PER_COUNT;
}

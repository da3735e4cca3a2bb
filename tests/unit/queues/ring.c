#include "queues/ring.h"

#include "unit.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

static atomic_int live_blocks;

static uint64_t allocate(struct ring_memory *memory, size_t bytes)
{
    (void)memory;
    live_blocks++;
    return (uintptr_t)memset(aligned_alloc(CACHE_LINE, bytes), 0, bytes);
}

static void release(struct ring_memory *memory, uint64_t address, size_t bytes)
{
    (void)memory;
    (void)bytes;
    live_blocks--;
    free((void *)(uintptr_t)address);
}

static void *at(struct ring_memory *memory, uint64_t address)
{
    (void)memory;
    return (void *)(uintptr_t)address;
}

struct ring {
    struct ring_writer writer;
    struct ring_reader reader;
    _Atomic uint64_t credit;
    uint64_t written, read;
};

static void open_ring(struct ring *ring, uint32_t slots)
{
    static struct ring_memory memory = {allocate, release, at};
    memset(ring, 0, sizeof *ring);
    uint64_t first = ring_writer_open(&ring->writer, &memory, &ring->credit, slots);
    ring_reader_open(&ring->reader, &memory, &ring->credit, slots, first);
}

static void close_ring(struct ring *ring)
{
    ring_writer_close(&ring->writer);
    assert_int_equal(live_blocks, 0);
}

/* The message is full of words that look like the marks of later messages. */
static void fill(char *message, uint64_t number)
{
    for (size_t i = 0; i < sizeof(struct ring_slot) / 4 - 1; i++)
        memcpy(message + 4 * i, &(uint32_t){ring_mark(number + i)}, 4);
}

static void write_one(struct ring *ring)
{
    fill(ring_reserve(&ring->writer)->message, ++ring->written);
    ring_publish(&ring->writer);
}

static bool read_one(struct ring *ring)
{
    const struct ring_slot *slot = ring_peek(&ring->reader);
    if (!slot)
        return false;
    char wanted[sizeof slot->message];
    fill(wanted, ++ring->read);
    assert_memory_equal(slot->message, wanted, sizeof wanted);
    ring_consume(&ring->reader);
    return true;
}

UNIT_TEST(keeps_order_through_random_bursts)
{
    uint64_t seed = 1;
    for (uint32_t slots = 2; slots < 40; slots += 7) {
        struct ring ring;
        open_ring(&ring, slots);
        for (int burst = 0; burst < 300; burst++) {
            for (uint32_t n = unit_random(&seed, 200); n > 0; n--)
                write_one(&ring);
            for (uint32_t n = unit_random(&seed, 220); n > 0; n--) {
                bool has_message = ring.read < ring.written;
                assert_int_equal(read_one(&ring), has_message);
            }
        }
        close_ring(&ring);
    }
}

UNIT_TEST(shrinks_again_after_a_flood)
{
    struct ring ring;
    open_ring(&ring, 31);
    for (int i = 0; i < 31 * 100; i++)
        write_one(&ring);
    assert_in_range(live_blocks, 100, 102);
    while (read_one(&ring))
        continue;
    for (int i = 0; i < 31 * 100; i++) {
        write_one(&ring);
        assert_true(read_one(&ring));
    }
    assert_in_range(live_blocks, 2, 8);
    close_ring(&ring);
}

UNIT_TEST(marks_survive_their_wrap_around)
{
    for (int bits = 31; bits <= 32; bits++) {
        struct ring ring;
        open_ring(&ring, 3);
        uint64_t start = (UINT64_C(1) << bits) - 3;
        ring.written = ring.read = ring.writer.published = start;
        ring.reader.consumed = start;
        ring.credit = start;
        for (int i = 0; i < 100; i++) {
            assert_false(read_one(&ring));
            write_one(&ring);
            assert_true(read_one(&ring));
        }
        close_ring(&ring);
    }
}

enum { CONCURRENT_MESSAGES = 200000 };

static void *write_all(void *ring)
{
    for (int i = 0; i < CONCURRENT_MESSAGES; i++)
        write_one(ring);
    return NULL;
}

UNIT_TEST(carries_messages_between_threads)
{
    struct ring ring;
    pthread_t writer;
    open_ring(&ring, 5);
    assert_int_equal(pthread_create(&writer, NULL, write_all, &ring), 0);
    while (ring.read < CONCURRENT_MESSAGES)
        if (!read_one(&ring))
            sched_yield();
    pthread_join(writer, NULL);
    assert_false(read_one(&ring));
    close_ring(&ring);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_order_through_random_bursts),
        cmocka_unit_test(shrinks_again_after_a_flood),
        cmocka_unit_test(marks_survive_their_wrap_around),
        cmocka_unit_test(carries_messages_between_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

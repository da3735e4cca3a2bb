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
    uint64_t written, read, read_in_shuttle;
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
        memcpy(message + 4 * i, &(uint32_t){(number + i) * RING_MARK_STEP + RING_IN_BLOCK}, 4);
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
    ring->read_in_shuttle += slot == ring->reader.shuttle;
    ring_consume(&ring->reader, slot);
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
    struct ring ring;
    open_ring(&ring, 3);
    ring.reader.mark = ring.writer.mark -= 3 * RING_MARK_STEP;
    for (int i = 0; i < 100; i++) {
        assert_false(read_one(&ring));
        write_one(&ring);
        assert_true(read_one(&ring));
    }
    close_ring(&ring);
}

/* Side n writes rings[n] and reads the other. */
struct pair {
    struct ring_slot shuttle;
    struct ring rings[2];
};

static void open_pair(struct pair *pair, uint32_t slots)
{
    memset(&pair->shuttle, 0, sizeof pair->shuttle);
    open_ring(&pair->rings[0], slots);
    open_ring(&pair->rings[1], slots);
    for (int side = 0; side < 2; side++)
        ring_share_shuttle(&pair->rings[side].writer, &pair->rings[1 - side].reader, &pair->shuttle,
                           side == 0);
}

static void close_pair(struct pair *pair)
{
    ring_writer_close(&pair->rings[0].writer);
    close_ring(&pair->rings[1]);
}

UNIT_TEST(answers_come_back_in_the_shuttle)
{
    struct pair pair;
    open_pair(&pair, 3);
    for (int i = 0; i < 100; i++) {
        write_one(&pair.rings[i % 2]);
        assert_false(read_one(&pair.rings[1 - i % 2]));
        assert_true(read_one(&pair.rings[i % 2]));
        assert_false(read_one(&pair.rings[i % 2]));
    }
    assert_int_equal(pair.rings[0].read_in_shuttle, 50);
    assert_int_equal(pair.rings[1].read_in_shuttle, 50);
    close_pair(&pair);
}

UNIT_TEST(shuttle_and_blocks_keep_one_order)
{
    uint64_t seed = 2;
    for (uint32_t slots = 2; slots < 12; slots += 3) {
        struct pair pair;
        open_pair(&pair, slots);
        for (int turn = 0; turn < 20000; turn++) {
            struct ring *ring = &pair.rings[unit_random(&seed, 2)];
            for (uint32_t n = unit_random(&seed, 4); n > 0; n--)
                write_one(ring);
            for (uint32_t n = unit_random(&seed, 5); n > 0; n--) {
                bool has_message = ring->read < ring->written;
                assert_int_equal(read_one(ring), has_message);
            }
            assert_int_equal(ring->credit, ring->read);
        }
        assert_in_range(pair.rings[0].read_in_shuttle, 100, pair.rings[0].read - 100);
        close_pair(&pair);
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
        cmocka_unit_test(answers_come_back_in_the_shuttle),
        cmocka_unit_test(shuttle_and_blocks_keep_one_order),
        cmocka_unit_test(carries_messages_between_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

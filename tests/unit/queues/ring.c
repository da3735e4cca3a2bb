#include "queues/ring.h"

#include "unit.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

static atomic_int live_blocks;

static struct ring_slot *new_block(uint32_t size)
{
    live_blocks++;
    return memset(aligned_alloc(CACHE_LINE, size * sizeof(struct ring_slot)), 0,
                  size * sizeof(struct ring_slot));
}

static void free_block(struct ring_slot *slots)
{
    live_blocks--;
    free(slots);
}

struct ring {
    struct ring_writer writer;
    struct ring_reader reader;
    _Atomic uint64_t credit;
    uint32_t size; /* of each block */
    uint64_t written, read, read_in_reply_slot, jumps, jumps_followed;
};

static void open_ring(struct ring *ring, uint32_t size)
{
    struct ring_slot *slots = new_block(size);
    *ring = (struct ring){.size = size};
    ring_writer_open(&ring->writer, &ring->credit, slots, size);
    ring_reader_open(&ring->reader, &ring->credit, slots, size);
}

static void jump(struct ring *ring)
{
    struct ring_slot *slots = new_block(ring->size);
    ring->jumps++;
    ring_jump(&ring->writer, (struct ring_block){(uintptr_t)slots, ring->size}, slots);
}

/* The message is full of words that look like the marks of later messages. */
static void fill(char *message, uint64_t number)
{
    for (size_t i = 0; i < sizeof(struct ring_slot) / 4 - 2; i++)
        memcpy(message + 4 * i, &(uint32_t){(number + i) * RING_MARK_STEP + RING_IN_BLOCK}, 4);
}

static void write_one(struct ring *ring)
{
    bool is_at_stop = ring_is_at_stop(&ring->writer);
    ring_reserve(&ring->writer)->kind = 0;
    fill(ring_reserve(&ring->writer)->message, ++ring->written);
    ring_publish(&ring->writer);
    if (is_at_stop && ring_pass_stop(&ring->writer) < 2)
        jump(ring);
}

static bool read_one(struct ring *ring)
{
    const struct ring_slot *slot;
    while ((slot = ring_peek(&ring->reader)) && slot->kind == RING_JUMP) {
        struct ring_slot *left = ring->reader.first;
        ring_follow_jump(&ring->reader, (void *)(uintptr_t)slot->jump.address, slot->jump.size);
        free_block(left);
        ring->jumps_followed++;
    }
    if (!slot)
        return false;
    char wanted[sizeof slot->message];
    fill(wanted, ++ring->read);
    assert_memory_equal(slot->message, wanted, sizeof wanted);
    ring->read_in_reply_slot += slot == ring->reader.reply;
    ring_consume(&ring->reader, slot);
    return true;
}

static void close_ring(struct ring *ring)
{
    while (read_one(ring))
        continue;
    assert_int_equal(ring->read, ring->written);
    assert_ptr_equal(ring->reader.first, ring->writer.first);
    free_block(ring->reader.first);
}

UNIT_TEST(keeps_order_through_random_bursts)
{
    uint64_t seed = 1;
    for (uint32_t slots = 3; slots < 40; slots += 7) {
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

UNIT_TEST(jumps_only_when_full_and_leaves_one_block_behind)
{
    struct ring ring;
    open_ring(&ring, 32);
    for (int round = 0; round < 100; round++) {
        for (int i = 0; i < 30; i++)
            write_one(&ring);
        while (read_one(&ring))
            continue;
    }
    assert_int_equal(ring.jumps, 0);
    for (int i = 0; i < 31 * 100; i++)
        write_one(&ring);
    assert_in_range(live_blocks, 100, 102);
    close_ring(&ring);
    assert_int_equal(live_blocks, 0);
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
    struct ring_slot reply;
    struct ring rings[2];
};

static void open_pair(struct pair *pair, uint32_t slots)
{
    memset(&pair->reply, 0, sizeof pair->reply);
    open_ring(&pair->rings[0], slots);
    open_ring(&pair->rings[1], slots);
    for (int side = 0; side < 2; side++)
        ring_share_reply_slot(&pair->rings[side].writer, &pair->rings[1 - side].reader,
                              &pair->reply, side == 0);
}

static void close_pair(struct pair *pair)
{
    close_ring(&pair->rings[0]);
    close_ring(&pair->rings[1]);
}

UNIT_TEST(answers_come_back_in_the_reply_slot)
{
    struct pair pair;
    open_pair(&pair, 3);
    for (int i = 0; i < 100; i++) {
        write_one(&pair.rings[i % 2]);
        assert_false(read_one(&pair.rings[1 - i % 2]));
        assert_true(read_one(&pair.rings[i % 2]));
        assert_false(read_one(&pair.rings[i % 2]));
    }
    assert_int_equal(pair.rings[0].read_in_reply_slot, 50);
    assert_int_equal(pair.rings[1].read_in_reply_slot, 50);
    close_pair(&pair);
}

UNIT_TEST(reply_slot_and_blocks_keep_one_order)
{
    uint64_t seed = 2;
    for (uint32_t slots = 3; slots < 12; slots += 3) {
        struct pair pair;
        open_pair(&pair, slots);
        for (int turn = 0; turn < 20000; turn++) {
            struct ring *ring = &pair.rings[unit_random(&seed, 2)];
            for (uint32_t n = unit_random(&seed, 4); n > 0; n--)
                write_one(ring);
            if (unit_random(&seed, 50) == 0)
                jump(ring);
            for (uint32_t n = unit_random(&seed, 5); n > 0; n--) {
                bool has_message = ring->read < ring->written;
                assert_int_equal(read_one(ring), has_message);
            }
            assert_int_equal(ring->credit, ring->read + ring->jumps_followed);
        }
        assert_in_range(pair.rings[0].read_in_reply_slot, 100, pair.rings[0].read - 100);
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
        cmocka_unit_test(jumps_only_when_full_and_leaves_one_block_behind),
        cmocka_unit_test(marks_survive_their_wrap_around),
        cmocka_unit_test(answers_come_back_in_the_reply_slot),
        cmocka_unit_test(reply_slot_and_blocks_keep_one_order),
        cmocka_unit_test(carries_messages_between_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

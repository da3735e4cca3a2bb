/* Random posts, arrivals, probes and cancellations, against two plain arrays searched in order. */
#include "queues/match.h"

#include "unit.h"

#include <stdlib.h>
#include <string.h>

enum { STEPS = 6000 };

struct model {
    struct item {
        void *whole; /* a posted_entry or an unexpected_entry */
        struct match_entry *entry;
    } items[STEPS];
    int count;
};

struct trial {
    struct match_queue posted, unexpected;
    struct model posted_model, unexpected_model;
    uint64_t seed;
    uint32_t tags, wildcard_odds;
    int deepest;
};

static bool model_fits(struct match_key receive, struct match_key message)
{
    if (receive.context != message.context)
        return false;
    if (receive.source >= 0 && receive.source != message.source)
        return false;
    return receive.tag < 0 || receive.tag == message.tag;
}

static int model_find(const struct model *model, struct match_key key, bool key_is_receive)
{
    for (int i = 0; i < model->count; i++)
        if (key_is_receive ? model_fits(key, model->items[i].entry->key)
                           : model_fits(model->items[i].entry->key, key))
            return i;
    return -1;
}

static void remove_at(struct match_queue *queue, struct model *model, int i)
{
    match_remove(queue, model->items[i].entry);
    free(model->items[i].whole);
    model->count--;
    memmove(&model->items[i], &model->items[i + 1], (model->count - i) * sizeof *model->items);
}

static struct match_key random_key(struct trial *trial, bool wildcards)
{
    struct match_key key;
    key.context = 32 + 4 * unit_random(&trial->seed, 2);
    key.source = (int32_t)unit_random(&trial->seed, 3);
    key.tag = (int32_t)unit_random(&trial->seed, trial->tags);
    if (wildcards && unit_random(&trial->seed, trial->wildcard_odds) == 0)
        key.source = MPI_ANY_SOURCE;
    if (wildcards && unit_random(&trial->seed, trial->wildcard_odds) == 0)
        key.tag = MPI_ANY_TAG;
    return key;
}

static void receive(struct trial *trial, bool only_probe)
{
    struct match_key key = random_key(trial, true);
    int wanted = model_find(&trial->unexpected_model, key, true);
    assert_ptr_equal(match_find_unexpected(&trial->unexpected, key),
                     wanted < 0 ? NULL : trial->unexpected_model.items[wanted].whole);
    if (only_probe)
        return;
    if (wanted >= 0) {
        remove_at(&trial->unexpected, &trial->unexpected_model, wanted);
        return;
    }
    struct posted_entry *posted = malloc(sizeof *posted);
    match_post(&trial->posted, posted, key);
    trial->posted_model.items[trial->posted_model.count++] = (struct item){posted, &posted->entry};
}

static void arrive(struct trial *trial)
{
    struct match_key key = random_key(trial, false);
    int wanted = model_find(&trial->posted_model, key, false);
    assert_ptr_equal(match_find_posted(&trial->posted, key),
                     wanted < 0 ? NULL : trial->posted_model.items[wanted].whole);
    if (wanted >= 0) {
        remove_at(&trial->posted, &trial->posted_model, wanted);
        return;
    }
    struct unexpected_entry *kept = malloc(sizeof *kept);
    match_keep(&trial->unexpected, kept, key);
    trial->unexpected_model.items[trial->unexpected_model.count++] =
        (struct item){kept, &kept->entry};
}

static void cancel_any(struct trial *trial, struct match_queue *queue, struct model *model)
{
    if (model->count > 0)
        remove_at(queue, model, (int)unit_random(&trial->seed, model->count));
}

static void step(struct trial *trial, int number)
{
    /* Phases of mostly receives and mostly arrivals make each queue deep and then empty it. */
    uint32_t receive_share = number / 500 % 4 == 0 || number / 500 % 4 == 3 ? 80 : 10;
    uint32_t dice = unit_random(&trial->seed, 100);
    if (dice < receive_share)
        receive(trial, false);
    else if (dice < 90)
        arrive(trial);
    else if (dice < 96)
        receive(trial, true);
    else if (dice < 98)
        cancel_any(trial, &trial->posted, &trial->posted_model);
    else
        cancel_any(trial, &trial->unexpected, &trial->unexpected_model);
    assert_int_equal(counter_read(&trial->posted.depth), trial->posted_model.count);
    assert_int_equal(counter_read(&trial->unexpected.depth), trial->unexpected_model.count);
    trial->deepest = (int)max64(trial->deepest, trial->posted_model.count);
}

static void empty(struct match_queue *queue, struct model *model)
{
    while (model->count > 0)
        remove_at(queue, model, model->count - 1);
    for (int pattern = 0; pattern < MATCH_PATTERNS; pattern++)
        assert_int_equal(queue->indexes[pattern].key_count, 0);
    match_queue_close(queue);
}

UNIT_TEST(agrees_with_a_linear_search)
{
    static struct trial trial;
    for (uint64_t seed = 0; seed < 24; seed++) {
        trial = (struct trial){
            .seed = seed, .tags = 1U << seed % 8, .wildcard_odds = 2U << 4 * (seed / 8)};
        match_queue_open(&trial.posted);
        match_queue_open(&trial.unexpected);
        for (int number = 0; number < STEPS; number++)
            step(&trial, number);
        assert_true(trial.deepest > 100);
        empty(&trial.posted, &trial.posted_model);
        empty(&trial.unexpected, &trial.unexpected_model);
    }
}

UNIT_TEST(never_hashes_traffic_that_comes_in_order)
{
    static struct posted_entry receives[1000];
    struct match_queue posted;
    match_queue_open(&posted);
    for (int i = 0; i < 1000; i++)
        match_post(&posted, &receives[i], (struct match_key){32, 0, i});
    for (int i = 0; i < 1000; i++) {
        assert_ptr_equal(match_find_posted(&posted, (struct match_key){32, 0, i}), &receives[i]);
        match_remove(&posted, &receives[i].entry);
    }
    assert_null(posted.indexes[0].buckets);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_a_linear_search),
        cmocka_unit_test(never_hashes_traffic_that_comes_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tool/profile/reading.h"

#include "base/error.h"
#include "base/memory.h"
#include "observe/profile.h"
#include "tool/profile/locality.h"

#include <stdlib.h>

double list_sum(const json_t *list, const char *member)
{
    double sum = 0;
    FOR_EACH_ITEM (item, list)
        sum += number_in(item, member);
    return sum;
}

json_t *list_leader(const json_t *list, const char *member)
{
    json_t *leader = json_array_get(list, 0);
    FOR_EACH_ITEM (item, list)
        if (number_in(item, member) > number_in(leader, member))
            leader = item;
    return leader;
}

struct sorted_item {
    double key;
    size_t position;
    json_t *item;
};

static int compare_items(const void *left, const void *right)
{
    const struct sorted_item *a = left, *b = right;
    if (a->key != b->key)
        return a->key > b->key ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

json_t *list_sort(json_t *list, const char *member)
{
    size_t count = json_array_size(list);
    struct sorted_item *sorted = memory_zeroed(count + 1, sizeof *sorted);
    FOR_EACH_ITEM (item, list)
        sorted[item_index] =
            (struct sorted_item){number_in(item, member), item_index, json_incref(item)};
    qsort(sorted, count, sizeof *sorted, compare_items);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(list, i, sorted[i].item);
    free(sorted);
    return list;
}

json_t *list_reverse(json_t *list)
{
    json_t *copy = json_copy(list);
    FOR_EACH_ITEM (item, copy)
        json_array_set(list, json_array_size(list) - 1 - item_index, item);
    json_decref(copy);
    return list;
}

/* -1 if it is not known. */
static int index_in(const json_t *object, const char *member)
{
    const json_t *value = json_object_get(object, member);
    json_int_t index = json_is_integer(value) ? json_integer_value(value) : -1;
    return index >= 0 && index < MAX_IDS ? (int)index : -1;
}

static struct spot spot_of(const json_t *object)
{
    return (struct spot){index_in(object, "l3"), index_in(object, "numa")};
}

/* That of the CPUs in the rank's L3 and node, or -1 if they have no one package. */
static int package_of(const json_t *rank, const json_t *cpus)
{
    struct spot spot = spot_of(rank);
    int package = -1;
    FOR_EACH_ITEM (cpu, cpus) {
        struct spot there = spot_of(cpu);
        if (spot.node < 0 || there.node != spot.node || (spot.l3 >= 0 && there.l3 != spot.l3))
            continue;
        if (package >= 0 && package != index_in(cpu, "package"))
            return -1;
        package = index_in(cpu, "package");
    }
    return package;
}

enum { ACROSS_PACKAGES = LOCALITIES, DISTANCES };

static int distance_between(const json_t *a, const json_t *b)
{
    int first = index_in(a, "package"), second = index_in(b, "package");
    return first >= 0 && second >= 0 && first != second
               ? ACROSS_PACKAGES
               : (int)locality_between(spot_of(a), spot_of(b));
}

static json_t *describe_distances(const json_t *traffic, const json_t *ranks)
{
    json_int_t bytes[DISTANCES] = {0};
    FOR_EACH_ITEM (pair, traffic) {
        const json_t *from = json_array_get(ranks, index_in(pair, "from"));
        const json_t *to = json_array_get(ranks, index_in(pair, "to"));
        json_int_t *sum = &bytes[distance_between(from, to)];
        if (from != to &&
            __builtin_add_overflow(*sum, json_integer_value(json_object_get(pair, "bytes")), sum))
            *sum = INT64_MAX;
    }
    return json_pack("{sI sI sI sI sI}", "same_l3", bytes[SAME_L3], "same_node", bytes[SAME_NODE],
                     "same_package", bytes[ACROSS_NODES], "cross_package", bytes[ACROSS_PACKAGES],
                     "unknown", bytes[UNKNOWN_LOCALITY]);
}

void profile_complete(json_t *profile)
{
    const json_t *ranks = json_object_get(profile, "ranks");
    const json_t *cpus = json_object_get(json_object_get(profile, "machine"), "cpus");
    FOR_EACH_ITEM (rank, ranks) {
        int package = package_of(rank, cpus);
        json_object_set_new(rank, "package", package < 0 ? json_null() : json_integer(package));
    }
    json_object_set_new(profile, "bytes_by_distance",
                        describe_distances(json_object_get(profile, "traffic"), ranks));
}

int profile_read(const char *path, json_t **profile)
{
    TRY(document_read(path, DOCUMENT_PROFILE, profile));
    size_t size = json_array_size(json_object_get(*profile, "ranks"));
    if (size < 1 || size > PROFILE_MOST_RANKS)
        return fail(MPI_ERR_ARG,
                    "%.200s: \"ranks\" must list from 1 to %d ranks; profile an MPI program again",
                    path, PROFILE_MOST_RANKS);
    profile_complete(*profile);
    return MPI_SUCCESS;
}

json_t *profile_calls(const json_t *profile)
{
    static const char *const members[] = {"count", "seconds", "wait_seconds", "bytes",
                                          "received_bytes"};
    json_t *calls = json_array(), *by_name = json_object();
    FOR_EACH_ITEM (rank, json_object_get(profile, "ranks"))
        FOR_EACH_ITEM (call, json_object_get(rank, "calls")) {
            const char *name = text_in(call, "name");
            json_t *sum = json_object_get(by_name, name);
            if (!sum) {
                sum = json_pack("{ss}", "call", name);
                json_object_set(by_name, name, sum);
                json_array_append_new(calls, sum);
            }
            for (size_t i = 0; i < LENGTH_OF(members); i++)
                json_object_set_new(
                    sum, members[i],
                    json_real(number_in(sum, members[i]) + number_in(call, members[i])));
        }
    json_decref(by_name);
    return list_sort(calls, "seconds");
}

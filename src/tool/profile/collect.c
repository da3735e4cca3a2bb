#include "tool/profile/collect.h"

#include "base/memory.h"
#include "tool/profile/collection.h"
#include "tool/profile/locality.h"
#include "tool/profile/reading.h"

#include <stdlib.h>
#include <string.h>

const struct rank_profile *counters_of(const struct collection *collection, int rank)
{
    static struct rank_profile nothing;
    const struct rank_profile *profile = profile_of_rank(collection->job, rank);
    return profile ? profile : &nothing;
}

/* On the rank's clock. */
static int64_t end_of(const struct collection *collection, const struct rank_profile *profile)
{
    int64_t ended = tally_read(&profile->ended);
    return ended || !tally_read(&profile->began) ? ended : collection->now + profile->clock_offset;
}

struct usage usage_of_row(const struct collection *collection, const struct rank_profile *profile,
                          const struct profile_row *row)
{
    struct usage usage = {tally_read(&row->count), tally_read(&row->time), tally_read(&row->waited),
                          tally_read(&row->bytes), tally_read(&row->received_bytes)};
    int64_t entered = tally_read(&profile->entered_at);
    if (entered && row == profile_current_row(collection->job, profile)) {
        int64_t uncharged_wait = tally_read(&profile->waited);
        FOR_EACH_RECORD (profile_row, other, collection->job, profile, PROFILE_ROWS)
            uncharged_wait -= tally_read(&other->waited);
        usage.time += max64(0, end_of(collection, profile) - entered);
        usage.waited += max64(0, uncharged_wait);
    }
    usage.waited = min64(usage.time, usage.waited);
    return usage;
}

void usage_add(struct usage *sum, struct usage more)
{
    sum->count += more.count;
    sum->time += more.time;
    sum->waited += more.waited;
    sum->bytes += more.bytes;
    sum->received_bytes += more.received_bytes;
}

void usage_write(json_t *object, struct usage usage)
{
    json_object_set_new(object, "count", json_integer(usage.count));
    json_object_set_new(object, "seconds", json_seconds(usage.time));
    json_object_set_new(object, "wait_seconds", json_seconds(usage.waited));
    json_object_set_new(object, "bytes", json_integer(usage.bytes));
    json_object_set_new(object, "received_bytes", json_integer(usage.received_bytes));
}

static json_t *describe_machine(const struct machine *machine)
{
    json_t *cpus = json_array();
    for (int i = 0; i < machine->thread_count; i++) {
        const struct hwthread *thread = &machine->threads[i];
        json_array_append_new(cpus, json_pack("{si so so so so}", "cpu", thread->cpu, "core",
                                              index_or_null(thread->object[LEVEL_CORE]), "l3",
                                              index_or_null(thread->object[LEVEL_L3]), "numa",
                                              index_or_null(thread->object[LEVEL_NUMA]), "package",
                                              index_or_null(thread->object[LEVEL_PACKAGE])));
    }
    return json_pack("{sb so}", "simulated", machine->is_simulated, "cpus", cpus);
}

struct call_total {
    const char *name;
    struct usage usage;
};

/* In the order of their first calls. The rows' list has the latest first. */
static json_t *describe_calls(const struct collection *collection,
                              const struct rank_profile *profile, struct usage *sum)
{
    struct call_total *totals = NULL;
    int count = 0;
    FOR_EACH_RECORD (profile_row, row, collection->job, profile, PROFILE_ROWS) {
        struct call_total total = {profile_call_of(collection->job, row),
                                   usage_of_row(collection, profile, row)};
        usage_add(sum, total.usage);
        int i = 0;
        while (i < count && strcmp(totals[i].name, total.name) != 0)
            i++;
        if (i == count)
            totals = memory_resize(totals, ++count, sizeof *totals);
        else
            usage_add(&total.usage, totals[i].usage);
        memmove(totals + 1, totals, i * sizeof *totals);
        totals[0] = total;
    }
    json_t *calls = json_array();
    for (int i = 0; i < count; i++)
        if (totals[i].usage.count) {
            json_t *call = json_pack("{so}", "name", document_text(totals[i].name));
            usage_write(call, totals[i].usage);
            json_array_append_new(calls, call);
        }
    free(totals);
    return calls;
}

static void add_times(json_t *rank, const struct collection *collection,
                      const struct rank_profile *profile)
{
    int64_t ended = end_of(collection, profile), paused_at = tally_read(&profile->paused_at);
    int64_t paused = tally_read(&profile->paused) + (paused_at ? max64(0, ended - paused_at) : 0);
    int64_t time = ended - tally_read(&profile->began) - paused;
    struct usage in_mpi = {0};
    json_t *calls = describe_calls(collection, profile, &in_mpi);
    json_object_set_new(rank, "seconds", json_seconds(time));
    json_object_set_new(rank, "paused_seconds", json_seconds(paused));
    json_object_set_new(rank, "compute_seconds", json_seconds(max64(0, time - in_mpi.time)));
    json_object_set_new(rank, "mpi_seconds", json_seconds(in_mpi.time));
    json_object_set_new(rank, "wait_seconds", json_seconds(in_mpi.waited));
    json_object_set_new(rank, "calls", calls);
}

static json_t *describe_cpus(const struct rank_profile *profile)
{
    json_t *cpus = json_array();
    for (int cpu = 0; cpu < MAX_IDS; cpu++) {
        int64_t time = tally_read(&profile->time_on_cpu[cpu]);
        if (time > 0)
            json_array_append_new(cpus,
                                  json_pack("{si so}", "cpu", cpu, "seconds", json_seconds(time)));
    }
    return cpus;
}

static json_t *describe_pages(const struct rank_profile *profile)
{
    json_t *pages = json_array();
    for (int node = 0; node < MAX_NODES; node++) {
        json_int_t own = profile->pages[node].own_bytes, shared = profile->pages[node].shared_bytes;
        if (own || shared)
            json_array_append_new(pages, json_pack("{si sI sI}", "numa", node, "own_bytes", own,
                                                   "shared_bytes", shared));
    }
    return pages;
}

/* Where the rank spent the most time. */
static struct spot observed_spot(const struct machine *machine, const struct rank_profile *profile)
{
    struct spot spot = {-1, -1};
    int64_t most = 0;
    for (int i = 0; i < machine->thread_count; i++) {
        const struct hwthread *thread = &machine->threads[i];
        int64_t time = tally_read(&profile->time_on_cpu[thread->cpu]);
        if (time > most)
            spot = (struct spot){thread->object[LEVEL_L3], thread->object[LEVEL_NUMA]};
        most = max64(most, time);
    }
    return spot;
}

static json_t *describe_rank(const struct collection *collection, int number, struct spot *spots)
{
    const struct machine *machine = collection->machine;
    const struct rank_profile *profile = counters_of(collection, number);
    struct place place = collection->job->header->ranks[number].place;
    struct spot spot = spots[number] = machine->is_simulated ? (struct spot){place.l3, place.node}
                                                             : observed_spot(machine, profile);
    /* On a simulated machine, a rank that is not bound notes no CPUs. */
    bool is_unbound = machine->is_simulated && !id_set_count(&profile->allowed_cpus);
    struct id_set allowed = is_unbound ? machine->usable : profile->allowed_cpus;
    char list[ID_LIST_BYTES];
    json_t *rank = json_pack("{si sb so so ss so so}", "rank", number, "finalized",
                             tally_read(&profile->ended) != 0, "l3", index_or_null(spot.l3), "numa",
                             index_or_null(spot.node), "allowed_cpus",
                             id_set_format(&allowed, list, sizeof list), "ran_on",
                             describe_cpus(profile), "pages", describe_pages(profile));
    add_times(rank, collection, profile);
    return rank;
}

struct total {
    json_int_t messages, bytes;
};

static void add_flow(struct total *total, const struct flow *flow)
{
    total->messages += tally_read(&flow->messages);
    total->bytes += tally_read(&flow->bytes);
}

static struct total moved_between(struct job *job, int from, int to)
{
    const struct rank_profile *source = profile_of_rank(job, from);
    const struct rank_profile *destination = profile_of_rank(job, to);
    struct total total = {0};
    if (source)
        add_flow(&total, &source->pairs[to].sent);
    if (destination)
        add_flow(&total, &destination->pairs[from].fetched);
    return total;
}

static void add_traffic(const struct collection *collection, const struct spot *spots)
{
    json_t *document = collection->document;
    json_t *pairs = json_array();
    json_int_t bytes[LOCALITIES] = {0};
    for (int from = 0; from < collection->size; from++)
        for (int to = 0; to < collection->size; to++) {
            struct total total = moved_between(collection->job, from, to);
            if (!total.messages)
                continue;
            json_array_append_new(pairs,
                                  json_pack("{si si sI sI}", "from", from, "to", to, "messages",
                                            total.messages, "bytes", total.bytes));
            if (from != to)
                bytes[locality_between(spots[from], spots[to])] += total.bytes;
        }
    json_object_set_new(document, "bytes_by_locality",
                        json_pack("{sI sI sI sI}", "same_l3", bytes[SAME_L3], "same_node",
                                  bytes[SAME_NODE], "cross_node", bytes[ACROSS_NODES], "unknown",
                                  bytes[UNKNOWN_LOCALITY]));
    json_object_set_new(document, "traffic", pairs);
}

static json_t *describe_sizes(const struct collection *collection)
{
    json_t *sizes = json_array();
    for (int k = 0; k < PROFILE_SIZE_CLASSES; k++) {
        struct total total = {0};
        for (int rank = 0; rank < collection->size; rank++)
            add_flow(&total, &counters_of(collection, rank)->by_size[k]);
        json_int_t most = k ? (json_int_t)1 << min64(k - 1, 62) : 0;
        if (total.messages)
            json_array_append_new(sizes, json_pack("{sI sI sI}", "up_to_bytes", most, "messages",
                                                   total.messages, "bytes", total.bytes));
    }
    return sizes;
}

static json_t *describe_kinds(const struct collection *collection)
{
    static const char *const names[DATA_KINDS] = {
        [DATA_MESSAGE] = "messages",    [DATA_COLLECTIVE] = "collectives",
        [DATA_ONE_SIDED] = "one_sided", [DATA_REDUCTION] = "reductions",
        [DATA_READ] = "read",           [DATA_WRITTEN] = "written"};
    json_t *kinds = json_object();
    for (int kind = 0; kind < DATA_KINDS; kind++) {
        json_int_t bytes = 0;
        for (int rank = 0; rank < collection->size; rank++)
            bytes += tally_read(&counters_of(collection, rank)->by_kind[kind]);
        json_object_set_new(kinds, names[kind], json_integer(bytes));
    }
    return kinds;
}

void profile_collect(json_t *document, struct job *job, const struct machine *machine)
{
    int size = job->header->size;
    struct collection collection = {job,      machine,     size, clock_now() - clock_offset(),
                                    document, json_array()};
    struct spot *spots = memory_zeroed(size, sizeof *spots);
    bool is_full = false;
    for (int rank = 0; rank < size; rank++) {
        json_array_append_new(collection.ranks, describe_rank(&collection, rank, spots));
        is_full |=
            atomic_load_explicit(&counters_of(&collection, rank)->is_full, memory_order_relaxed);
    }
    json_object_set_new(document, "details_dropped", json_boolean(is_full));
    json_object_set_new(document, "machine", describe_machine(machine));
    json_object_set_new(document, "ranks", collection.ranks);
    json_object_set_new(document, "message_sizes", describe_sizes(&collection));
    json_object_set_new(document, "bytes_by_kind", describe_kinds(&collection));
    add_traffic(&collection, spots);
    collect_sites(&collection);
    collect_threads(&collection);
    profile_complete(document);
    free(spots);
}

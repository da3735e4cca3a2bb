#include "tool/profile/collect.h"

#include "base/clock.h"
#include "base/memory.h"
#include "observe/profile.h"
#include "tool/profile/locality.h"

#include <stdlib.h>

struct collection {
    struct job *job;
    const struct machine *machine;
    int size;
    struct spot *spots;
};

/* A rank that never called MPI_Init has counted nothing. */
static const struct rank_profile *counters(const struct collection *collection, int rank)
{
    static struct rank_profile nothing;
    const struct rank_profile *profile = profile_of_rank(collection->job, rank);
    return profile ? profile : &nothing;
}

static double seconds(int64_t time)
{
    return (double)time / SECOND;
}

static json_int_t integer(const tally *number)
{
    return tally_read(number);
}

static json_t *index_or_null(int index)
{
    return index < 0 ? json_null() : json_integer(index);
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

/* A rank that was ended inside a call has not charged that call yet. */
static void add_times(json_t *rank, const struct rank_profile *profile)
{
    int64_t began = tally_read(&profile->began), entered = tally_read(&profile->entered_at);
    int64_t ended = tally_read(&profile->ended), in_mpi = 0, waited = 0;
    if (began && !ended)
        ended = clock_now();
    int64_t uncharged_wait = tally_read(&profile->waited);
    for (int i = 0; i < profile_call_count(profile); i++)
        uncharged_wait -= tally_read(&profile->calls[i].waited);
    json_t *calls = json_array();
    for (int i = 0; i < profile_call_count(profile); i++) {
        const struct call_tally *call = &profile->calls[i];
        bool is_open = entered && i == tally_read(&profile->current_call);
        int64_t time = tally_read(&call->time) + (is_open ? ended - entered : 0);
        int64_t wait = min64(time, tally_read(&call->waited) + (is_open ? uncharged_wait : 0));
        in_mpi += time;
        waited += wait;
        if (integer(&call->count))
            json_array_append_new(calls,
                                  json_pack("{so sI sf sf}", "name", document_text(call->name),
                                            "count", integer(&call->count), "seconds",
                                            seconds(time), "wait_seconds", seconds(wait)));
    }
    json_object_set_new(rank, "seconds", json_real(seconds(ended - began)));
    json_object_set_new(rank, "compute_seconds",
                        json_real(seconds(max64(0, ended - began - in_mpi))));
    json_object_set_new(rank, "mpi_seconds", json_real(seconds(in_mpi)));
    json_object_set_new(rank, "wait_seconds", json_real(seconds(waited)));
    json_object_set_new(rank, "calls", calls);
}

static json_t *describe_cpus(const struct rank_profile *profile)
{
    json_t *cpus = json_array();
    for (int cpu = 0; cpu < MAX_IDS; cpu++) {
        int64_t time = tally_read(&profile->time_on_cpu[cpu]);
        if (time > 0)
            json_array_append_new(cpus, json_pack("{si sf}", "cpu", cpu, "seconds", seconds(time)));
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

static json_t *describe_rank(struct collection *collection, int number)
{
    const struct machine *machine = collection->machine;
    const struct rank_profile *profile = counters(collection, number);
    struct place place = collection->job->header->ranks[number].place;
    struct spot spot = collection->spots[number] = machine->is_simulated
                                                       ? (struct spot){place.l3, place.node}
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
    add_times(rank, profile);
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

static void add_traffic(json_t *document, const struct collection *collection)
{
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
                bytes[locality_between(collection->spots[from], collection->spots[to])] +=
                    total.bytes;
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
            add_flow(&total, &counters(collection, rank)->by_size[k]);
        json_int_t most = k ? (json_int_t)1 << min64(k - 1, 62) : 0;
        if (total.messages)
            json_array_append_new(sizes, json_pack("{sI sI sI}", "up_to_bytes", most, "messages",
                                                   total.messages, "bytes", total.bytes));
    }
    return sizes;
}

void profile_collect(json_t *document, struct job *job, const struct machine *machine)
{
    int size = job->header->size;
    struct collection collection = {job, machine, size, memory_zeroed(size, sizeof(struct spot))};
    json_t *ranks = json_array();
    for (int rank = 0; rank < size; rank++)
        json_array_append_new(ranks, describe_rank(&collection, rank));
    json_object_set_new(document, "machine", describe_machine(machine));
    json_object_set_new(document, "ranks", ranks);
    json_object_set_new(document, "message_sizes", describe_sizes(&collection));
    add_traffic(document, &collection);
    free(collection.spots);
}

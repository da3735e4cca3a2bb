/* Reads from a profile what a layout needs. The file is the user's, so nothing in it is trusted. */
#include "base/error.h"
#include "base/memory.h"
#include "observe/profile.h"
#include "tool/profile/document.h"
#include "tool/profile/layout.h"

#include <stdlib.h>

#define MOST_BYTES (INT64_C(1) << 59)

static int refuse(const char *list, size_t index, const char *member)
{
    return fail(MPI_ERR_ARG, "item %zu of \"%s\" has no valid \"%s\"", index, list, member);
}

/* From 0 to `most`. */
static bool read_number(const json_t *item, const char *member, int64_t most, int64_t *number)
{
    const json_t *value = json_object_get(item, member);
    *number = json_integer_value(value);
    return json_is_integer(value) && *number >= 0 && *number <= most;
}

/* -1 if it is null or makes no sense. */
static int read_index(const json_t *item, const char *member)
{
    int64_t number;
    return read_number(item, member, MAX_IDS - 1, &number) ? (int)number : -1;
}

static struct spot read_spot(const json_t *item)
{
    return (struct spot){read_index(item, "l3"), read_index(item, "numa")};
}

static int read_ranks(struct profile_survey *survey, const json_t *ranks, struct id_set *allowed)
{
    size_t size = json_array_size(ranks);
    if (size < 1 || size > PROFILE_MOST_RANKS)
        return fail(MPI_ERR_ARG, "\"ranks\" must list from 1 to %d ranks", PROFILE_MOST_RANKS);
    survey->traffic = (struct graph){(int)size, memory_zeroed(size * size, sizeof(int64_t))};
    survey->spots = memory_zeroed(size, sizeof *survey->spots);
    survey->allowed = memory_zeroed(size, sizeof *survey->allowed);
    for (size_t i = 0; i < size; i++) {
        const json_t *rank = json_array_get(ranks, i);
        const char *list = json_string_value(json_object_get(rank, "allowed_cpus"));
        struct id_set cpus = {0};
        if (!list || (*list && !id_set_parse(&cpus, list)))
            return refuse("ranks", i, "allowed_cpus");
        id_set_unite(allowed, &cpus);
        survey->allowed[i] = cpus;
        survey->spots[i] = read_spot(rank);
    }
    return MPI_SUCCESS;
}

/* Turns each rank's CPUs into cores. A rank that never started is taken to have had them all. */
static void find_allowed_cores(struct profile_survey *survey, const int *position_of_cpu)
{
    for (int rank = 0; rank < survey->traffic.size; rank++) {
        struct id_set cores = {0};
        FOR_EACH_ID (cpu, &survey->allowed[rank])
            if (position_of_cpu[cpu] >= 0)
                id_set_add(&cores, position_of_cpu[cpu]);
        for (int core = id_set_count(&cores) ? 0 : survey->core_count; core-- > 0;)
            id_set_add(&cores, core);
        survey->allowed[rank] = cores;
    }
}

static int read_cores(struct profile_survey *survey, const json_t *cpus,
                      const struct id_set *allowed)
{
    int position_of_cpu[MAX_IDS], position_of_core[MAX_IDS];
    for (int id = 0; id < MAX_IDS; id++)
        position_of_cpu[id] = position_of_core[id] = -1;
    survey->cores = memory_zeroed(MAX_IDS, sizeof *survey->cores);
    for (size_t i = 0; i < json_array_size(cpus); i++) {
        const json_t *cpu = json_array_get(cpus, i);
        struct core core = {read_index(cpu, "core"), read_index(cpu, "package"), read_spot(cpu)};
        if (!id_set_has(allowed, read_index(cpu, "cpu")))
            continue;
        if (core.number < 0)
            return refuse("cpus", i, "core");
        if (position_of_core[core.number] < 0) {
            position_of_core[core.number] = survey->core_count;
            survey->cores[survey->core_count++] = core;
        }
        position_of_cpu[read_index(cpu, "cpu")] = position_of_core[core.number];
    }
    if (!survey->core_count)
        return fail(MPI_ERR_ARG, "no rank ran on any CPU of \"machine\"");
    find_allowed_cores(survey, position_of_cpu);
    return MPI_SUCCESS;
}

static int read_traffic(struct graph *graph, const json_t *pairs)
{
    if (!json_is_array(pairs))
        return fail(MPI_ERR_ARG, "there is no list \"traffic\"");
    int64_t room = MOST_BYTES, from, to, bytes;
    for (size_t i = 0; i < json_array_size(pairs); i++, room -= bytes) {
        const json_t *pair = json_array_get(pairs, i);
        if (!read_number(pair, "from", graph->size - 1, &from))
            return refuse("traffic", i, "from");
        if (!read_number(pair, "to", graph->size - 1, &to))
            return refuse("traffic", i, "to");
        if (!read_number(pair, "bytes", room, &bytes))
            return refuse("traffic", i, "bytes");
        if (from != to)
            graph->weights[to * graph->size + from] = graph->weights[from * graph->size + to] +=
                bytes;
    }
    return MPI_SUCCESS;
}

static int read_members(struct profile_survey *survey, const json_t *document)
{
    struct id_set allowed = {0};
    TRY(read_ranks(survey, json_object_get(document, "ranks"), &allowed));
    TRY(read_cores(survey, json_object_get(json_object_get(document, "machine"), "cpus"),
                   &allowed));
    return read_traffic(&survey->traffic, json_object_get(document, "traffic"));
}

int survey_read(struct profile_survey *survey, const char *path)
{
    json_t *document;
    int error = document_read(path, DOCUMENT_PROFILE, &document);
    if (!error && read_members(survey, document))
        error = fail(MPI_ERR_ARG, "%.200s: %s; profile an MPI program again", path,
                     error_detail(MPI_ERR_ARG));
    json_decref(document);
    return error;
}

void survey_free(struct profile_survey *survey)
{
    free(survey->traffic.weights);
    free(survey->spots);
    free(survey->allowed);
    free(survey->cores);
}

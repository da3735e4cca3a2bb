/* Where threads ran, and which cores they had to share.
 *
 * A core's *load* is the time that threads ran on it or stood in its queue, over the job's time.
 * Threads that only take turns on a core, as when two ranks change places, leave it at 1. */
#include "base/memory.h"
#include "tool/profile/collection.h"
#include "tool/profile/reading.h"

#include <stdlib.h>
#include <string.h>

#define SHARED_LOAD 1.25
/* A thread that is there for less of the job's time is not named among those that share. */
#define LEAST_SHARE 0.02

struct core_use {
    double load;
    int thread_count;
    struct id_set ranks, cpus;
};

struct core_uses {
    double job_time;
    int core_of_cpu[MAX_IDS]; /* on a simulated machine the cores are not known, only the CPUs */
    struct core_use cores[MAX_IDS];
};

static json_t *describe_variables(const char *variable)
{
    json_t *variables = json_object();
    for (; *variable; variable += strlen(variable) + 1) {
        char *name = memory_copy_string(variable), *equals = strchr(name, '=');
        if (equals) {
            *equals = '\0';
            json_object_set_new(variables, name, document_text(equals + 1));
        }
        free(name);
    }
    return variables;
}

/* `by_address` has the threads of the list so far. */
static json_t *find_thread(json_t *threads, json_t *by_address, const struct profile_thread *thread)
{
    char key[24];
    snprintf(key, sizeof key, "%llx", (unsigned long long)thread->record.self);
    json_t *found = json_object_get(by_address, key);
    if (!found) {
        found = json_pack("{si so s[]}", "id", thread->id, "name", document_text(thread->name),
                          "ran_on");
        json_object_set(by_address, key, found);
        json_array_append_new(threads, found);
    }
    return found;
}

static void add_use(struct core_uses *uses, int rank, const struct profile_stay *stay)
{
    struct core_use *core = &uses->cores[uses->core_of_cpu[stay->cpu]];
    double share = (double)(tally_read(&stay->ran) + tally_read(&stay->queued)) / uses->job_time;
    core->load += share;
    if (share < LEAST_SHARE)
        return;
    core->thread_count++;
    id_set_add(&core->ranks, rank);
    id_set_add(&core->cpus, (int)stay->cpu);
}

static json_t *describe_threads(const struct collection *collection, int rank,
                                struct core_uses *uses)
{
    struct job *job = collection->job;
    json_t *threads = json_array(), *by_address = json_object();
    FOR_EACH_RECORD (profile_stay, stay, job, counters_of(collection, rank), PROFILE_STAYS) {
        json_t *thread = find_thread(threads, by_address, job_at(job, stay->thread));
        json_array_append_new(json_object_get(thread, "ran_on"),
                              json_pack("{si so so}", "cpu", (int)stay->cpu, "seconds",
                                        json_seconds(tally_read(&stay->ran)), "queued_seconds",
                                        json_seconds(tally_read(&stay->queued))));
        add_use(uses, rank, stay);
    }
    json_decref(by_address);
    return list_reverse(list_sort(threads, "id"));
}

static json_t *describe_shared_cores(const struct core_uses *uses, bool is_simulated)
{
    json_t *shared = json_array();
    char cpus[ID_LIST_BYTES], ranks[ID_LIST_BYTES];
    for (int i = 0; i < MAX_IDS; i++) {
        const struct core_use *core = &uses->cores[i];
        if (core->load >= SHARED_LOAD && core->thread_count > 1)
            json_array_append_new(
                shared,
                json_pack("{so ss ss sf}", "core", index_or_null(is_simulated ? -1 : i), "cpus",
                          id_set_format(&core->cpus, cpus, sizeof cpus), "ranks",
                          id_set_format(&core->ranks, ranks, sizeof ranks), "load", core->load));
    }
    return shared;
}

void collect_threads(const struct collection *collection)
{
    const struct machine *machine = collection->machine;
    struct core_uses *uses = memory_zeroed(1, sizeof *uses);
    uses->job_time = list_greatest(collection->ranks, "seconds") * SECOND + 1;
    for (int cpu = 0; cpu < MAX_IDS; cpu++)
        uses->core_of_cpu[cpu] = cpu;
    for (int i = 0; !machine->is_simulated && i < machine->thread_count; i++)
        if (machine->threads[i].object[LEVEL_CORE] >= 0)
            uses->core_of_cpu[machine->threads[i].cpu] = machine->threads[i].object[LEVEL_CORE];
    for (int rank = 0; rank < collection->size; rank++) {
        json_t *json = json_array_get(collection->ranks, rank);
        json_object_set_new(json, "threads", describe_threads(collection, rank, uses));
        json_object_set_new(json, "variables",
                            describe_variables(profile_text_at(
                                collection->job, counters_of(collection, rank)->variables)));
    }
    json_object_set_new(collection->document, "shared_cores",
                        describe_shared_cores(uses, machine->is_simulated));
    free(uses);
}

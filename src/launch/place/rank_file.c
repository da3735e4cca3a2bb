#include "launch/place/rank_file.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/hosts.h"
#include "launch/text.h"
#include "launch/text_file.h"

#include <stdlib.h>
#include <string.h>

enum { ANY_PACKAGE = -1 };

struct reading {
    struct plan *plan;
    enum level unit_level;
    int count; /* the highest rank so far, plus 1 */
};

/* Adds the CPUs of the units that `list` numbers, counting from the start of the package. */
static int add_units(const struct reading *reading, int package, const char *list,
                     struct id_set *cpus)
{
    const struct machine *machine = &reading->plan->machine;
    struct id_set wanted = {0};
    bool wants_all = strcmp(list, "*") == 0;
    if (!wants_all && !id_set_parse(&wanted, list))
        return fail(MPI_ERR_ARG, "cannot read '%.40s'; write a slot like 3, 0-2, 1:0-2 or 1:*",
                    list);
    int count = 0, previous = -1;
    for (int i = 0; i < machine->thread_count; i++) {
        const struct hwthread *thread = &machine->threads[i];
        if (package != ANY_PACKAGE && thread->object[LEVEL_PACKAGE] != package)
            continue;
        count += thread->object[reading->unit_level] != previous;
        previous = thread->object[reading->unit_level];
        if (wants_all || id_set_has(&wanted, count - 1))
            id_set_add(cpus, thread->cpu);
    }
    if (!count)
        return fail(MPI_ERR_ARG, "there is no package %d; the machine has %d", package,
                    machine_count(machine, LEVEL_PACKAGE));
    if (id_set_next(&wanted, count - 1) >= 0)
        return fail(MPI_ERR_ARG, "there is no %s %d; the %s has 0 to %d",
                    level_names[reading->unit_level], id_set_next(&wanted, count - 1),
                    package == ANY_PACKAGE ? "machine" : "package", count - 1);
    return MPI_SUCCESS;
}

/* A package holds for the items after it too, as in "0:1,3,1:0-2". */
static int read_slots(const struct reading *reading, char *rest, struct id_set *cpus)
{
    int package = ANY_PACKAGE;
    while (rest) {
        char *list = strsep(&rest, ",;");
        list += strspn(list, " \t");
        if (strchr(list, ':')) {
            const char *number = strsep(&list, ":");
            if (!text_to_number(number, 0, MAX_IDS, &package))
                return fail(MPI_ERR_ARG, "'%.40s' is not the number of a package", number);
        }
        TRY(add_units(reading, package, list, cpus));
    }
    return MPI_SUCCESS;
}

static int read_cpus(const struct reading *reading, const char *key, char *value,
                     struct id_set *cpus)
{
    const struct id_set *usable = &reading->plan->machine.usable;
    bool by_slot = !text_is_one_of(key, "cpus");
    if (by_slot)
        TRY(read_slots(reading, value, cpus));
    else if (!id_set_parse(cpus, value))
        return fail(MPI_ERR_ARG, "'%.40s' is not a list of CPUs; write it like 0-3,8", value);
    /* A core will do if any of its threads is usable. */
    struct id_set asked = *cpus;
    id_set_intersect(cpus, usable);
    struct id_set wanted = machine_objects_of(&reading->plan->machine, reading->unit_level, &asked);
    struct id_set got = machine_objects_of(&reading->plan->machine, reading->unit_level, cpus);
    if (by_slot ? !id_set_includes(&got, &wanted) : !id_set_includes(cpus, &asked))
        return fail(MPI_ERR_ARG, "that asks for CPUs %s, but this job may use only %s",
                    ID_LIST(&asked), ID_LIST(usable));
    return MPI_SUCCESS;
}

static void make_room(struct reading *reading, int rank)
{
    struct plan *plan = reading->plan;
    if (rank < reading->count)
        return;
    plan->cpus = memory_resize(plan->cpus, rank + 1, sizeof *plan->cpus);
    while (reading->count <= rank)
        plan->cpus[reading->count++] = (struct id_set){0};
}

static int read_rank_line(void *context, char *line)
{
    static const char separators[] = " \t=";
    struct reading *reading = context;
    size_t length = strcspn(line, "#");
    while (length && strchr(separators, line[length - 1]))
        length--;
    line[length] = '\0';
    char *words[4], *rest = line;
    for (size_t i = 0; i < LENGTH_OF(words); i++) {
        words[i] = rest ? strsep(&rest, separators) : NULL;
        rest = rest ? rest + strspn(rest, separators) : NULL;
    }
    int rank;
    if (!rest || !text_is_one_of(words[0], "rank") || !text_is_one_of(words[3], "slot|slots|cpus"))
        return fail(MPI_ERR_ARG, "write each line like 'rank 0=localhost slot=0-1'");
    if (!text_to_number(words[1], 0, MAX_RANKS - 1, &rank))
        return fail(MPI_ERR_ARG, "'%.40s' is not a rank from 0 to %d", words[1], MAX_RANKS - 1);
    TRY(host_check(words[2]));
    make_room(reading, rank);
    if (id_set_count(&reading->plan->cpus[rank]))
        return fail(MPI_ERR_ARG, "rank %d has a line already; remove one", rank);
    return read_cpus(reading, words[3], rest, &reading->plan->cpus[rank]);
}

int rank_file_read(struct plan *plan, const struct placement_request *request)
{
    struct reading reading = {plan, request->counts_hwthreads ? LEVEL_HWTHREAD : LEVEL_CORE, 0};
    TRY(text_file_read("rank file", request->rank_file, read_rank_line, &reading));
    if (!plan->size)
        plan->size = (int)max64(1, reading.count);
    for (int rank = 0; rank < plan->size; rank++)
        if (rank >= reading.count || !id_set_count(&plan->cpus[rank]))
            return fail(MPI_ERR_ARG,
                        "the job has %d rank%s, but %.200s has no line for rank %d; add one like "
                        "'rank %d=localhost slot=0'",
                        plan->size, plural(plan->size), request->rank_file, rank, rank);
    return MPI_SUCCESS;
}

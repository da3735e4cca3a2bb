#include "launch/place/show.h"

#include <string.h>

static const struct {
    const char *heading;
    enum level level;
} columns[] = {
    {"numa", LEVEL_NUMA}, {"l3", LEVEL_L3}, {"package", LEVEL_PACKAGE}, {"cores", LEVEL_CORE}};

static char *list_objects(const struct plan *plan, int rank, enum level level, char *text)
{
    struct id_set objects = machine_objects_of(&plan->machine, level, plan_cpus(plan, rank));
    return id_set_format(&objects, text, ID_LIST_BYTES);
}

static char *describe_memory(const struct plan *plan, int rank, char *text)
{
    memory_policy_format(plan_memory(plan, rank), text, ID_LIST_BYTES);
    return text;
}

static void write_field(const char *text, FILE *out)
{
    fprintf(out, strchr(text, ',') ? ",\"%s\"" : ",%s", text);
}

void plan_write_csv(const struct plan *plan, FILE *out)
{
    char text[ID_LIST_BYTES];
    fputs("rank,cpus", out);
    for (size_t i = 0; i < LENGTH_OF(columns); i++)
        write_field(columns[i].heading, out);
    fputs(",membind\n", out);
    for (int rank = 0; rank < plan->size; rank++) {
        fprintf(out, "%d", rank);
        write_field(id_set_format(plan_cpus(plan, rank), text, sizeof text), out);
        for (size_t i = 0; i < LENGTH_OF(columns); i++)
            write_field(list_objects(plan, rank, columns[i].level, text), out);
        write_field(describe_memory(plan, rank, text), out);
        fputc('\n', out);
    }
}

void plan_report(const struct plan *plan, FILE *out)
{
    char text[ID_LIST_BYTES];
    const char *verb = plan->machine.is_simulated ? "would be" : "is";
    for (int rank = 0; rank < plan->size; rank++) {
        fprintf(out, "rank %d %s %s CPUs %s", rank, verb,
                plan->cpus ? "bound to" : "not bound, and may use",
                id_set_format(plan_cpus(plan, rank), text, sizeof text));
        for (size_t i = 0; i < LENGTH_OF(columns); i++)
            if (*list_objects(plan, rank, columns[i].level, text))
                fprintf(out, "; %s %s", columns[i].heading, text);
        fprintf(out, "; memory %s", describe_memory(plan, rank, text));
        if (plan->inherited.mode != MEMORY_DEFAULT && plan_memory(plan, rank) == &plan->inherited)
            fputs(" (inherited)", out);
        if (plan->default_threads[rank])
            fprintf(out, "; OMP_NUM_THREADS=%d", plan->default_threads[rank]);
        fputc('\n', out);
    }
}

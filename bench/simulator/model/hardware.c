#include "model/hardware.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum unit { WHOLE, NS, GHZ, GB_PER_S };
enum { MOST_WHOLE = 1 << 24 };

#define FIELD(name) offsetof(struct hardware, name)

static const struct figure {
    const char *name;
    enum unit unit;
    size_t offset;
} figures[] = {
    {"packages", WHOLE, FIELD(packages)},
    {"nodes_per_package", WHOLE, FIELD(nodes_per_package)},
    {"l3s_per_package", WHOLE, FIELD(l3s_per_package)},
    {"cores_per_l3", WHOLE, FIELD(cores_per_l3)},
    {"threads_per_core", WHOLE, FIELD(threads_per_core)},
    {"l2_kib", WHOLE, FIELD(l2_kib)},
    {"l3_kib", WHOLE, FIELD(l3_kib)},
    {"misses_in_flight", WHOLE, FIELD(misses_in_flight)},
    {"string_slowdown", WHOLE, FIELD(string_slowdown)},
    {"clock_ghz", GHZ, FIELD(cycle)},
    {"l3_hit_ns", NS, FIELD(l3_hit)},
    {"same_l3_ns", NS, FIELD(same_l3)},
    {"same_package_ns", NS, FIELD(same_package)},
    {"other_package_ns", NS, FIELD(other_package)},
    {"memory_ns", NS, FIELD(memory)},
    {"copy_gb_per_s", GB_PER_S, FIELD(copy)},
    {"core_gb_per_s", GB_PER_S, FIELD(core_port)},
    {"l3_in_gb_per_s", GB_PER_S, FIELD(l3_in)},
    {"l3_out_gb_per_s", GB_PER_S, FIELD(l3_out)},
    {"node_gb_per_s", GB_PER_S, FIELD(node)},
    {"package_link_gb_per_s", GB_PER_S, FIELD(package_link)},
    {"atomic_ns", NS, FIELD(atomic)},
    {"pause_ns", NS, FIELD(pause)},
    {"clock_read_ns", NS, FIELD(clock_read)},
    {"system_call_ns", NS, FIELD(system_call)},
    {"page_fault_ns", NS, FIELD(page_fault)},
    {"cma_page_ns", NS, FIELD(cma_page)},
    {"wake_call_ns", NS, FIELD(wake_call)},
    {"wake_delay_ns", NS, FIELD(wake_delay)},
};

enum { FIGURES = sizeof figures / sizeof *figures };

#define COMPLAIN(...) (snprintf(complaint, COMPLAINT_BYTES, __VA_ARGS__), false)

static int64_t *field_of(struct hardware *hardware, const struct figure *figure)
{
    return (int64_t *)((char *)hardware + figure->offset);
}

static int64_t converted(double value, enum unit unit)
{
    double nanoseconds = unit == GHZ ? 1 / value : unit == GB_PER_S ? LINE_BYTES / value : value;
    return unit == WHOLE ? (int64_t)value : later(1, (ticks)(nanoseconds * NANOSECONDS(1) + 0.5));
}

static bool read_line(struct hardware *hardware, char *text, int number, char *complaint)
{
    char name[40], digits[40], excess, *end;
    text[strcspn(text, "#")] = '\0';
    if (!text[strspn(text, " \t\r\n")])
        return true;
    if (sscanf(text, " %39[^= \t] = %39s %c", name, digits, &excess) != 2)
        return COMPLAIN("line %d is not of the form 'name = number # source'", number);
    const struct figure *figure = figures;
    while (figure < figures + FIGURES && strcmp(figure->name, name) != 0)
        figure++;
    if (figure == figures + FIGURES)
        return COMPLAIN("line %d: %s is no figure; docs/simulator.md lists them", number, name);
    if (*field_of(hardware, figure))
        return COMPLAIN("line %d gives %s again; remove one of the two", number, name);
    double value = strtod(digits, &end);
    bool is_whole = figure->unit == WHOLE;
    if (*end || !(value >= 0.001 && value <= MOST_WHOLE) || (is_whole && value != (int)value))
        return COMPLAIN("line %d: %s is '%s'; give a %snumber from %s to %d", number, name, digits,
                        is_whole ? "whole " : "", is_whole ? "1" : "0.001", MOST_WHOLE);
    *field_of(hardware, figure) = converted(value, figure->unit);
    return true;
}

static bool check_shape(const struct hardware *hardware, char *complaint)
{
    int64_t l3s = hardware->l3s_per_package, nodes = hardware->nodes_per_package;
    if (hardware->packages * l3s > MOST_L3S || hardware->packages * nodes > MOST_NODES ||
        hardware->packages * l3s * hardware->cores_per_l3 * hardware->threads_per_core > MOST_CPUS)
        return COMPLAIN("a machine has at most %d L3 caches, %d nodes and %d CPUs", MOST_L3S,
                        MOST_NODES, MOST_CPUS);
    if (l3s % nodes && (nodes % l3s || hardware->cores_per_l3 % (nodes / l3s)))
        return COMPLAIN("each node must have whole L3 caches, or an equal share of one's cores");
    if (hardware->misses_in_flight > MOST_IN_FLIGHT)
        return COMPLAIN("misses_in_flight is at most %d", MOST_IN_FLIGHT);
    if (hardware->l2_kib * 1024 < 4 * PAGE_BYTES)
        return COMPLAIN("l2_kib is at least %d", 4 * PAGE_BYTES / 1024);
    if (hardware->other_package < hardware->same_package)
        return COMPLAIN("other_package_ns is at least same_package_ns");
    return true;
}

bool hardware_read(struct hardware *hardware, FILE *file, char complaint[COMPLAINT_BYTES])
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    *hardware = (struct hardware){0};
    char *text = NULL;
    size_t room = 0, mark = strlen(byte_order_mark);
    bool is_good = true;
    for (int number = 1; is_good && getline(&text, &room, file) > 0; number++)
        is_good = read_line(hardware, strncmp(text, byte_order_mark, mark) ? text : text + mark,
                            number, complaint);
    free(text);
    for (int i = 0; is_good && i < FIGURES; i++)
        if (!*field_of(hardware, &figures[i]))
            return COMPLAIN("%s is missing; add a line for it", figures[i].name);
    return is_good && check_shape(hardware, complaint);
}

void hardware_describe(const struct hardware *hardware, char *text, size_t room)
{
    int l3s = (int)hardware->l3s_per_package, nodes = (int)hardware->nodes_per_package;
    int cores = (int)hardware->cores_per_l3;
    char middle[96];
    if (l3s % nodes == 0)
        snprintf(middle, sizeof middle, "numa:%d l3:%d(size=%" PRId64 ") l2:%d", nodes, l3s / nodes,
                 hardware->l3_kib * 1024, cores);
    else
        snprintf(middle, sizeof middle, "l3:%d(size=%" PRId64 ") numa:%d l2:%d", l3s,
                 hardware->l3_kib * 1024, nodes / l3s, cores * l3s / nodes);
    snprintf(text, room, "package:%" PRId64 " %s(size=%" PRId64 ") core:1 pu:%" PRId64,
             hardware->packages, middle, hardware->l2_kib * 1024, hardware->threads_per_core);
}

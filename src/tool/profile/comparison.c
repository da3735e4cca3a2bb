/* What changed between two profiles. Times are means over the ranks, whose number may differ. */
#include "launch/text.h"
#include "tool/profile/findings.h"
#include "tool/profile/report.h"
#include "tool/profile/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CHANGES = 12, MOST_MOVES = 8 };

typedef char *amount_format(double amount, char text[AMOUNT_BYTES]);

static void write_change(FILE *out, amount_format *format, double a, double b, const char *what)
{
    char first[AMOUNT_BYTES], second[AMOUNT_BYTES], change[AMOUNT_BYTES] = "";
    if (a > 0 && a != b)
        snprintf(change, sizeof change, b > 10 * a ? "x%.0f" : "%+.1f%%",
                 b > 10 * a ? b / a : percent(b - a, a));
    report_line(out, "%11s %11s %8s  %s", format(a, first), format(b, second),
                a <= 0 && b > 0 ? "new" : change, what);
}

static void write_heading(FILE *out, const char *what)
{
    fprintf(out, "\n%11s %11s %8s  %s\n", "A", "B", "CHANGE", what);
}

static json_t *ranks_of(const json_t *profile)
{
    return json_object_get(profile, "ranks");
}

static double size_of(const json_t *profile)
{
    return (double)json_array_size(ranks_of(profile));
}

static void write_times(FILE *out, json_t *const profiles[2])
{
    static const struct {
        const char *member, *words;
        bool is_mean;
    } times[] = {{"seconds", "the job", false},
                 {"compute_seconds", "computing, on the busiest rank", false},
                 {"compute_seconds", "computing, on average", true},
                 {"mpi_seconds", "in MPI, on average", true},
                 {"wait_seconds", "waiting, on average", true}};
    write_heading(out, "TIME");
    for (size_t i = 0; i < LENGTH_OF(times); i++) {
        double time[2];
        for (int side = 0; side < 2; side++)
            time[side] =
                times[i].is_mean
                    ? list_sum(ranks_of(profiles[side]), times[i].member) / size_of(profiles[side])
                    : list_greatest(ranks_of(profiles[side]), times[i].member);
        write_change(out, format_seconds, time[0], time[1], times[i].words);
    }
}

static bool both_have(json_t *const profiles[2], const char *member)
{
    return json_object_get(profiles[0], member) && json_object_get(profiles[1], member);
}

static void write_bytes(FILE *out, json_t *const profiles[2], const char *member,
                        const struct part *parts, const char *heading)
{
    for (; both_have(profiles, member) && parts->member; parts++) {
        double a = number_in(json_object_get(profiles[0], member), parts->member);
        double b = number_in(json_object_get(profiles[1], member), parts->member);
        if (a <= 0 && b <= 0)
            continue;
        if (heading)
            write_heading(out, heading);
        heading = NULL;
        write_change(out, format_bytes, a, b, parts->words);
    }
}

static const char *const sides[] = {"a", "b"};

/* Adds each item's mean time to the change of that name, under the side's member. */
static void add_times(json_t *by_name, const json_t *items, int side, double size)
{
    FOR_EACH_ITEM (item, items) {
        const char *place = text_in(item, "place");
        char *name = text_format("%s%s%s", text_in(item, "call"), *place ? " at " : "", place);
        if (!json_object_get(by_name, name))
            json_object_set_new(by_name, name, json_pack("{ss}", "name", name));
        json_t *change = json_object_get(by_name, name);
        json_object_set_new(
            change, sides[side],
            json_real(number_in(change, sides[side]) + number_in(item, "seconds") / size));
        free(name);
    }
}

/* By function if either profile has no sites. */
static void write_sites(FILE *out, json_t *const profiles[2])
{
    bool has_sites = both_have(profiles, "sites");
    json_t *by_name = json_object(), *changes = json_array(), *change;
    for (int side = 0; side < 2; side++) {
        json_t *items = has_sites ? json_incref(json_object_get(profiles[side], "sites"))
                                  : profile_calls(profiles[side]);
        add_times(by_name, items, side, size_of(profiles[side]));
        json_decref(items);
    }
    const char *name;
    json_object_foreach (by_name, name, change) {
        json_object_set_new(change, "by",
                            json_real(fabs(number_in(change, "a") - number_in(change, "b"))));
        json_array_append(changes, change);
    }
    if (json_array_size(list_sort(changes, "by")))
        write_heading(out, has_sites ? "TIME BY CALL SITE, on average, greatest change first"
                                     : "TIME BY FUNCTION, on average, greatest change first");
    for (size_t i = 0; i < MOST_CHANGES && (change = json_array_get(changes, i)); i++)
        write_change(out, format_seconds, number_in(change, "a"), number_in(change, "b"),
                     text_in(change, "name"));
    json_decref(changes);
    json_decref(by_name);
}

static char *place_text(const json_t *rank)
{
    const char *cpus = text_in(rank, "allowed_cpus");
    if (!json_is_integer(json_object_get(rank, "numa")))
        return text_format("CPUs %.60s", cpus);
    return text_format("CPUs %.60s, node %.0f", cpus, number_in(rank, "numa"));
}

static void write_moves(FILE *out, json_t *const profiles[2])
{
    int moved = 0;
    fputc('\n', out);
    FOR_EACH_ITEM (before, ranks_of(profiles[0])) {
        const json_t *after = json_array_get(ranks_of(profiles[1]), before_index);
        char *from = place_text(before), *to = place_text(after);
        bool has_moved =
            strcmp(text_in(before, "allowed_cpus"), text_in(after, "allowed_cpus")) != 0 ||
            strcmp(from, to) != 0;
        if (after && has_moved && moved++ < MOST_MOVES)
            report_line(out, "rank %zu moved from %s to %s", before_index, from, to);
        free(from);
        free(to);
    }
    if (moved > MOST_MOVES)
        fprintf(out, "%d more rank%s moved\n", moved - MOST_MOVES, plural(moved - MOST_MOVES));
    else if (!moved)
        fputs("no rank moved\n", out);
}

static void write_identity(FILE *out, const json_t *profile, char letter, const char *name)
{
    char *command = words_text(json_object_get(profile, "command"));
    char *settings = settings_text(profile);
    int size = (int)size_of(profile);
    report_line(out, "%c: %s, %d rank%s of %s", letter, name, size, plural(size), command);
    if (*settings)
        report_line(out, "   %s", settings);
    json_t *findings = findings_of(profile);
    FOR_EACH_ITEM (finding, findings)
        if (json_is_true(json_object_get(finding, "is_warning")))
            report_line(out, "   %s", text_in(finding, "text"));
    json_decref(findings);
    free(settings);
    free(command);
}

void report_comparison(json_t *const profiles[2], char *const names[2], FILE *out)
{
    write_identity(out, profiles[0], 'A', names[0]);
    write_identity(out, profiles[1], 'B', names[1]);
    write_times(out, profiles);
    write_bytes(out, profiles, "bytes_by_distance", distance_parts, "DATA FROM RANK TO RANK");
    write_bytes(out, profiles, "bytes_by_kind", data_parts, "ALL DATA");
    write_sites(out, profiles);
    write_moves(out, profiles);
}

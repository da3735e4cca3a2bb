#include "tool/profile/findings.h"

#include "base/memory.h"
#include "launch/text.h"
#include "tool/profile/units.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* A rank is named for the waiting that it caused if that is this share of the job's time, and this
 * many times what the mean rank caused. */
#define NOTABLE_SHARE 0.01
#define NOTABLE_EXCESS 1.5

enum { MOST_LATE_RANKS = 3, MOST_SHARED_CORES = 4 };

/* Adds to a text from malloc, which may be NULL; `separator` comes first unless it is. */
static PRINTF_LIKE(3) void extend(char **text, const char *separator, const char *format, ...)
{
    char more[4 * KIB];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(more, sizeof more, format, arguments);
    va_end(arguments);
    char *longer = text_format("%s%s%s", *text ? *text : "", *text ? separator : "", more);
    free(*text);
    *text = longer;
}

static char *or_empty(char *text)
{
    return text ? text : memory_copy_string("");
}

char *words_text(const json_t *words)
{
    char *text = NULL;
    FOR_EACH_ITEM (word, words)
        extend(&text, " ", "%s", text_of(word));
    return or_empty(text);
}

static void add_variables(char **text, const json_t *ranks)
{
    json_t *all = json_object(), *value;
    const char *name;
    FOR_EACH_ITEM (rank, ranks)
        json_object_update_missing(all, json_object_get(rank, "variables"));
    json_object_foreach (all, name, value) {
        bool differs = false;
        FOR_EACH_ITEM (rank, ranks)
            differs |=
                !json_equal(value, json_object_get(json_object_get(rank, "variables"), name));
        extend(text, "; ", "%s=%s%s", name, text_of(value), differs ? " (not on every rank)" : "");
    }
    json_decref(all);
}

char *settings_text(const json_t *profile)
{
    const json_t *options = json_object_get(profile, "placement_options");
    char *text = json_array_size(options) ? words_text(options) : NULL;
    if (options && !text)
        text = memory_copy_string("no placement option");
    add_variables(&text, json_object_get(profile, "ranks"));
    return or_empty(text);
}

/* Frees the text. Nothing is added if it is NULL or empty. */
static void add_finding(json_t *findings, const char *topic, bool is_warning, char *text)
{
    if (text && *text)
        json_array_append_new(findings, json_pack("{ss so sb}", "topic", topic, "text",
                                                  document_text(text), "is_warning", is_warning));
    free(text);
}

static char *time_text(const json_t *ranks)
{
    int size = (int)json_array_size(ranks);
    double total = list_sum(ranks, "seconds"), paused = list_greatest(ranks, "paused_seconds");
    char *text = text_format("%s on %d rank%s: %.1f%% in MPI, and %.1f%% waiting",
                             SECONDS_TEXT(list_greatest(ranks, "seconds")), size, plural(size),
                             percent(list_sum(ranks, "mpi_seconds"), total),
                             percent(list_sum(ranks, "wait_seconds"), total));
    if (paused > 0)
        extend(&text, "; ", "MPI_Pcontrol left out %s", SECONDS_TEXT(paused));
    return text;
}

static char *ending_text(const json_t *profile, const json_t *ranks)
{
    int unfinished = 0;
    FOR_EACH_ITEM (rank, ranks)
        unfinished += json_is_false(json_object_get(rank, "finalized"));
    double status = number_in(profile, "exit_status");
    if (!unfinished && status == 0)
        return NULL;
    return text_format("the job ended with status %.0f, and %d rank%s did not finalize", status,
                       unfinished, plural(unfinished));
}

static char *imbalance_text(const json_t *ranks)
{
    const json_t *busiest = list_leader(ranks, "compute_seconds");
    double most = number_in(busiest, "compute_seconds");
    double mean = list_sum(ranks, "compute_seconds") / (double)json_array_size(ranks);
    if (json_array_size(ranks) < 2 || mean <= 0)
        return NULL;
    return text_format("rank %.0f computes for %s, %.0f%% above the mean of %s",
                       number_in(busiest, "rank"), SECONDS_TEXT(most), percent(most - mean, mean),
                       SECONDS_TEXT(mean));
}

static void add_worst_site(char **text, const json_t *sites, double rank)
{
    const json_t *worst = NULL;
    double most = 0;
    FOR_EACH_ITEM (site, sites)
        FOR_EACH_ITEM (late, json_object_get(site, "late_ranks"))
            if (number_in(late, "rank") == rank && number_in(late, "seconds") > most) {
                most = number_in(late, "seconds");
                worst = site;
            }
    if (worst)
        extend(text, "; ", "%s of it in %s at %s", SECONDS_TEXT(most), text_in(worst, "call"),
               text_in(worst, "place"));
}

static void add_late_ranks(json_t *findings, const json_t *profile, json_t *ranks)
{
    json_t *sorted = list_sort(json_copy(ranks), "caused_wait_seconds");
    double least = NOTABLE_SHARE * list_sum(ranks, "seconds");
    double mean = list_sum(ranks, "caused_wait_seconds") / (double)json_array_size(ranks);
    double most = list_greatest(ranks, "caused_wait_seconds");
    for (size_t i = 0; i < MOST_LATE_RANKS; i++) {
        const json_t *rank = json_array_get(sorted, i);
        double caused = number_in(rank, "caused_wait_seconds");
        if (caused <= least || caused < NOTABLE_EXCESS * mean || caused < most / 4)
            break;
        char *text = text_format("rank %.0f kept others waiting for %s, %.0f%% of all waiting",
                                 number_in(rank, "rank"), SECONDS_TEXT(caused),
                                 percent(caused, list_sum(ranks, "wait_seconds")));
        add_worst_site(&text, json_object_get(profile, "sites"), number_in(rank, "rank"));
        add_finding(findings, "Late", false, text);
    }
    json_decref(sorted);
}

/* Such as "3 KiB: 2 KiB reduced, 1 KiB written". NULL if there are no bytes. */
static char *parts_text(const json_t *amounts, const struct part *parts)
{
    char *list = NULL;
    double total = 0;
    for (; parts->member; parts++) {
        double bytes = number_in(amounts, parts->member);
        total += bytes;
        if (bytes > 0)
            extend(&list, ", ", "%s %s", BYTES_TEXT(bytes), parts->words);
    }
    char *text = list ? text_format("%s: %s", BYTES_TEXT(total), list) : NULL;
    free(list);
    return text;
}

static char *sharing_text(const json_t *cores)
{
    char *text = NULL;
    FOR_EACH_ITEM (core, cores) {
        if (core_index == MOST_SHARED_CORES) {
            extend(&text, "; ", "and %zu more", json_array_size(cores) - core_index);
            break;
        }
        const char *ranks = text_in(core, "ranks");
        extend(&text, "; ", "CPU %s had %.1f threads at a time, of rank%s %.60s",
               text_in(core, "cpus"), number_in(core, "load"), strpbrk(ranks, ",-") ? "s" : "",
               ranks);
    }
    return text;
}

const struct part data_parts[] = {{"messages", "in messages"},
                                  {"collectives", "moved by collectives"},
                                  {"reductions", "reduced"},
                                  {"one_sided", "one-sided"},
                                  {"read", "read from files"},
                                  {"written", "written to files"},
                                  {0}};

const struct part distance_parts[] = {
    {"same_l3", "within an L3"},           {"same_node", "across L3s"},
    {"same_package", "across nodes"},      {"cross_package", "across packages"},
    {"unknown", "between unknown places"}, {0}};

json_t *findings_of(const json_t *profile)
{
    json_t *findings = json_array(), *ranks = json_object_get(profile, "ranks");
    add_finding(findings, "Time", false, time_text(ranks));
    add_finding(findings, "Ending", true, ending_text(profile, ranks));
    add_finding(findings, "Imbalance", false, imbalance_text(ranks));
    add_late_ranks(findings, profile, ranks);
    add_finding(findings, "Data", false,
                parts_text(json_object_get(profile, "bytes_by_kind"), data_parts));
    add_finding(findings, "Rank to rank", false,
                parts_text(json_object_get(profile, "bytes_by_distance"), distance_parts));
    add_finding(findings, "Placement", false, settings_text(profile));
    add_finding(findings, "Shared cores", true,
                sharing_text(json_object_get(profile, "shared_cores")));
    if (json_is_true(json_object_get(json_object_get(profile, "machine"), "simulated")))
        add_finding(findings, "Simulated", false,
                    memory_copy_string("places are as planned, but times, CPUs run on and pages "
                                       "are the real machine's"));
    if (json_is_true(json_object_get(profile, "details_dropped")))
        add_finding(findings, "Incomplete", true,
                    memory_copy_string("a rank ran out of room, so some communicators, late ranks "
                                       "or threads are missing"));
    return findings;
}

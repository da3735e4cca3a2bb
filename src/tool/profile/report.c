#include "tool/profile/report.h"

#include "base/error.h"
#include "launch/output_name.h"
#include "launch/text.h"
#include "tool/profile/findings.h"
#include "tool/profile/units.h"
#include "topo/id_set.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SITES = 15, MOST_SCOPES = 8, MOST_CALLS = 10, MOST_RANKS = 16, MOST_LATE = 3 };

/* A late rank is listed under a site if it caused this share of the site's time. */
#define LEAST_LATE_SHARE 0.05

void report_line(FILE *out, const char *format, ...)
{
    char line[4 * KIB];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_make_printable(line);
    for (char *c = line; (c = strpbrk(c, "\n\t"));)
        *c = '?';
    fprintf(out, "%s\n", line);
}

static void write_heading(FILE *out, const char *what, const json_t *list, size_t most)
{
    fprintf(out, "\n%9s %6s %7s %10s %10s  %s", "TIME", "SHARE", "WAITING", "CALLS", "DATA", what);
    if (json_array_size(list) > most)
        fprintf(out, " (the costliest %zu of %zu)", most, json_array_size(list));
    fputc('\n', out);
}

/* Frees the label. A site that only receives shows what it has received. */
static void write_usage(FILE *out, const json_t *usage, double job_time, char *label)
{
    double time = number_in(usage, "seconds"), bytes = number_in(usage, "bytes");
    if (bytes <= 0)
        bytes = number_in(usage, "received_bytes");
    report_line(out, "%9s %5.1f%% %6.0f%% %10.0f %10s  %s", SECONDS_TEXT(time),
                percent(time, job_time), percent(number_in(usage, "wait_seconds"), time),
                number_in(usage, "count"), bytes > 0 ? BYTES_TEXT(bytes) : "-", label);
    free(label);
}

static void write_late_ranks(FILE *out, const json_t *site)
{
    int listed = 0;
    FOR_EACH_ITEM (late, json_object_get(site, "late_ranks")) {
        double time = number_in(late, "seconds");
        if (listed == MOST_LATE || time < LEAST_LATE_SHARE * number_in(site, "seconds"))
            break;
        fprintf(out, "%*s rank %.0f (%s)", listed ? 0 : 55,
                listed ? "," : "late:", number_in(late, "rank"), SECONDS_TEXT(time));
        listed++;
    }
    if (listed)
        fputc('\n', out);
}

static void write_sites(FILE *out, const json_t *sites, double job_time)
{
    if (json_array_size(sites))
        write_heading(out, "CALL SITE", sites, MOST_SITES);
    for (size_t i = 0; i < json_array_size(sites) && i < MOST_SITES; i++) {
        const json_t *site = json_array_get(sites, i);
        write_usage(out, site, job_time,
                    text_format("%s at %s", text_in(site, "call"), text_in(site, "place")));
        write_late_ranks(out, site);
    }
}

static void write_scopes(FILE *out, const json_t *scopes, double job_time)
{
    if (json_array_size(scopes))
        write_heading(out, "COMMUNICATOR, WINDOW OR FILE", scopes, MOST_SCOPES);
    for (size_t i = 0; i < json_array_size(scopes) && i < MOST_SCOPES; i++) {
        const json_t *scope = json_array_get(scopes, i);
        const char *kind = text_in(scope, "kind"), *ranks = text_in(scope, "ranks");
        bool is_plain = strcmp(kind, "communicator") == 0;
        write_usage(out, scope, job_time,
                    text_format("%s%s%s, rank%s %.40s%s", is_plain ? "" : kind, is_plain ? "" : " ",
                                text_in(scope, "name"), strpbrk(ranks, ",-") ? "s" : "", ranks,
                                strlen(ranks) > 40 ? "..." : ""));
    }
}

static void write_calls(FILE *out, const json_t *profile, double job_time)
{
    json_t *calls = profile_calls(profile);
    if (json_array_size(calls))
        write_heading(out, "FUNCTION", calls, MOST_CALLS);
    for (size_t i = 0; i < json_array_size(calls) && i < MOST_CALLS; i++) {
        const json_t *call = json_array_get(calls, i);
        write_usage(out, call, job_time, text_format("%s", text_in(call, "call")));
    }
    json_decref(calls);
}

static void add_cpus(struct id_set *cpus, const json_t *ran_on)
{
    FOR_EACH_ITEM (stay, ran_on) {
        double cpu = number_in(stay, "cpu");
        if (cpu >= 0 && cpu < MAX_IDS)
            id_set_add(cpus, (int)cpu);
    }
}

static const char *index_text(const json_t *index, char text[AMOUNT_BYTES])
{
    snprintf(text, AMOUNT_BYTES, "%lld", (long long)json_integer_value(index));
    return json_is_integer(index) ? text : "-";
}

static void write_rank(FILE *out, const json_t *rank)
{
    const json_t *threads = json_object_get(rank, "threads");
    const json_t *caused = json_object_get(rank, "caused_wait_seconds");
    struct id_set cpus = {0};
    add_cpus(&cpus, json_object_get(rank, "ran_on"));
    FOR_EACH_ITEM (thread, threads)
        add_cpus(&cpus, json_object_get(thread, "ran_on"));
    char package[AMOUNT_BYTES], node[AMOUNT_BYTES], count[AMOUNT_BYTES] = "-";
    if (json_array_size(threads))
        snprintf(count, sizeof count, "%zu", json_array_size(threads));
    report_line(out, "%4.0f %9s %9s %9s %12s %7s %4s %7s  %s", number_in(rank, "rank"),
                SECONDS_TEXT(number_in(rank, "compute_seconds")),
                SECONDS_TEXT(number_in(rank, "mpi_seconds")),
                SECONDS_TEXT(number_in(rank, "wait_seconds")),
                caused ? SECONDS_TEXT(json_number_value(caused)) : "-",
                index_text(json_object_get(rank, "package"), package),
                index_text(json_object_get(rank, "numa"), node), count, ID_LIST(&cpus));
}

/* Of many ranks, those that compute the most and the least. */
static void write_ranks(FILE *out, json_t *ranks)
{
    size_t size = json_array_size(ranks), edge = MOST_RANKS / 2;
    json_t *shown = json_copy(ranks);
    if (size > MOST_RANKS)
        list_sort(shown, "compute_seconds");
    fprintf(out, "\n%4s %9s %9s %9s %12s %7s %4s %7s  %s\n", "RANK", "COMPUTING", "IN MPI",
            "WAITING", "KEPT WAITING", "PACKAGE", "NODE", "THREADS", "RAN ON");
    FOR_EACH_ITEM (rank, shown)
        if (rank_index < edge || rank_index + edge >= size)
            write_rank(out, rank);
        else if (rank_index == edge)
            fprintf(out, " ... %zu more, by time computing\n", size - MOST_RANKS);
    json_decref(shown);
}

void report_summary(const json_t *profile, FILE *out)
{
    char *command = words_text(json_object_get(profile, "command"));
    report_line(out, "Profile of %s", command);
    free(command);
    json_t *findings = findings_of(profile), *ranks = json_object_get(profile, "ranks");
    FOR_EACH_ITEM (finding, findings)
        report_line(out, "  %-13s %s", text_in(finding, "topic"), text_in(finding, "text"));
    json_decref(findings);
    double job_time = list_sum(ranks, "seconds");
    write_sites(out, json_object_get(profile, "sites"), job_time);
    write_scopes(out, json_object_get(profile, "communicators"), job_time);
    write_calls(out, profile, job_time);
    write_ranks(out, ranks);
}

int report_write(json_t *profile, const char *path)
{
    FILE *out = stdout;
    switch (output_format_of(path)) {
    case OUTPUT_HTML: {
        json_object_set_new(profile, "findings", findings_of(profile));
        int error = document_write(profile, DOCUMENT_PROFILE, path);
        json_object_del(profile, "findings");
        return error;
    }
    case OUTPUT_TEXT:
        if (!output_is_stdout(path))
            TRY(output_open(path, &out));
        report_summary(profile, out);
        return out == stdout ? MPI_SUCCESS : output_close(path, out);
    default:
        return document_write(profile, DOCUMENT_PROFILE, path);
    }
}

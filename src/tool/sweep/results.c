/* The ranked trials as a table, CSV, JSON or HTML. */
#include "base/error.h"
#include "launch/output_name.h"
#include "tool/profile/document.h"
#include "tool/sweep/sweep.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *verdict(const struct sweep *sweep, const struct trial *trial)
{
    static const char *const words[] = {[STANDING_BEST] = "fastest",
                                        [STANDING_IN_NOISE] = "within the noise",
                                        [STANDING_SLOWER] = "slower",
                                        [STANDING_UNSURE] = "too few runs to tell from noise",
                                        [STANDING_NONE] = "not run"};
    if (!trial->run_count && trial->failure_count)
        return "failed";
    if (trial->is_dropped && trial->standing != STANDING_SLOWER)
        return "dropped early";
    if (sweep->metric.pattern && trial->standing == STANDING_BEST)
        return "best";
    return sweep->metric.pattern && trial->standing == STANDING_SLOWER ? "worse"
                                                                       : words[trial->standing];
}

static void print_row(const struct sweep *sweep, int index, int width)
{
    const struct trial *trial = &sweep->trials[index];
    double best = sweep->trials->score.median;
    if (trial->run_count)
        printf(sweep->metric.pattern ? "%3d  %-*s %9.5g %9.5g %9.5g %4d %+7.1f%%  %s"
                                     : "%3d  %-*s %9.3f %9.3f %9.3f %4d %+7.1f%%  %s",
               index + 1, width, trial->label, trial->score.median, trial->score.least,
               trial->score.most, trial->run_count,
               trial->score.median == best ? 0 : 100 * (trial->score.median - best) / fabs(best),
               verdict(sweep, trial));
    else
        printf("%3s  %-*s %9s %9s %9s %4d %8s  %s", "-", width, trial->label, "-", "-", "-", 0, "-",
               verdict(sweep, trial));
    if (trial->run_count && trial->failure_count)
        printf("; %d more failed", trial->failure_count);
    putchar('\n');
}

static void write_for_shell(char *const *words, FILE *out)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%";
    for (; words && *words; words++) {
        bool is_quoted = !**words || (*words)[strspn(*words, plain)];
        fputs(is_quoted ? " '" : " ", out);
        for (const char *c = *words; *c; c++)
            *c == '\'' ? fputs("'\\''", out) : fputc(*c, out);
        fputs(is_quoted ? "'" : "", out);
    }
}

char *sweep_command_line(const struct sweep *sweep, const struct trial *trial)
{
    char *text;
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    if (!out)
        die("out of memory");
    fputs("mpiexec", out);
    write_for_shell(sweep->common.items, out);
    write_for_shell(trial->words.items, out);
    write_for_shell(sweep->command, out);
    fclose(out);
    return text;
}

void sweep_print(const struct sweep *sweep)
{
    int width = (int)strlen("options");
    for (int i = 0; i < sweep->trial_count; i++)
        width = (int)max64(width, (int64_t)strlen(sweep->trials[i].label));
    bool is_timed = !sweep->metric.pattern;
    if (!is_timed)
        puts(sweep->metric.higher_is_better
                 ? "Ranked by the metric: higher is better."
                 : "Ranked by the metric: lower is better (or give --higher).");
    printf("%3s  %-*s %9s %9s %9s %4s %8s\n", "#", width, "options",
           is_timed ? "median s" : "median", is_timed ? "min s" : "min", is_timed ? "max s" : "max",
           "runs", "vs best");
    for (int i = 0; i < sweep->trial_count; i++)
        print_row(sweep, i, width);
    if (sweep->stop_signal)
        puts("Interrupted: these are the runs that had finished.");
    if (sweep->is_automatic && sweep->trials->run_count) {
        char *line = sweep_command_line(sweep, sweep->trials);
        text_make_printable(line);
        printf("\nThe best command line:\n%s\n", line);
        free(line);
    }
}

/* A spreadsheet would take a label that starts with a dash for a formula; a space prevents that. */
static void write_csv_label(const char *text, FILE *out)
{
    fputs(*text == '-' ? "\" " : "\"", out);
    for (; *text; text++)
        *text == '"' ? fputs("\"\"", out) : fputc(*text, out);
    fputc('"', out);
}

static int write_csv(const struct sweep *sweep, const char *path)
{
    FILE *out;
    TRY(output_open(path, &out));
    fputs("options,median_seconds,min_seconds,max_seconds,runs,failures,verdict", out);
    fputs(sweep->metric.pattern ? ",median_metric,min_metric,max_metric\n" : "\n", out);
    for (int i = 0; i < sweep->trial_count; i++) {
        const struct trial *trial = &sweep->trials[i];
        write_csv_label(trial->label, out);
        if (trial->run_count)
            fprintf(out, ",%.6f,%.6f,%.6f", trial->time.median, trial->time.least,
                    trial->time.most);
        else
            fputs(",,,", out);
        fprintf(out, ",%d,%d,%s", trial->run_count, trial->failure_count, verdict(sweep, trial));
        if (trial->figures && trial->run_count)
            fprintf(out, ",%.9g,%.9g,%.9g", trial->score.median, trial->score.least,
                    trial->score.most);
        fputs(trial->figures && !trial->run_count ? ",,,\n" : "\n", out);
    }
    return output_close(path, out);
}

static json_t *describe_words(const struct strings *words)
{
    json_t *list = json_array();
    for (int i = 0; i < words->count; i++)
        json_array_append_new(list, document_text(words->items[i]));
    return list;
}

static json_t *describe_numbers(const double *numbers, int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, json_real(numbers[i]));
    return list;
}

static json_t *describe_trial(const struct sweep *sweep, const struct trial *trial)
{
    json_t *seconds = describe_numbers(trial->seconds, trial->run_count);
    json_t *result =
        json_pack("{so so so so si so ss}", "label", document_text(trial->label), "options",
                  describe_words(&trial->words), "seconds", seconds, "median_seconds",
                  trial->run_count ? json_real(trial->time.median) : json_null(), "failures",
                  trial->failure_count, "first_failure",
                  trial->failure ? document_text(trial->failure) : json_null(), "verdict",
                  verdict(sweep, trial));
    json_object_set_new(result, "number", json_integer(trial->number + 1));
    if (trial->figures) {
        json_object_set_new(result, "metrics", describe_numbers(trial->figures, trial->run_count));
        json_object_set_new(result, "median_metric",
                            trial->run_count ? json_real(trial->score.median) : json_null());
    }
    return result;
}

int sweep_write(const struct sweep *sweep, const char *path)
{
    if (output_format_of(path) == OUTPUT_CSV)
        return write_csv(sweep, path);
    json_t *document = document_create(DOCUMENT_SWEEP, sweep->command), *results = json_array();
    for (int i = 0; i < sweep->trial_count; i++)
        json_array_append_new(results, describe_trial(sweep, &sweep->trials[i]));
    json_object_set_new(document, "common_options", describe_words(&sweep->common));
    json_object_set_new(document, "interrupted", json_boolean(sweep->stop_signal));
    if (sweep->metric.pattern)
        json_object_set_new(document, "metric",
                            json_pack("{so sb}", "pattern", document_text(sweep->metric.pattern),
                                      "higher_is_better", sweep->metric.higher_is_better));
    json_object_set_new(document, "results", results);
    int error = document_write(document, DOCUMENT_SWEEP, path);
    json_decref(document);
    return error;
}

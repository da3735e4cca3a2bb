/* The ranked trials as a table, CSV, JSON or HTML. */
#include "base/error.h"
#include "launch/output_name.h"
#include "tool/profile/document.h"
#include "tool/sweep/sweep.h"

#include <string.h>

static const char *verdict(const struct trial *trial)
{
    static const char *const words[] = {[STANDING_BEST] = "fastest",
                                        [STANDING_IN_NOISE] = "within the noise",
                                        [STANDING_SLOWER] = "slower",
                                        [STANDING_UNSURE] = "too few runs to tell from noise",
                                        [STANDING_NONE] = "not run"};
    return !trial->run_count && trial->failure_count ? "failed" : words[trial->standing];
}

static void print_row(const struct sweep *sweep, int index, int width)
{
    const struct trial *trial = &sweep->trials[index];
    if (trial->run_count)
        printf("%3d  %-*s %9.3f %9.3f %9.3f %4d %+7.1f%%  %s", index + 1, width, trial->label,
               trial->median, trial->least, trial->most, trial->run_count,
               100 * (trial->median / sweep->trials[0].median - 1), verdict(trial));
    else
        printf("%3s  %-*s %9s %9s %9s %4d %8s  %s", "-", width, trial->label, "-", "-", "-", 0, "-",
               verdict(trial));
    if (trial->run_count && trial->failure_count)
        printf("; %d more failed", trial->failure_count);
    putchar('\n');
}

void sweep_print(const struct sweep *sweep)
{
    int width = (int)strlen("options");
    for (int i = 0; i < sweep->trial_count; i++)
        width = (int)max64(width, (int64_t)strlen(sweep->trials[i].label));
    printf("%3s  %-*s %9s %9s %9s %4s %8s\n", "#", width, "options", "median s", "min s", "max s",
           "runs", "vs best");
    for (int i = 0; i < sweep->trial_count; i++)
        print_row(sweep, i, width);
    if (sweep->stop_signal)
        puts("Interrupted: these are the runs that had finished.");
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
    fputs("options,median_seconds,min_seconds,max_seconds,runs,failures,verdict\n", out);
    for (int i = 0; i < sweep->trial_count; i++) {
        const struct trial *trial = &sweep->trials[i];
        write_csv_label(trial->label, out);
        if (trial->run_count)
            fprintf(out, ",%.6f,%.6f,%.6f", trial->median, trial->least, trial->most);
        else
            fputs(",,,", out);
        fprintf(out, ",%d,%d,%s\n", trial->run_count, trial->failure_count, verdict(trial));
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

static json_t *describe_trial(const struct trial *trial)
{
    json_t *seconds = json_array();
    for (int i = 0; i < trial->run_count; i++)
        json_array_append_new(seconds, json_real(trial->seconds[i]));
    return json_pack("{so so so so si so ss}", "label", document_text(trial->label), "options",
                     describe_words(&trial->words), "seconds", seconds, "median_seconds",
                     trial->run_count ? json_real(trial->median) : json_null(), "failures",
                     trial->failure_count, "first_failure",
                     trial->failure ? document_text(trial->failure) : json_null(), "verdict",
                     verdict(trial));
}

int sweep_write(const struct sweep *sweep, const char *path)
{
    if (output_format_of(path) == OUTPUT_CSV)
        return write_csv(sweep, path);
    json_t *document = document_create(DOCUMENT_SWEEP, sweep->command), *results = json_array();
    for (int i = 0; i < sweep->trial_count; i++)
        json_array_append_new(results, describe_trial(&sweep->trials[i]));
    json_object_set_new(document, "common_options", describe_words(&sweep->common));
    json_object_set_new(document, "interrupted", json_boolean(sweep->stop_signal));
    json_object_set_new(document, "results", results);
    int error = document_write(document, DOCUMENT_SWEEP, path);
    json_decref(document);
    return error;
}

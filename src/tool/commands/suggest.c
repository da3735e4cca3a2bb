/* hearth suggest: a rank file from a profile. */
#include "base/error.h"
#include "launch/status.h"
#include "tool/commands/commands.h"
#include "tool/profile/document.h"
#include "tool/profile/layout.h"
#include "tool/profile/units.h"
#include "topo/id_set.h"

#include <stdlib.h>

static void write_rank_file(const struct profile_survey *survey, const struct id_set *seats,
                            FILE *out)
{
    char list[ID_LIST_BYTES];
    for (int rank = 0; rank < survey->traffic.size; rank++) {
        struct id_set slots = {0};
        FOR_EACH_ID (position, &seats[rank])
            id_set_add(&slots, survey->cores[position].number);
        fprintf(out, "rank %d=localhost slot=%s\n", rank, id_set_format(&slots, list, sizeof list));
    }
}

static void compare(const char *what, int64_t before, int64_t after, bool knows_before, FILE *out)
{
    fprintf(out, "%s traffic: ", what);
    if (!knows_before)
        fprintf(out, "%s with this file; the profile does not say where every rank ran\n",
                BYTES_TEXT(after));
    else if (before == after || !before)
        fprintf(out, "%s as profiled, %s with this file\n", BYTES_TEXT(before), BYTES_TEXT(after));
    else
        fprintf(out, "%s as profiled, %s with this file (%.0f%% %s)\n", BYTES_TEXT(before),
                BYTES_TEXT(after), 100.0 * (double)llabs(before - after) / (double)before,
                after < before ? "less" : "more");
}

static void summarise(const struct profile_survey *survey, const struct id_set *seats, FILE *out)
{
    struct distances before = layout_distances(survey, NULL);
    struct distances after = layout_distances(survey, seats);
    bool knows = !before.bytes[UNKNOWN_LOCALITY];
    compare("cross-node", before.bytes[ACROSS_NODES], after.bytes[ACROSS_NODES], knows, out);
    compare("cross-L3", before.bytes[ACROSS_NODES] + before.bytes[SAME_NODE],
            after.bytes[ACROSS_NODES] + after.bytes[SAME_NODE], knows, out);
}

static int suggest(const struct profile_survey *survey, const char *path)
{
    FILE *out = stdout;
    if (path)
        TRY(output_open(path, &out));
    struct id_set *seats = layout_choose(survey);
    write_rank_file(survey, seats, out);
    int error = path ? output_close(path, out) : MPI_SUCCESS;
    fflush(stdout);
    if (!error)
        summarise(survey, seats, path ? stdout : stderr);
    free(seats);
    return error;
}

int hearth_suggest(char **words)
{
    const char *profile, *output = NULL;
    int refusal = hearth_take_files("suggest", words, &profile, &output);
    if (refusal)
        return refusal;
    struct profile_survey survey = {0};
    int error = survey_read(&survey, profile);
    if (!error)
        error = suggest(&survey, output);
    survey_free(&survey);
    return error ? status_after_error(error) : status_after_printing();
}

/* A profile, as `hearth suggest`, `report` and `compare` read it. Every rank gets cores, and no
 * byte goes uncounted. */
/* words: src/tool/profile/survey.c src/tool/profile/document.c src/tool/profile/findings.c */
#include "harness.h"

#include "tool/profile/layout.h"
#include "tool/profile/reading.h"
#include "tool/profile/report.h"

#include <stdlib.h>
#include <string.h>

static int64_t total(struct distances distances)
{
    int64_t bytes = 0;
    for (int i = 0; i < LOCALITIES; i++)
        bytes += distances.bytes[i];
    return bytes;
}

static void check_layout(const struct profile_survey *survey)
{
    struct id_set *seats = layout_choose(survey);
    for (const struct id_set *seat = seats; seat < seats + survey->traffic.size; seat++)
        assert(id_set_count(seat) > 0 && id_set_next(seat, survey->core_count - 1) < 0);
    assert(total(layout_distances(survey, seats)) == total(layout_distances(survey, NULL)));
    free(seats);
}

static void report_on_input(void)
{
    json_t *profile;
    char *report;
    size_t bytes;
    FILE *out = open_memstream(&report, &bytes);
    if (!profile_read("input", &profile)) {
        report_summary(profile, out);
        report_comparison((json_t *[]){profile, profile}, (char *[]){"a", "b"}, out);
    }
    json_decref(profile);
    fclose(out);
    assert(!memchr(report, '\033', bytes));
    free(report);
}

int fuzz(char *text __attribute__((unused)))
{
    report_on_input();
    struct profile_survey survey = {0};
    int error = survey_read(&survey, "input");
    if (!error)
        check_layout(&survey);
    survey_free(&survey);
    return error;
}

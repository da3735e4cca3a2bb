/* A profile, as `hearth suggest` reads it. Every rank gets cores, and no byte goes uncounted. */
/* words: src/tool/profile/survey.c src/tool/profile/document.c */
#include "harness.h"

#include "tool/profile/layout.h"

#include <stdlib.h>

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

int fuzz(char *text __attribute__((unused)))
{
    struct profile_survey survey = {0};
    int error = survey_read(&survey, "input");
    if (!error)
        check_layout(&survey);
    survey_free(&survey);
    return error;
}

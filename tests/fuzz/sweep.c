/* The arguments of `hearth sweep`, a word to a line. */
/* words: src/tool/sweep/parse.c src/launch/output_name.c */
#include "harness.h"

#include "tool/sweep/sweep.h"

#include <string.h>

static void check_trials(const struct sweep *sweep)
{
    int combinations = 1;
    for (int i = 0; i < sweep->axis_count; i++)
        combinations *= sweep->axes[i].values.count;
    assert(sweep->trial_count == combinations && sweep->rounds > 0 && *sweep->command);
    for (int i = 0; i < sweep->trial_count; i++)
        assert(*sweep->trials[i].label && !strchr(sweep->trials[i].label, '\033'));
}

int fuzz(char *text)
{
    struct sweep sweep;
    int error = sweep_parse(&sweep, lines_of(text));
    if (!error)
        error = sweep_make_trials(&sweep);
    if (!error)
        check_trials(&sweep);
    sweep_free(&sweep);
    return error;
}

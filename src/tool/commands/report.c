/* hearth report and hearth compare: profiles that were saved as JSON. */
#include "tool/profile/report.h"
#include "base/error.h"
#include "launch/output_name.h"
#include "launch/status.h"
#include "tool/commands/commands.h"
#include "tool/profile/reading.h"

int hearth_report(char **words)
{
    const char *path, *output = "-";
    int refusal = hearth_take_files("report", words, &path, &output);
    if (refusal)
        return refusal;
    json_t *profile = NULL;
    int error = output_name_check(output, OUTPUT_TEXT);
    if (!error)
        error = profile_read(path, &profile);
    if (!error)
        error = report_write(profile, output);
    json_decref(profile);
    return error ? status_after_error(error) : status_after_printing();
}

int hearth_compare(char **words)
{
    for (int i = 0; i < 2; i++)
        if (!words[i] || *words[i] == '-')
            return hearth_refuse("compare", words[i]);
    if (words[2])
        return hearth_refuse("compare", words[2]);
    json_t *profiles[2] = {NULL};
    int error = profile_read(words[0], &profiles[0]);
    if (!error)
        error = profile_read(words[1], &profiles[1]);
    if (!error)
        report_comparison(profiles, words, stdout);
    json_decref(profiles[0]);
    json_decref(profiles[1]);
    return error ? status_after_error(error) : status_after_printing();
}

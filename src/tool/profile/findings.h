/* What a profile comes to, in a few sentences. The text and the HTML report both open with them. */
#ifndef HEARTH_TOOL_PROFILE_FINDINGS_H
#define HEARTH_TOOL_PROFILE_FINDINGS_H

#include "tool/profile/reading.h"

/* The members of `bytes_by_kind` and of `bytes_by_distance`, up to one that is NULL. */
struct part {
    const char *member, *words;
};

extern const struct part data_parts[], distance_parts[];

/* A new list of `topic`, `text` and `is_warning`. */
json_t *findings_of(const json_t *profile);

/* These return text for the caller to free. */

/* The strings of a list, with spaces between them. */
char *words_text(const json_t *words);
/* The placement options and the OpenMP variables; empty if the profile has no record of them. */
char *settings_text(const json_t *profile);

#endif

/* Getting figures out of a profile's JSON. It may be the user's file, of any release, so a member
 * that is missing or of the wrong type reads as 0, as "" or as an empty list. */
#ifndef HEARTH_TOOL_PROFILE_READING_H
#define HEARTH_TOOL_PROFILE_READING_H

#include "tool/profile/document.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is the name of a new variable */
#define FOR_EACH_ITEM(item, list)                                                                  \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                   \
        for (json_t * item; (item = json_array_get(list, item##_index)); item##_index++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline double number_in(const json_t *object, const char *member)
{
    return json_number_value(json_object_get(object, member));
}

static inline const char *text_of(const json_t *string)
{
    return json_is_string(string) ? json_string_value(string) : "";
}

static inline const char *text_in(const json_t *object, const char *member)
{
    return text_of(json_object_get(object, member));
}

double list_sum(const json_t *list, const char *member);
/* The first item in which the member is greatest; NULL if the list is empty. */
json_t *list_leader(const json_t *list, const char *member);

static inline double list_greatest(const json_t *list, const char *member)
{
    return number_in(list_leader(list, member), member);
}

/* Greatest first, and otherwise as they were. Both change the list, and return it. */
json_t *list_sort(json_t *list, const char *member);
json_t *list_reverse(json_t *list);

/* Reads a profile and completes it. Returns an error class; json_decref follows either way. */
int profile_read(const char *path, json_t **profile);

/* Adds the members that follow from the others, which early files lack. */
void profile_complete(json_t *profile);

/* The ranks' `calls` added up by name, costliest first. The caller owns the list. */
json_t *profile_calls(const json_t *profile);

#endif

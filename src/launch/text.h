/* Small helpers for the text that the programs read and write. */
#ifndef HEARTH_LAUNCH_TEXT_H
#define HEARTH_LAUNCH_TEXT_H

#include "base/compiler.h"

/* A growing list of strings, which it does not own. Once it has one, NULL follows the last. */
struct strings {
    char **items;
    int count;
};

void strings_append(struct strings *strings, char *text);
/* For a list that does own its strings. */
void strings_free(struct strings *strings);

/* A new string; the caller frees it. */
PRINTF_LIKE(1) char *text_format(const char *format, ...);

/* Whether `word` is one of the choices, which are separated by '|', in any letter case. */
bool text_is_one_of(const char *word, const char *choices);

/* False unless the whole text is a decimal number from `least` to `most`. */
bool text_to_number(const char *text, int least, int most, int *number);

/* Puts '?' for control characters, so that a user's words cannot drive the terminal. */
void text_make_printable(char *text);

static inline const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

/* Writes a line to stderr, after the program's name. */
PRINTF_LIKE(1) void complain(const char *format, ...);

#endif

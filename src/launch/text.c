#include "launch/text.h"

#include "base/error.h"
#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void strings_append(struct strings *strings, char *text)
{
    strings->items = memory_resize(strings->items, strings->count + 2, sizeof *strings->items);
    strings->items[strings->count++] = text;
    strings->items[strings->count] = NULL;
}

void strings_free(struct strings *strings)
{
    for (int i = 0; i < strings->count; i++)
        free(strings->items[i]);
    free(strings->items);
}

char *text_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        die("out of memory; raise `ulimit -v`");
    return text;
}

bool text_is_one_of(const char *word, const char *choices)
{
    for (size_t length; *choices; choices += length + (choices[length] == '|')) {
        length = strcspn(choices, "|");
        if (strlen(word) == length && strncasecmp(word, choices, length) == 0)
            return true;
    }
    return false;
}

bool text_to_number(const char *text, int least, int most, int *number)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || *end || value < least || value > most)
        return false;
    *number = (int)value;
    return true;
}

void text_make_printable(char *text)
{
    for (unsigned char *at = (unsigned char *)text; *at; at++)
        if (iscntrl(*at) && *at != '\n' && *at != '\t')
            *at = '?';
        else if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) /* the C1 controls, in UTF-8 */
            at[0] = at[1] = '?';
}

void complain(const char *format, ...)
{
    char text[2 * KIB];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text_make_printable(text);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
}

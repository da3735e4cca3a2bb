#ifndef HEARTH_TOOL_PROFILE_UNITS_H
#define HEARTH_TOOL_PROFILE_UNITS_H

#include <stdio.h>

enum { AMOUNT_BYTES = 24 };

static inline char *format_bytes(double bytes, char text[AMOUNT_BYTES])
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = 0;
    for (; bytes >= 1024; unit++)
        bytes /= 1024;
    snprintf(text, AMOUNT_BYTES, "%.*f %s", unit > 0, bytes, units[unit]);
    return text;
}

/* Such as "1.5 MiB", in a buffer that lasts to the end of the enclosing block. */
#define BYTES_TEXT(bytes) format_bytes((double)(bytes), (char[AMOUNT_BYTES]){0})

#endif

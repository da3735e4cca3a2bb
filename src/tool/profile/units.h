#ifndef HEARTH_TOOL_PROFILE_UNITS_H
#define HEARTH_TOOL_PROFILE_UNITS_H

#include <stdio.h>

enum { AMOUNT_BYTES = 24 };

static inline char *format_bytes(double bytes, char text[AMOUNT_BYTES])
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = 0;
    for (; bytes >= 1024 && unit < 6; unit++)
        bytes /= 1024;
    snprintf(text, AMOUNT_BYTES, "%.*f %s", unit > 0, bytes, units[unit]);
    return text;
}

static inline char *format_seconds(double seconds, char text[AMOUNT_BYTES])
{
    if (seconds >= 1 || seconds <= 0)
        snprintf(text, AMOUNT_BYTES, "%.2f s", seconds);
    else if (seconds >= 1e-3)
        snprintf(text, AMOUNT_BYTES, "%.1f ms", seconds * 1e3);
    else
        snprintf(text, AMOUNT_BYTES, "%.1f us", seconds * 1e6);
    return text;
}

static inline double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

/* Such as "1.5 MiB", in a buffer that lasts to the end of the enclosing block. */
#define BYTES_TEXT(bytes) format_bytes((double)(bytes), (char[AMOUNT_BYTES]){0})
#define SECONDS_TEXT(seconds) format_seconds(seconds, (char[AMOUNT_BYTES]){0})

#endif

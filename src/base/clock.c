#include "base/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int64_t clock_offset(void)
{
    char text[128] = "", *end;
    int fd = open("/proc/self/timens_offsets", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    /* It starts with the monotonic clock's line: "NAME SECONDS NANOSECONDS". */
    const char *numbers = read(fd, text, sizeof text - 1) > 0 ? strchr(text, ' ') : NULL;
    close(fd);
    if (!numbers)
        return 0;
    int64_t seconds = strtoll(numbers, &end, 10);
    return seconds * SECOND + strtoll(end, NULL, 10);
}

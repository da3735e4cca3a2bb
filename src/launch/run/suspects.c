#include "launch/run/suspects.h"

#include "base/compiler.h"
#include "launch/status.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

/* A program too large to load dies of SIGSEGV, and the loader gives up on a library with 127. */
static const struct suspect {
    int status;
    bool only_while_loading;
    int resource;
    rlim_t suspect_below;
    char option;
    int unit; /* that the shell counts it in */
} suspects[] = {
    {STATUS_SIGNALLED + SIGXFSZ, false, RLIMIT_FSIZE, RLIM_INFINITY, 'f', KIB},
    {STATUS_SIGNALLED + SIGXCPU, false, RLIMIT_CPU, RLIM_INFINITY, 't', 1},
    {STATUS_SIGNALLED + SIGKILL, false, RLIMIT_CPU, RLIM_INFINITY, 't', 1},
    {STATUS_SIGNALLED + SIGSEGV, false, RLIMIT_STACK, MIB, 's', KIB},
    {STATUS_SIGNALLED + SIGSEGV, true, RLIMIT_AS, RLIM_INFINITY, 'v', KIB},
    {STATUS_SIGNALLED + SIGSEGV, true, RLIMIT_DATA, RLIM_INFINITY, 'd', KIB},
    {STATUS_NOT_FOUND, true, RLIMIT_AS, RLIM_INFINITY, 'v', KIB},
    {STATUS_NOT_FOUND, true, RLIMIT_DATA, RLIM_INFINITY, 'd', KIB},
    {STATUS_NOT_FOUND, true, RLIMIT_NOFILE, 16, 'n', 1},
};

void suspects_describe(int status, bool has_called_init, char text[SUSPECTS_BYTES])
{
    *text = '\0';
    for (const struct suspect *one = suspects; one < suspects + LENGTH_OF(suspects); one++) {
        struct rlimit limit;
        if (one->status != status || (one->only_while_loading && has_called_init) ||
            getrlimit(one->resource, &limit) != 0 || limit.rlim_cur >= one->suspect_below)
            continue;
        size_t used = strlen(text);
        snprintf(text + used, SUSPECTS_BYTES - used, "; `ulimit -%c` is %llu, and may need raising",
                 one->option, (unsigned long long)limit.rlim_cur / one->unit);
    }
}

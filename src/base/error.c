#include "base/error.h"

#include "base/fatal_exit.h"
#include "base/thread.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int own_rank = -1;

void error_describe(int error_class, const char *format, ...)
{
    struct thread *thread = thread_self();
    char detail[ERROR_DETAIL_BYTES]; /* an argument may be the previous detail */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    memcpy(thread->error_detail, detail, sizeof detail);
    thread->error_class = error_class;
}

const char *error_detail(int error_class)
{
    struct thread *thread = thread_self();
    return thread->error_class == error_class ? thread->error_detail : "";
}

const char *error_remedy(int error_number)
{
    switch (error_number) {
    case EAGAIN:
        return "; run fewer processes, or raise `ulimit -u` or the cgroup's pids.max";
    case EMFILE:
        return "; raise `ulimit -n`";
    case ENFILE:
        return "; raise the system's fs.file-max";
    case ENOMEM:
        return "; free some memory, or raise `ulimit -v` or `ulimit -d`";
    default:
        return "";
    }
}

void error_set_rank(int rank)
{
    own_rank = rank;
}

static void print_line(const char *format, va_list arguments)
{
    char text[2 * KIB];
    vsnprintf(text, sizeof text, format, arguments);
    /* A user's words must not drive the terminal. */
    for (char *c = text; *c; c++)
        if (iscntrl((unsigned char)*c) && *c != '\n' && *c != '\t')
            *c = '?';
    if (own_rank >= 0)
        dprintf(STDERR_FILENO, "hearth: rank %d: %s\n", own_rank, text);
    else
        dprintf(STDERR_FILENO, "hearth: %s\n", text);
}

void warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

void die(const char *format, ...)
{
    fflush(stdout);
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    fatal_exit(1, NULL);
}

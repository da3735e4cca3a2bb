/* Files are the host's and take no time, but those that describe the host are hidden. All processes
 * share one table of descriptors. */
#include "host/loader.h"
#include "libc/kernel.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

OVERRIDE(open);
OVERRIDE(fopen);
OVERRIDE(close);
OVERRIDE(memfd_create);
OVERRIDE(dlopen);
OVERRIDE(dlsym);

/* Every rank inherits it, so none may close it. */
static int job_fd = -1;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_hidden(const char *path)
{
    return starts_with(path, "/sys/") ||
           (starts_with(path, "/proc/") && strcmp(path, "/proc/meminfo") != 0);
}

int simulated_open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = va_arg(arguments, mode_t);
    va_end(arguments);
    return is_hidden(path) ? refuse(ENOENT) : open(path, flags, mode);
}

FILE *simulated_fopen(const char *path, const char *mode)
{
    if (!is_hidden(path))
        return fopen(path, mode);
    errno = ENOENT;
    return NULL;
}

int simulated_memfd_create(const char *name, unsigned flags)
{
    int fd = memfd_create(name, flags);
    if (current->rank == LAUNCHER)
        job_fd = fd;
    return fd;
}

int simulated_close(int fd)
{
    return fd == job_fd ? 0 : close(fd);
}

/* io_uring would finish requests in the host's time, so that no two runs were alike. */
void *simulated_dlopen(const char *path, int flags)
{
    return path && starts_with(path, "liburing") ? NULL : dlopen(path, flags);
}

void *simulated_dlsym(void *library, const char *name)
{
    void *override = loader_find_override(name);
    return override ? override : dlsym(library, name);
}

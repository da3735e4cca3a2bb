#include "runtime/child_command.h"

#include "base/error.h"
#include "base/memory.h"
#include "shm/job.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void words_add(struct words *words, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *word = memory_new(bytes);
    va_start(arguments, format);
    vsnprintf(word, bytes, format, arguments);
    va_end(arguments);
    words->list = memory_resize(words->list, words->count + 2, sizeof *words->list);
    words->list[words->count++] = word;
    words->list[words->count] = NULL;
}

void words_free(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->list[i]);
    free(words->list);
}

static bool is_program(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

/* The library's own file. The loader's name for it may be relative to a folder that the program has
 * left, and the kernel's is not. */
static int find_library(char path[PATH_MAX])
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return fail(MPI_ERR_SPAWN, "cannot read /proc/self/maps to find mpiexec: %s%s",
                    strerror(errno), errno == ENOENT ? "; mount /proc" : error_remedy(errno));
    uintptr_t here = (uintptr_t)find_library;
    char *line = NULL, *name = NULL;
    for (size_t room = 0; !name && getline(&line, &room, maps) > 0;) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, NULL, 16);
        if (start <= here && here < end)
            name = strchr(line, '/');
    }
    if (name)
        snprintf(path, PATH_MAX, "%.*s", (int)strcspn(name, "\n"), name);
    int error =
        name ? MPI_SUCCESS
             : fail(MPI_ERR_SPAWN,
                    "/proc/self/maps names no file for the MPI library; install Hearth whole");
    free(line);
    fclose(maps);
    return error;
}

/* The library lies in PREFIX/lib or a few folders below, and mpiexec in PREFIX/bin. */
static int add_launcher(struct words *command)
{
    enum { MOST_FOLDERS_UP = 5 };
    char folder[PATH_MAX], launcher[PATH_MAX + sizeof "/bin/mpiexec"];
    TRY(find_library(folder));
    char *slash;
    for (int up = 0; up < MOST_FOLDERS_UP && (slash = strrchr(folder, '/')); up++) {
        *slash = '\0';
        snprintf(launcher, sizeof launcher, "%s/bin/mpiexec", folder);
        if (is_program(launcher)) {
            words_add(command, "%s", launcher);
            return MPI_SUCCESS;
        }
    }
    return fail(MPI_ERR_SPAWN,
                "there is no bin/mpiexec beside the MPI library's folder; install Hearth whole");
}

/* Looks in each folder of a list such as PATH, where an empty entry is the current folder. */
static bool search_folders(const char *folders, const char *command, char path[PATH_MAX])
{
    while (folders) {
        int length = (int)strcspn(folders, ":");
        int bytes = length ? snprintf(path, PATH_MAX, "%.*s/%s", length, folders, command)
                           : snprintf(path, PATH_MAX, "%s", command);
        if (bytes < PATH_MAX && is_program(path))
            return true;
        folders = folders[length] ? folders + length + 1 : NULL;
    }
    return false;
}

static bool find_program(const struct child_program *program, char path[PATH_MAX])
{
    const char *command = program->command, *folder = info_get(program->info, "wdir");
    if (command[0] == '/')
        return search_folders("", command, path);
    return search_folders(info_get(program->info, "path"), command, path) ||
           (!strchr(command, '/') && search_folders(getenv("PATH"), command, path)) ||
           search_folders(folder, command, path) || search_folders("", command, path);
}

/* By its full path, since the job may start in another folder. */
static int add_program_path(struct words *command, const struct child_program *program)
{
    char path[PATH_MAX], here[PATH_MAX];
    if (!find_program(program, path))
        return fail(MPI_ERR_SPAWN,
                    "there is no executable '%.200s' in the info key path, in PATH or in the "
                    "working folder",
                    program->command);
    if (path[0] != '/' && getcwd(here, sizeof here))
        words_add(command, "%s/%s", here, path);
    else
        words_add(command, "%s", path);
    return MPI_SUCCESS;
}

static void add_option(struct words *command, const char *option, const char *value)
{
    words_add(command, "%s", option);
    words_add(command, "%s", value);
}

/* The info key env has a line NAME=VALUE for each variable. */
static int add_variables(struct words *command, const char *lines)
{
    while (lines && *(lines += strspn(lines, "\n"))) {
        int length = (int)strcspn(lines, "\n"), name = (int)strcspn(lines, "=");
        if (name == 0 || name >= length)
            return fail(MPI_ERR_INFO_VALUE,
                        "the info key env has the line '%.*s'; write NAME=VALUE", length, lines);
        words_add(command, "-env");
        words_add(command, "%.*s", name, lines);
        words_add(command, "%.*s", length - name - 1, lines + name + 1);
        lines += length;
    }
    return MPI_SUCCESS;
}

static int add_hints(struct words *command, const struct info *info)
{
    const char *folder = info_get(info, "wdir"), *host = info_get(info, "host");
    const char *handler = info_get(info, "mpi_initial_errhandler");
    struct stat file;
    if (folder && (stat(folder, &file) != 0 || !S_ISDIR(file.st_mode)))
        return fail(MPI_ERR_SPAWN, "the info key wdir is '%.200s', which is not a folder", folder);
    if (folder)
        add_option(command, "-wdir", folder);
    if (host)
        add_option(command, "-host", host);
    if (handler) {
        words_add(command, "-env");
        add_option(command, "HEARTH_INITIAL_ERRHANDLER", handler);
    }
    return add_variables(command, info_get(info, "env"));
}

static int add_program(struct words *command, const struct child_program *program)
{
    int argument_count = 0;
    while (program->arguments && program->arguments[argument_count])
        argument_count++;
    TRY(add_hints(command, program->info));
    words_add(command, "-n");
    words_add(command, "%d", program->processes);
    words_add(command, "--argc"); /* an argument may be ":" */
    words_add(command, "%d", 1 + argument_count);
    TRY(add_program_path(command, program));
    for (int i = 0; i < argument_count; i++)
        words_add(command, "%s", program->arguments[i]);
    return MPI_SUCCESS;
}

/* The children's universe is their parent's, and has room for both jobs. */
static void add_universe_size(struct words *command, int count,
                              const struct child_program *programs)
{
    int64_t running = own_job->header->size;
    for (int i = 0; i < count; i++)
        running += programs[i].processes;
    words_add(command, "-usize");
    words_add(command, "%d", (int)max64(running, own_job->header->universe_size));
}

int child_command_build(struct words *command, int count, const struct child_program *programs)
{
    TRY(add_launcher(command));
    words_add(command, "--spawned"); /* see launch/spawned.h */
    words_add(command, "%" PRId64, own_job->header->clock_origin);
    /* The child's launcher does not know which cores the parent's ranks hold. */
    add_option(command, "--bind-to", "none");
    add_universe_size(command, count, programs);
    for (int i = 0; i < count; i++) {
        if (i > 0)
            words_add(command, ":");
        TRY(add_program(command, &programs[i]));
    }
    return MPI_SUCCESS;
}

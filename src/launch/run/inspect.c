#include "launch/run/inspect.h"

#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { PATH_BYTES = 64 };

/* One of a process's files, read an entry at a time. */
struct reader {
    FILE *file;
    char *entry;
    size_t room;
};

static struct reader reader_open(pid_t pid, const char *name)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return (struct reader){.file = fopen(path, "re")};
}

static bool reader_next(struct reader *reader, char separator)
{
    return reader->file && getdelim(&reader->entry, &reader->room, separator, reader->file) > 0;
}

/* What follows `prefix` if the entry starts with it, else NULL. */
static const char *reader_after(const struct reader *reader, const char *prefix)
{
    return strncmp(reader->entry, prefix, strlen(prefix)) == 0 ? reader->entry + strlen(prefix)
                                                               : NULL;
}

static void reader_close(struct reader *reader)
{
    if (reader->file)
        fclose(reader->file);
    free(reader->entry);
}

static bool is_in_mask(const char *mask, int number)
{
    return mask && (strtoull(mask, NULL, 16) >> (number - 1) & 1);
}

struct disposition inspect_signal(pid_t pid, int number)
{
    struct disposition found = {0};
    bool is_init = false;
    struct reader status = reader_open(pid, "status");
    while (reader_next(&status, '\n')) {
        found.has_handler |= is_in_mask(reader_after(&status, "SigCgt:"), number);
        found.is_blocked |= is_in_mask(reader_after(&status, "SigBlk:"), number);
        found.is_ignored |= is_in_mask(reader_after(&status, "SigIgn:"), number);
        found.is_pending |= is_in_mask(reader_after(&status, "ShdPnd:"), number);
        is_init |= reader_after(&status, "NSpid:") && strstr(status.entry, "\t1\n");
    }
    reader_close(&status);
    /* The first process of a pid namespace takes no default actions. */
    found.is_ignored |= is_init && !found.has_handler && !found.is_blocked;
    return found;
}

char *inspect_variable(pid_t pid, const char *name)
{
    const char *value = NULL;
    struct reader environment = reader_open(pid, "environ");
    while (!value && reader_next(&environment, '\0'))
        value = reader_after(&environment, name);
    char *copy = value ? memory_copy_string(value) : NULL;
    reader_close(&environment);
    return copy;
}

bool inspect_has_mpi_library(pid_t pid)
{
    bool has = false;
    struct reader mappings = reader_open(pid, "maps");
    while (!has && reader_next(&mappings, '\n'))
        has = strstr(mappings.entry, "/libmpi");
    reader_close(&mappings);
    return has;
}

static struct file_id id_of(const struct stat *file)
{
    return (struct file_id){file->st_dev, file->st_ino};
}

struct file_id inspect_file(int fd)
{
    struct stat file;
    return fstat(fd, &file) == 0 ? id_of(&file) : (struct file_id){0};
}

struct file_id inspect_input_pipe(pid_t pid)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d/fd/0", pid);
    struct stat file;
    return stat(path, &file) == 0 && S_ISFIFO(file.st_mode) ? id_of(&file) : (struct file_id){0};
}

void file_set_add(struct file_set *set, struct file_id file)
{
    if (!file.inode)
        return;
    set->items = memory_resize(set->items, set->count + 1, sizeof *set->items);
    set->items[set->count++] = file;
}

static int by_id(const void *left, const void *right)
{
    const struct file_id *a = left, *b = right;
    if (a->inode != b->inode)
        return a->inode < b->inode ? -1 : 1;
    return (a->device > b->device) - (a->device < b->device);
}

bool file_set_has(struct file_set *set, struct file_id file)
{
    if (set->sorted_count < set->count)
        qsort(set->items, set->sorted_count = set->count, sizeof *set->items, by_id);
    return set->count && bsearch(&file, set->items, set->count, sizeof *set->items, by_id);
}

static bool is_null_device(const struct stat *file)
{
    return S_ISCHR(file->st_mode) && file->st_rdev == makedev(1, 3);
}

static bool is_own_output(pid_t pid, int fd)
{
    return syscall(SYS_kcmp, getpid(), pid, KCMP_FILE, STDOUT_FILENO, fd) == 0 ||
           syscall(SYS_kcmp, getpid(), pid, KCMP_FILE, STDERR_FILENO, fd) == 0;
}

bool inspect_written_files(pid_t pid, struct file_set *set)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *descriptors = opendir(path);
    if (!descriptors)
        return errno != EACCES;
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        struct stat link, file;
        /* A link's mode tells how the file was opened. A terminal is writable even as stdin. */
        if (fd != STDIN_FILENO &&
            fstatat(dirfd(descriptors), entry->d_name, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
            (link.st_mode & S_IWUSR) && fstatat(dirfd(descriptors), entry->d_name, &file, 0) == 0 &&
            (!is_null_device(&file) || is_own_output(pid, fd)))
            file_set_add(set, id_of(&file));
    }
    closedir(descriptors);
    return true;
}

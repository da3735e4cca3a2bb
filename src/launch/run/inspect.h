/* What /proc shows of another process. Of one that has gone, or is another user's, it shows little.
 */
#ifndef HEARTH_LAUNCH_RUN_INSPECT_H
#define HEARTH_LAUNCH_RUN_INSPECT_H

#include <stdbool.h>
#include <sys/types.h>

/* What a process does about one signal. All false means the default action. */
struct disposition {
    bool has_handler;
    bool is_blocked; /* as it is in a program that uses signalfd, or a thread in sigwait */
    bool is_ignored;
    bool is_pending;
};

struct disposition inspect_signal(pid_t pid, int number);

/* The value that the process started with, or NULL. `name` ends in '='. The caller frees it. */
char *inspect_variable(pid_t pid, const char *name);

bool inspect_has_mpi_library(pid_t pid);

/* A file, pipe or terminal. All zeros for none. */
struct file_id {
    dev_t device;
    ino_t inode;
};

struct file_id inspect_file(int fd); /* one of the caller's own */
/* The pipe that is the standard input, if it is one. */
struct file_id inspect_input_pipe(pid_t pid);

/* Starts as all zeros. The owner frees `items`. */
struct file_set {
    struct file_id *items;
    int count, sorted_count;
};

void file_set_add(struct file_set *set, struct file_id file);
bool file_set_has(struct file_set *set, struct file_id file);

/* Adds what the process has open for writing. False if it may not be looked at. /dev/null is added
 * only if it is the very stdout or stderr of the caller, since every daemon opens it anew. */
bool inspect_written_files(pid_t pid, struct file_set *set);

#endif

/* Making, finding and opening the nameless file that holds a job's shared memory.
 *
 * A rank inherits the file from the launcher. If a wrapper closed it, or if the job is another
 * one, it is opened through /proc from the process that created it, whose pid is part of the job's
 * id. The kernel allows that only to the same user, and the header's owner is checked too. From
 * inside a user namespace it allows that to nobody, so there the launcher hands the file over: see
 * door.h.
 *
 * Functions that open a file return an error class. Its descriptor is close-on-exec. */
#ifndef HEARTH_SHM_JOB_FILE_H
#define HEARTH_SHM_JOB_FILE_H

#include <stdbool.h>
#include <stdint.h>

struct job_file {
    int fd;
    int size; /* the job's number of ranks */
    uint64_t id;
};

/* A job's id is its creator's pid and a nonce. */
enum { JOB_NONCE_BITS = 26 };

static inline int job_id_creator(uint64_t id)
{
    return (int)(id >> JOB_NONCE_BITS);
}

/* An empty file with a new id. */
int job_file_create(struct job_file *file);

int job_file_open(uint64_t id, struct job_file *file);
/* The job that process `pid` is a rank of, or the latest that it launched. */
int job_file_open_from_process(int pid, struct job_file *file);
/* Takes over a descriptor that a launcher has sent. */
int job_file_take(int fd, struct job_file *file);

/* Calls `visit` for each job whose file the caller has open, until it returns true. */
bool job_file_visit_own(bool (*visit)(uint64_t id, void *argument), void *argument);

/* The process that has claimed a rank, or 0. */
int job_file_holder(const struct job_file *file, int rank);

/* The value of HEARTH_JOB for ranks that inherit `fd`, and its inverse. */
enum { JOB_LOCATOR_BYTES = 40 };
void job_file_write_locator(uint64_t id, int fd, char locator[JOB_LOCATOR_BYTES]);
int job_file_open_locator(const char *locator, struct job_file *file);

#endif

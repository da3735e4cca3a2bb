#include "shm/job_file.h"

#include "base/clock.h"
#include "base/error.h"
#include "shm/segment.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FILE_PREFIX "hearth-"

/* Keeps a descriptor away from 0, 1 and 2, which a program started without them would write to. */
static int above_standard_streams(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

int job_file_create(struct job_file *file)
{
    uint64_t id = (uint64_t)getpid() << JOB_NONCE_BITS | clock_now() % (1 << JOB_NONCE_BITS);
    char name[32];
    snprintf(name, sizeof name, FILE_PREFIX "%" PRIx64, id);
    *file = (struct job_file){above_standard_streams(memfd_create(name, MFD_CLOEXEC)), 0, id};
    if (file->fd < 0)
        return fail(MPI_ERR_NO_MEM, "cannot create shared memory: %s; check `ulimit -n`",
                    strerror(errno));
    return MPI_SUCCESS;
}

static bool read_identity(int fd, struct job_identity *identity)
{
    return pread(fd, identity, sizeof *identity, 0) == sizeof *identity &&
           identity->magic == SEGMENT_MAGIC;
}

static int check_version(const struct job_identity *identity)
{
    if (identity->version == SEGMENT_VERSION)
        return MPI_SUCCESS;
    return fail(MPI_ERR_OTHER,
                "the job's shared memory has layout version %u, but this Hearth uses version %d; "
                "take mpiexec and the library from the same installation",
                identity->version, SEGMENT_VERSION);
}

/* The id in the name of a process's open file, or 0 if that is not a job's memory. */
static uint64_t id_of_descriptor(DIR *descriptors, const char *entry)
{
    static const char start[] = "/memfd:" FILE_PREFIX;
    char target[64] = "";
    if (readlinkat(dirfd(descriptors), entry, target, sizeof target - 1) < 0 ||
        strncmp(target, start, strlen(start)) != 0)
        return 0;
    return strtoull(target + strlen(start), NULL, 16);
}

/* Opens job `id`, or with 0 the first job, among a process's files. Returns -1 on failure. */
static int open_through_proc(int pid, uint64_t id)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *descriptors = opendir(path);
    if (!descriptors)
        return -1;
    int fd = -1, failure = ENOENT;
    for (struct dirent *entry; fd < 0 && (entry = readdir(descriptors));) {
        uint64_t found = id_of_descriptor(descriptors, entry->d_name);
        if (found && (!id || found == id)) {
            fd = openat(dirfd(descriptors), entry->d_name, O_RDWR | O_CLOEXEC);
            failure = errno;
        }
    }
    closedir(descriptors);
    errno = failure;
    return above_standard_streams(fd);
}

static int open_from_process(int pid, uint64_t id, struct job_file *file)
{
    int fd = open_through_proc(pid, id);
    if (fd < 0 && errno != ENOENT && errno != EACCES)
        return fail(MPI_ERR_OTHER, "cannot open the job of process %d: %s%s", pid, strerror(errno),
                    error_remedy(errno));
    struct job_identity identity;
    int error;
    if (fd >= 0 && read_identity(fd, &identity) && identity.owner_uid == geteuid())
        error = check_version(&identity);
    else
        error = fail(
            MPI_ERR_OTHER,
            "process %d has no such Hearth job of yours; it has ended, or is another user's", pid);
    if (!error)
        *file = (struct job_file){fd, identity.size, identity.id};
    else if (fd >= 0)
        close(fd);
    return error;
}

int job_file_open(uint64_t id, struct job_file *file)
{
    return open_from_process(job_id_creator(id), id, file);
}

int job_file_open_from_process(int pid, struct job_file *file)
{
    return open_from_process(pid, 0, file);
}

void job_file_write_locator(uint64_t id, int fd, char locator[JOB_LOCATOR_BYTES])
{
    snprintf(locator, JOB_LOCATOR_BYTES, "%" PRIx64 ":%d", id, fd);
}

int job_file_open_locator(const char *locator, struct job_file *file)
{
    char *end;
    uint64_t id = strtoull(locator, &end, 16);
    if (!id || *end != ':')
        return fail(MPI_ERR_OTHER, "HEARTH_JOB is '%.40s', which mpiexec did not write; unset it",
                    locator);
    int fd = (int)strtol(end + 1, NULL, 10);
    struct job_identity identity;
    if (!read_identity(fd, &identity))
        return job_file_open(id, file);
    TRY(check_version(&identity));
    if (identity.id != id)
        return job_file_open(id, file);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    *file = (struct job_file){fd, identity.size, id};
    return MPI_SUCCESS;
}

#include "shm/job_file.h"

#include "base/clock.h"
#include "base/error.h"
#include "shm/door.h"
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
        errno = 0;
        uint64_t found = id_of_descriptor(descriptors, entry->d_name);
        if (found && (!id || found == id)) {
            fd = openat(dirfd(descriptors), entry->d_name, O_RDWR | O_CLOEXEC);
            failure = errno;
        } else if (errno == EACCES) { /* a user namespace can list the links, but not read them */
            failure = EACCES;
        }
    }
    closedir(descriptors);
    errno = failure;
    return fd;
}

bool job_file_visit_own(bool (*visit)(uint64_t id, void *argument), void *argument)
{
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return false;
    bool is_done = false;
    for (struct dirent *entry; !is_done && (entry = readdir(descriptors));) {
        uint64_t id = id_of_descriptor(descriptors, entry->d_name);
        is_done = id && visit(id, argument);
    }
    closedir(descriptors);
    return is_done;
}

int job_file_take(int fd, struct job_file *file)
{
    struct job_identity identity;
    fd = above_standard_streams(fd);
    if (fd < 0)
        return fail(MPI_ERR_OTHER, "cannot take the job's file from mpiexec; check `ulimit -n`");
    int error = read_identity(fd, &identity)
                    ? check_version(&identity)
                    : fail(MPI_ERR_OTHER, "the file that mpiexec sent is no job's shared memory");
    if (error)
        close(fd);
    else
        *file = (struct job_file){fd, identity.size, identity.id};
    return error;
}

static int no_such_job(int pid)
{
    return fail(MPI_ERR_OTHER,
                "process %d has no such Hearth job of yours; it has ended, or is another user's",
                pid);
}

/* `fd` is what open_through_proc has just returned. */
static int take_if_own(int fd, int pid, struct job_file *file)
{
    if (fd < 0 && errno != ENOENT && errno != EACCES)
        return fail(MPI_ERR_OTHER, "cannot open the job of process %d: %s%s", pid, strerror(errno),
                    error_remedy(errno));
    struct job_identity identity;
    if (fd >= 0 && read_identity(fd, &identity) && identity.owner_uid == geteuid())
        return job_file_take(fd, file);
    if (fd >= 0)
        close(fd);
    return no_such_job(pid);
}

enum { NO_ANSWER = -1 };

/* Returns an error class, or NO_ANSWER. */
static int open_at_door(uint64_t id, struct job_file *file)
{
    int fd, error = NO_ANSWER;
    struct door_answer *answer = door_ask(id, 0, (struct door_request){.wish = DOOR_OPEN}, &fd);
    if (answer && answer->decision == DOOR_GRANTED)
        error = job_file_take(fd, file);
    else if (answer && answer->decision == DOOR_REFUSED)
        error = fail(MPI_ERR_OTHER, "%s", answer->text);
    free(answer);
    return error;
}

int job_file_open(uint64_t id, struct job_file *file)
{
    int creator = job_id_creator(id), fd = open_through_proc(creator, id);
    /* Connected jobs watch each other in /proc, so one that is not there at all will not do. */
    if (fd >= 0 || errno != EACCES)
        return take_if_own(fd, creator, file);
    int error = open_at_door(id, file);
    return error == NO_ANSWER ? no_such_job(creator) : error;
}

int job_file_open_from_process(int pid, struct job_file *file)
{
    TRY(take_if_own(open_through_proc(pid, 0), pid, file));
    uint64_t latest = 0;
    if (job_id_creator(file->id) != pid ||
        pread(file->fd, &latest, sizeof latest, offsetof(struct job_header, latest_id)) < 0 ||
        !latest)
        return MPI_SUCCESS;
    close(file->fd);
    return job_file_open(latest, file);
}

int job_file_holder(const struct job_file *file, int rank)
{
    int32_t pid = 0;
    size_t offset = offsetof(struct job_header, ranks) + rank * sizeof(struct rank_record) +
                    offsetof(struct rank_record, pid);
    return pread(file->fd, &pid, sizeof pid, (off_t)offset) < 0 ? 0 : pid;
}

/* For a process that was to inherit the file. */
static int reopen(uint64_t id, struct job_file *file)
{
    int creator = job_id_creator(id), fd = open_through_proc(creator, id);
    if (fd >= 0 || (errno != ENOENT && errno != EACCES))
        return take_if_own(fd, creator, file);
    int error = open_at_door(id, file);
    if (error != NO_ANSWER)
        return error;
    return fail(MPI_ERR_OTHER,
                "cannot reach the job of mpiexec (process %d): it has ended, or a container hides "
                "it; let the container keep its descriptors, or share the machine's network",
                creator);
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
        return reopen(id, file);
    TRY(check_version(&identity));
    if (identity.id != id)
        return reopen(id, file);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    *file = (struct job_file){fd, identity.size, id};
    return MPI_SUCCESS;
}

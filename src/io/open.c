/* Opening, closing and deleting files. */
#include "io/file.h"

#include "base/memory.h"
#include "coll/coll.h"
#include "comm/create.h"
#include "io/aggregate.h"
#include "io/fault.h"
#include "io/size_limit.h"
#include "object/errhandler.h"
#include "shm/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What rank 0 tells the others once it has opened the file. */
struct announcement {
    uint64_t job_id;
    shared_address shared;
    dev_t device;
    ino_t inode;
    int64_t size;
};

/* Programs written for ROMIO put the kind of file system before the path. */
static const char *path_in(const char *name)
{
    static const char *const prefixes[] = {
        "ufs:", "nfs:", "lustre:", "gpfs:", "xfs:", "panfs:", "pvfs2:", "beegfs:"};
    for (size_t i = 0; i < LENGTH_OF(prefixes); i++)
        if (!strncasecmp(name, prefixes[i], strlen(prefixes[i])))
            return name + strlen(prefixes[i]);
    return name;
}

static int check_mode(int mode)
{
    int directions = MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR;
    int options = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE |
                  MPI_MODE_UNIQUE_OPEN | MPI_MODE_SEQUENTIAL | MPI_MODE_APPEND;
    if (mode & ~(directions | options))
        return fail(MPI_ERR_AMODE, "amode is %#x; combine only MPI_MODE_ flags for files", mode);
    if (__builtin_popcount(mode & directions) != 1)
        return fail(
            MPI_ERR_AMODE,
            "amode needs exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
    if ((mode & MPI_MODE_RDONLY) && (mode & (MPI_MODE_CREATE | MPI_MODE_EXCL)))
        return fail(MPI_ERR_AMODE, "MPI_MODE_RDONLY cannot create a file; use MPI_MODE_RDWR");
    if ((mode & MPI_MODE_RDWR) && (mode & MPI_MODE_SEQUENTIAL))
        return fail(MPI_ERR_AMODE, "MPI_MODE_SEQUENTIAL needs MPI_MODE_RDONLY or MPI_MODE_WRONLY");
    return MPI_SUCCESS;
}

static int open_flags(int mode, bool may_create)
{
    int flags = mode & MPI_MODE_RDWR ? O_RDWR : mode & MPI_MODE_WRONLY ? O_WRONLY : O_RDONLY;
    if (may_create && (mode & MPI_MODE_CREATE))
        flags |= O_CREAT | (mode & MPI_MODE_EXCL ? O_EXCL : 0);
    return flags | O_CLOEXEC | O_NOCTTY;
}

/* Returns 0 or an errno value. */
static int open_descriptor(struct file *file, struct stat *status)
{
    /* Opening a pipe would wait for its other end. */
    const char *path = path_in(file->name);
    if (!stat(path, status) && S_ISFIFO(status->st_mode))
        return ESPIPE;
    int flags = open_flags(file->mode, file->comm->rank == 0);
    file->fd = TEMP_FAILURE_RETRY(open(path, flags, file->hints.permissions));
    if (file->fd < 0 || fstat(file->fd, status) || lseek(file->fd, 0, SEEK_CUR) < 0)
        return errno;
    if (file->hints.advice != POSIX_FADV_NORMAL)
        posix_fadvise(file->fd, 0, 0, file->hints.advice);
    return S_ISDIR(status->st_mode) ? EISDIR : 0;
}

/* The program may change its folder before it closes the file. */
static char *absolute_path(const char *path)
{
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    if (!folder)
        return memory_copy_string(path);
    size_t room = strlen(folder) + strlen(path) + 2;
    char *absolute = memory_new(room);
    snprintf(absolute, room, "%s/%s", folder, path);
    free(folder);
    return absolute;
}

static int open_first(struct file *file, struct announcement *announcement)
{
    struct stat status = {0};
    int error_number = open_descriptor(file, &status);
    if (error_number)
        return fault_of_system(error_number, "open", file->name);
    file->home = own_job;
    file->shared_at = heap_allocate_zeroed(own_job, HEAP_RECORDS, sizeof *file->shared, NODE_ANY);
    if (!file->shared_at)
        return MPI_ERR_NO_MEM;
    file->shared = job_at(own_job, file->shared_at);
    if (file->mode & MPI_MODE_APPEND)
        atomic_store_explicit(&file->shared->pointer, status.st_size, memory_order_relaxed);
    if (file->mode & MPI_MODE_DELETE_ON_CLOSE)
        file->path_to_delete = absolute_path(path_in(file->name));
    *announcement = (struct announcement){own_job->header->id, file->shared_at, status.st_dev,
                                          status.st_ino, status.st_size};
    return MPI_SUCCESS;
}

static int refuse_other_file(const struct file *file)
{
    return fail(MPI_ERR_NOT_SAME,
                "'%.200s' is not the file that rank 0 opened; name one file on all ranks, or open "
                "on MPI_COMM_SELF",
                file->name);
}

/* Each mount of an image has a device number of its own, and nothing tells one file in two mounts
 * from two copies. That does no harm to readers. */
static int check_same_file(struct file *file, const struct stat *status,
                           const struct announcement *announcement)
{
    if (status->st_dev == announcement->device)
        return status->st_ino == announcement->inode ? MPI_SUCCESS : refuse_other_file(file);
    if (!(file->mode & MPI_MODE_RDONLY))
        return fail(MPI_ERR_NOT_SAME,
                    "'%.200s' is on another mount than rank 0's file, which might not get this "
                    "rank's writes; use a folder that all ranks share, such as a bind mount",
                    file->name);
    file->may_be_copy = true;
    return status->st_size == announcement->size ? MPI_SUCCESS : refuse_other_file(file);
}

static int open_announced(struct file *file, const struct announcement *announcement)
{
    struct stat status = {0};
    int error_number = open_descriptor(file, &status);
    if (error_number && error_number != ENOENT)
        return fault_of_system(error_number, "open", file->name);
    if (error_number)
        return refuse_other_file(file);
    TRY(check_same_file(file, &status, announcement));
    TRY(job_find(announcement->job_id, &file->home));
    file->shared = job_at(file->home, announcement->shared);
    return MPI_SUCCESS;
}

/* Rank 0 goes first, so that it alone creates the file. */
static int open_together(struct file *file)
{
    struct comm *comm = file->comm;
    struct announcement announcement = {0};
    TRY(fault_agree_on(comm, check_mode(file->mode), file->mode, "amode"));
    int error = comm->rank == 0 ? open_first(file, &announcement) : MPI_SUCCESS;
    TRY(coll_bcast(comm, &announcement, sizeof announcement, 0));
    if (comm->rank != 0 && announcement.shared)
        error = open_announced(file, &announcement);
    if (file->mode & MPI_MODE_APPEND)
        atomic_init(&file->pointer, announcement.size);
    return fault_agree(comm, error);
}

void file_release(struct file *file)
{
    if (!object_release(&file->object))
        return;
    free(file->name);
    free(file);
}

/* No rank uses the shared memory any more. */
static void dismantle(struct file *file)
{
    if (file->shared_at) {
        aggregation_release(file);
        heap_free(own_job, file->shared_at, sizeof *file->shared);
    }
    if (file->fd >= 0)
        close(file->fd);
    view_destroy(&file->view);
    comm_release(file->comm);
    free(file->path_to_delete);
    errhandler_assign(&file->object, NULL);
    object_unregister(&file->object);
    file_release(file);
}

int file_open(struct comm *comm, const char *name, int mode, const struct info *info,
              struct file **opened)
{
    struct comm *duplicate;
    TRY(comm_duplicate_bare(comm, &duplicate));
    snprintf(duplicate->name, sizeof duplicate->name, "file %s", name); /* for hang reports */
    struct file *file = memory_new(sizeof *file);
    *file = (struct file){.comm = duplicate,
                          .name = memory_copy_string(name),
                          .fd = -1,
                          .mode = mode,
                          .hints = file_hints_for_opening(info)};
    object_register(&file->object, OBJECT_FILE);
    errhandler_inherit(&file->object, &errhandler_null_file);
    struct datatype *byte = datatype_predefined(MPI_BYTE);
    view_create(&file->view, 0, byte, byte, &representation_native, true);

    size_limit_refresh();
    int error = open_together(file);
    if (error)
        dismantle(file);
    else
        *opened = file;
    return error;
}

int file_close(struct file *file)
{
    file_finish_accesses(file);
    int error = file->split ? request_await(file->split, NULL) : MPI_SUCCESS;
    /* Some file systems report a failed write only now. */
    if (close(file->fd) && errno != EINTR)
        error = fault_of_system(errno, "close", file->name);
    file->fd = -1;
    error = fault_agree(file->comm, error);
    if (file->mode & MPI_MODE_DELETE_ON_CLOSE) {
        if (file->path_to_delete && unlink(file->path_to_delete) && errno != ENOENT && !error)
            error = fault_of_system(errno, "delete", file->name);
        error = fault_agree(file->comm, error);
    }
    dismantle(file);
    return error;
}

int file_delete(const char *name)
{
    return unlink(path_in(name)) ? fault_of_system(errno, "delete", name) : MPI_SUCCESS;
}

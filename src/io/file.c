/* The state of an open file: its size, view, pointers and modes. */
#include "io/file.h"

#include "io/fault.h"
#include "io/size_limit.h"
#include "p2p/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { LEAST_RESERVED_BYTES = 4 * KIB };

void file_finish_collectives(struct file *file)
{
    struct wait wait = wait_for(WAIT_COLLECTIVE, file->comm, MPI_ANY_SOURCE, MPI_ANY_TAG);
    while (atomic_load_explicit(&file->collectives_finished, memory_order_acquire) !=
           file->collectives_started)
        progress_wait(&wait);
}

void file_finish_accesses(struct file *file)
{
    file_finish_collectives(file);
    struct wait wait = wait_for(WAIT_EXTERNAL, file->comm, MPI_ANY_SOURCE, MPI_ANY_TAG);
    while (atomic_load_explicit(&file->accesses_under_way, memory_order_acquire))
        progress_wait(&wait);
    request_drain_orphans_of(&file->object); /* a freed read may still have to convert its data */
}

void file_lock(struct file *file, bool exclusive)
{
    uint64_t ticket = ticket_take(&file->shared->lock, exclusive);
    struct wait wait = wait_for(WAIT_LOCK, file->comm, MPI_ANY_SOURCE, MPI_ANY_TAG);
    while (!ticket_is_granted(&file->shared->lock, ticket, exclusive))
        progress_wait(&wait);
}

void file_unlock(struct file *file, bool exclusive)
{
    struct ticket_lock *lock = &file->shared->lock;
    if (ticket_is_awaited(ticket_queue_after(lock, ticket_release(lock, exclusive)), exclusive))
        group_wake(file->comm->group);
}

/* Every collective change starts here. Afterwards no rank is still accessing the file. */
static int meet(struct file *file, int error, int64_t value, const char *what)
{
    file_finish_accesses(file);
    return fault_agree_on(file->comm, error, value, what);
}

int file_check_random_access(const struct file *file)
{
    if (file->mode & MPI_MODE_SEQUENTIAL)
        return fail(MPI_ERR_UNSUPPORTED_OPERATION,
                    "'%.200s' has MPI_MODE_SEQUENTIAL; use only the _shared and _ordered reads and "
                    "writes, or leave that mode out",
                    file->name);
    return MPI_SUCCESS;
}

int file_get_size(const struct file *file, int64_t *size)
{
    /* Unlike fstat, this knows the size of a block device. */
    *size = lseek(file->fd, 0, SEEK_END);
    return *size < 0 ? fault_of_system(errno, "measure", file->name) : MPI_SUCCESS;
}

static int check_resizing(const struct file *file, int64_t size)
{
    if (size < 0)
        return fail(MPI_ERR_ARG, "size is %" PRId64 "; it must not be negative", size);
    if (file->mode & MPI_MODE_RDONLY)
        return fail(MPI_ERR_READ_ONLY, "'%.200s' has MPI_MODE_RDONLY; open it for writing",
                    file->name);
    return file_check_random_access(file);
}

/* These two return 0 or an errno value. */
typedef int resizer(int fd, int64_t size);

static int cut_or_extend(int fd, int64_t size)
{
    return TEMP_FAILURE_RETRY(ftruncate(fd, size)) ? errno : 0;
}

/* An interrupted call may undo its work, so under frequent signals only small fragments get done.
 */
static int reserve_space(int fd, int64_t size)
{
    for (int64_t done = 0, fragment = size; done < size;) {
        int64_t bytes = min64(fragment, size - done);
        int error_number = posix_fallocate(fd, done, bytes);
        if (!error_number)
            done += bytes;
        else if (error_number == EINTR)
            fragment = max64(fragment / 2, LEAST_RESERVED_BYTES);
        else
            return error_number;
    }
    return 0;
}

static int resize(struct file *file, int64_t size, resizer *way, const char *verb)
{
    TRY(meet(file, check_resizing(file, size), size, "size"));
    int error_number = 0;
    if (file->comm->rank == 0) {
        sigset_t mask = size_limit_hold_signal();
        error_number = way(file->fd, size);
        size_limit_drop_signal(&mask);
    }
    return fault_agree(file->comm, error_number ? fault_of_system(error_number, verb, file->name)
                                                : MPI_SUCCESS);
}

int file_set_size(struct file *file, int64_t size)
{
    return resize(file, size, cut_or_extend, "resize");
}

int file_preallocate(struct file *file, int64_t size)
{
    return resize(file, size, reserve_space, "extend");
}

/* ext4 books space page by page unless it is already there. Others gain nothing, and Btrfs would
 * stop compressing. A failure is left for the write to find. */
void file_expect_write(const struct file *file, int64_t first, int64_t end)
{
    struct statfs system;
    if (end - first >= 2 * MIB && end <= size_limit() && !fstatfs(file->fd, &system) &&
        system.f_type == EXT4_SUPER_MAGIC)
        (void)fallocate(file->fd, FALLOC_FL_KEEP_SIZE, first, end - first);
}

int file_sync(struct file *file)
{
    TRY(meet(file, MPI_SUCCESS, 0, ""));
    /* One rank flushes the inode for all. EINVAL means a device that keeps nothing. */
    int error = MPI_SUCCESS;
    if (file->comm->rank == 0 && !(file->mode & MPI_MODE_RDONLY) &&
        TEMP_FAILURE_RETRY(fdatasync(file->fd)) && errno != EINVAL)
        error = fault_of_system(errno, "flush", file->name);
    return fault_agree(file->comm, error);
}

int file_set_atomicity(struct file *file, bool is_atomic)
{
    TRY(meet(file, MPI_SUCCESS, is_atomic, "flag"));
    file->is_atomic = is_atomic;
    return MPI_SUCCESS;
}

void file_set_hints(struct file *file, const struct info *info)
{
    file_finish_accesses(file);
    int advice = file->hints.advice;
    file_hints_update(&file->hints, info);
    if (file->hints.advice != advice)
        posix_fadvise(file->fd, 0, 0, file->hints.advice);
}

/* No rank goes on before the pointer is set. */
static int set_shared_pointer(struct file *file, int error, int64_t etypes)
{
    if (file->comm->rank == 0 && !error)
        atomic_store_explicit(&file->shared->pointer, etypes, memory_order_relaxed);
    return fault_agree(file->comm, error);
}

static int resolve_displacement(const struct file *file, int64_t *displacement)
{
    if (!(file->mode & MPI_MODE_SEQUENTIAL)) {
        if (*displacement < 0)
            return fail(MPI_ERR_ARG,
                        "disp is %" PRId64 "; it must not be negative, and "
                        "MPI_DISPLACEMENT_CURRENT needs MPI_MODE_SEQUENTIAL",
                        *displacement);
        return MPI_SUCCESS;
    }
    if (*displacement != MPI_DISPLACEMENT_CURRENT)
        return fail(MPI_ERR_ARG, "with MPI_MODE_SEQUENTIAL, pass MPI_DISPLACEMENT_CURRENT as disp");
    int64_t etypes = atomic_load_explicit(&file->shared->pointer, memory_order_relaxed), position;
    TRY(view_locate(&file->view, etypes, 0, &position));
    *displacement = view_offset_at(&file->view, position);
    return MPI_SUCCESS;
}

static int make_view(const struct file *file, int64_t displacement, struct datatype *etype,
                     struct datatype *filetype, const char *representation_name, struct view *view)
{
    struct representation *representation;
    TRY(resolve_displacement(file, &displacement));
    TRY(representation_find(representation_name, &representation));
    return view_create(view, displacement, etype, filetype, representation,
                       !(file->mode & MPI_MODE_RDONLY));
}

int file_set_view(struct file *file, int refusal, int64_t displacement, struct datatype *etype,
                  struct datatype *filetype, const char *representation, const struct info *info)
{
    if (file->mode & MPI_MODE_SEQUENTIAL)
        TRY(meet(file, MPI_SUCCESS, 0, "")); /* the shared pointer has to stand still */
    struct view view = {0};
    int own_error =
        refusal ? refusal : make_view(file, displacement, etype, filetype, representation, &view);
    int error = meet(file, own_error, 0, "");
    if (error) {
        if (!own_error)
            view_destroy(&view);
        return error;
    }
    view_destroy(&file->view);
    file->view = view;
    atomic_store_explicit(&file->pointer, 0, memory_order_relaxed);
    file_set_hints(file, info);
    return set_shared_pointer(file, MPI_SUCCESS, 0);
}

static int seek_target(const struct file *file, const _Atomic int64_t *pointer, int64_t offset,
                       int whence, int64_t *target)
{
    int64_t origin = 0, size;
    TRY(file_check_random_access(file));
    if (whence == MPI_SEEK_CUR) {
        origin = atomic_load_explicit(pointer, memory_order_relaxed);
    } else if (whence == MPI_SEEK_END) {
        TRY(file_get_size(file, &size));
        origin = view_etypes_before(&file->view, size);
    } else if (whence != MPI_SEEK_SET) {
        return fail(MPI_ERR_ARG, "whence is %d; pass MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END",
                    whence);
    }
    if (__builtin_add_overflow(origin, offset, target) || *target < 0)
        return fail(MPI_ERR_ARG,
                    "offset %" PRId64 " from etype %" PRId64 " is outside the view; seek within it",
                    offset, origin);
    return MPI_SUCCESS;
}

int file_seek(struct file *file, int64_t offset, int whence)
{
    int64_t target;
    TRY(seek_target(file, &file->pointer, offset, whence, &target));
    atomic_store_explicit(&file->pointer, target, memory_order_relaxed);
    return MPI_SUCCESS;
}

int file_seek_shared(struct file *file, int64_t offset, int whence)
{
    int64_t target = 0, both = (int64_t)((uint64_t)offset * 4 + (uint64_t)whence);
    TRY(meet(file, MPI_SUCCESS, both, "offset or whence"));
    int error = file->comm->rank == 0
                    ? seek_target(file, &file->shared->pointer, offset, whence, &target)
                    : MPI_SUCCESS;
    return set_shared_pointer(file, error, target);
}

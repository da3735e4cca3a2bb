/* An open file.
 *
 * Every rank has a descriptor of its own for the same inode. The kernel's page cache keeps them
 * coherent and the library caches nothing, so a completed write is visible to all at once.
 *
 *     access.c       checks a read or write, gives it a position, converts its data
 *     collective.c   the ranks compare their parts, and end with the same outcome
 *     aggregate.c    interleaved parts meet in shared memory
 *     transfer.c     one rank's part, cut into batches of system calls
 *     background.c   the thread that carries out nonblocking transfers
 *     batch.c        runs a batch, directly or through uring.c
 *
 * Functions that return an int return an error class. Collective ones return the same on all ranks.
 */
#ifndef HEARTH_IO_FILE_H
#define HEARTH_IO_FILE_H

#include "base/ticket_lock.h"
#include "io/hints.h"
#include "io/view.h"
#include "object/comm.h"

/* What the ranks share. It lies in the memory of rank 0's job. */
struct file_shared {
    _Alignas(CACHE_LINE) _Atomic int64_t pointer; /* the shared file pointer, in etypes */
    _Alignas(CACHE_LINE) struct ticket_lock lock;
    _Atomic shared_address
        collective_buffer; /* see aggregate.c; made on first use, under the lock */
};

struct file {
    struct object object;
    struct comm *comm;    /* a private duplicate */
    char *name;           /* as the program gave it */
    char *path_to_delete; /* what rank 0 deletes on closing, or NULL */
    int fd;
    int mode;
    bool is_atomic;
    bool may_be_copy; /* of rank 0's file, so this rank moves only its own data */
    struct file_hints hints;
    struct view view;
    _Atomic int64_t pointer; /* the individual file pointer, in etypes */

    struct job *home;
    shared_address shared_at;
    struct file_shared *shared;

    atomic_int accesses_under_way; /* nonblocking ones */
    /* Collective accesses run one at a time, in the order that they were started. */
    uint64_t collectives_started;
    _Atomic uint64_t collectives_finished;
    uint64_t chunks_aggregated;

    struct request *split; /* between a split collective's begin and end */
    int split_kind;
};

/* Collective. */
int file_open(struct comm *comm, const char *name, int mode, const struct info *info,
              struct file **opened);
/* The handle is gone afterwards, even if there was an error. */
int file_close(struct file *file);
int file_set_size(struct file *file, int64_t size);
int file_preallocate(struct file *file, int64_t size);
int file_sync(struct file *file);
int file_set_atomicity(struct file *file, bool is_atomic);
void file_set_hints(struct file *file, const struct info *info);
/* `refusal` is an error that this rank has already found in the arguments. */
int file_set_view(struct file *file, int refusal, int64_t displacement, struct datatype *etype,
                  struct datatype *filetype, const char *representation, const struct info *info);
int file_seek_shared(struct file *file, int64_t offset, int whence);

/* Local. */
int file_delete(const char *name);
int file_get_size(const struct file *file, int64_t *size);
int file_seek(struct file *file, int64_t offset, int whence);
int file_check_random_access(const struct file *file);

/* Among the ranks that opened the file. A holder waits only for the kernel, never for another rank,
 * so taking the lock is a local operation in the standard's sense. */
void file_lock(struct file *file, bool exclusive);
void file_unlock(struct file *file, bool exclusive);

/* Tells the file system of a range that is about to be written, if that makes writing it faster. */
void file_expect_write(const struct file *file, int64_t first, int64_t end);

/* Requests keep the record, for their error messages, beyond the close. */
void file_release(struct file *file);

/* Waits for this rank's nonblocking accesses, and for its collective ones. */
void file_finish_accesses(struct file *file);
void file_finish_collectives(struct file *file);

#endif

#include "io/uring.h"

#include "base/settings.h"
#include "base/valgrind.h"

#include <dlfcn.h>
#include <liburing.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* struct io_uring differs between the two, so the header decides. RHEL 8 has the older. */
#ifdef IORING_FEAT_EXT_ARG
#define URING_LIBRARY "liburing.so.2"
#else
#define URING_LIBRARY "liburing.so.1"
#endif

enum {
    LONGEST_RUN = 0x7ffff000, /* Linux moves no more in one call */
    /* The kernel copies cached data during the submission, unless told to use a worker. */
    WORKER_FROM_BYTES = MIB,
};

/* Loaded on first use, so that a program without files does not pay for it at every start. */
static struct {
    __typeof__(io_uring_queue_init_params) *init;
    __typeof__(io_uring_get_sqe) *get_sqe;
    __typeof__(io_uring_submit_and_wait) *submit_and_wait;
} liburing;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards all below */
static enum { URING_UNTRIED, WORKING, BROKEN, UNAVAILABLE } state;
static struct io_uring ring;
static int in_kernel;

static bool load_liburing(void)
{
    void *library = dlopen(URING_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return false;
    liburing.init = dlsym(library, "io_uring_queue_init_params");
    liburing.get_sqe = dlsym(library, "io_uring_get_sqe");
    liburing.submit_and_wait = dlsym(library, "io_uring_submit_and_wait");
    return liburing.init && liburing.get_sqe && liburing.submit_and_wait;
}

static void reap(void)
{
    struct io_uring_cqe *completion;
    unsigned head, count = 0;
    io_uring_for_each_cqe(&ring, head, completion)
    {
        struct file_run *run = io_uring_cqe_get_data(completion);
        run->moved = max64(completion->res, 0);
        /* Pairs with the acquire in is_complete. The batch may be gone afterwards. */
        atomic_fetch_sub_explicit(&run->batch->in_kernel, 1, memory_order_release);
        count++;
    }
    io_uring_cq_advance(&ring, count);
    in_kernel -= (int)count;
}

void uring_nap(void)
{
    poll(&(struct pollfd){.fd = ring.ring_fd, .events = POLLIN}, 1, 1);
}

static bool open_ring(void)
{
    struct io_uring_params parameters = {.flags = IORING_SETUP_CQSIZE,
                                         .cq_entries = URING_MOST_RUNS};
    return !under_valgrind() && load_liburing() &&
           liburing.init(FILE_BATCH_RUNS, &ring, &parameters) == 0;
}

static bool has_room_for(const struct file_batch *batch)
{
    if (!settings.io_uring)
        return false;
    if (state == URING_UNTRIED)
        state = open_ring() ? WORKING : UNAVAILABLE;
    return state == WORKING && in_kernel + batch->count <= URING_MOST_RUNS;
}

static void prepare(struct file_run *run, bool is_background)
{
    const struct file_batch *batch = run->batch;
    struct io_uring_sqe *entry = liburing.get_sqe(&ring);
    io_uring_prep_rw(batch->is_write ? IORING_OP_WRITE : IORING_OP_READ, entry, batch->fd,
                     run->memory, (unsigned)min64(run->bytes, LONGEST_RUN), (uint64_t)run->offset);
    io_uring_sqe_set_data(entry, run);
    if (is_background && run->bytes >= WORKER_FROM_BYTES)
        io_uring_sqe_set_flags(entry, IOSQE_ASYNC);
}

static void uring_submit_entry(struct file_batch *batch, bool is_background)
{
    for (int i = 0; i < batch->count; i++)
        prepare(&batch->runs[i], is_background);
    int taken = (int)max64(liburing.submit_and_wait(&ring, is_background ? 0 : batch->count), 0);
    in_kernel += taken;
    atomic_fetch_add_explicit(&batch->in_kernel, taken, memory_order_relaxed);
    /* Entries that the kernel refused stay queued, and a later submission would run them. */
    if (taken < batch->count)
        state = BROKEN;
    reap();
}

void uring_start(struct file_batch *batch)
{
    pthread_mutex_lock(&lock);
    if (has_room_for(batch))
        uring_submit_entry(batch, true);
    pthread_mutex_unlock(&lock);
}

static bool is_complete(const struct file_batch *batch)
{
    return !atomic_load_explicit(&batch->in_kernel, memory_order_acquire);
}

bool uring_has_completed(struct file_batch *batch)
{
    if (!is_complete(batch) && !pthread_mutex_trylock(&lock)) {
        if (in_kernel)
            reap();
        pthread_mutex_unlock(&lock);
    }
    return is_complete(batch);
}

void uring_run(struct file_batch *batch)
{
    if (pthread_mutex_trylock(&lock))
        return;
    if (has_room_for(batch))
        uring_submit_entry(batch, false);
    pthread_mutex_unlock(&lock);
    while (!uring_has_completed(batch))
        uring_nap();
}

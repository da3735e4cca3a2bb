#include "io/uring.h"

#include "base/cleanup.h"
#include "base/settings.h"
#include "base/valgrind.h"

#include <dlfcn.h>
#include <liburing.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_IN_KERNEL = 16384,   /* the size of the completion queue, which so never overflows */
    LONGEST_RUN = 0x7ffff000, /* Linux moves no more in one call */
    /* The kernel copies cached data during the submission, unless told to use a worker. */
    WORKER_FROM_BYTES = 64 * KIB,
};

/* Loaded on first use, so that a program without files does not pay for it at every start. */
static struct {
    __typeof__(io_uring_queue_init_params) *init;
    __typeof__(io_uring_queue_exit) *exit;
    __typeof__(io_uring_get_sqe) *get_sqe;
    __typeof__(io_uring_submit_and_wait) *submit_and_wait;
} liburing;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards all below */
static enum { UNTRIED, WORKING, BROKEN, UNAVAILABLE } state;
static struct io_uring ring;
static int in_kernel;

static bool load_liburing(void)
{
    void *library = dlopen("liburing.so.2", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return false;
    liburing.init = dlsym(library, "io_uring_queue_init_params");
    liburing.exit = dlsym(library, "io_uring_queue_exit");
    liburing.get_sqe = dlsym(library, "io_uring_get_sqe");
    liburing.submit_and_wait = dlsym(library, "io_uring_submit_and_wait");
    return liburing.init && liburing.exit && liburing.get_sqe && liburing.submit_and_wait;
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

/* Sleeps until there is a completion, but briefly, because another thread may reap it first. */
static void nap_on_ring(void)
{
    poll(&(struct pollfd){.fd = ring.ring_fd, .events = POLLIN}, 1, 1);
}

static void close_ring(void)
{
    pthread_mutex_lock(&lock);
    for (reap(); in_kernel; reap())
        nap_on_ring();
    liburing.exit(&ring);
    state = UNTRIED;
    pthread_mutex_unlock(&lock);
}

static bool open_ring(void)
{
    struct io_uring_params parameters = {.flags = IORING_SETUP_CQSIZE,
                                         .cq_entries = MOST_IN_KERNEL};
    if (under_valgrind() || !load_liburing() || liburing.init(FILE_BATCH_RUNS, &ring, &parameters))
        return false;
    cleanup_add(close_ring);
    return true;
}

static bool has_room_for(const struct file_batch *batch)
{
    if (!settings.io_uring)
        return false;
    if (state == UNTRIED)
        state = open_ring() ? WORKING : UNAVAILABLE;
    return state == WORKING && in_kernel + batch->count <= MOST_IN_KERNEL;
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

static void submit(struct file_batch *batch, bool is_background)
{
    for (int first = 0; first < batch->count && state == WORKING; first += FILE_BATCH_RUNS) {
        int count = (int)min64(batch->count - first, FILE_BATCH_RUNS);
        for (int i = 0; i < count; i++)
            prepare(&batch->runs[first + i], is_background);
        int taken = (int)max64(liburing.submit_and_wait(&ring, is_background ? 0 : count), 0);
        in_kernel += taken;
        atomic_fetch_add_explicit(&batch->in_kernel, taken, memory_order_relaxed);
        /* Entries that the kernel refused stay queued, and a later submission would run them. */
        if (taken < count)
            state = BROKEN;
    }
    reap();
}

void uring_start(struct file_batch *batch)
{
    pthread_mutex_lock(&lock);
    if (has_room_for(batch))
        submit(batch, true);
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
        submit(batch, false);
    pthread_mutex_unlock(&lock);
    while (!uring_has_completed(batch))
        nap_on_ring();
}

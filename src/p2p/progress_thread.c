#include "base/cleanup.h"
#include "base/thread.h"
#include "p2p/progress.h"

static pthread_t thread;
static atomic_bool stopping;

static void *make_progress(void *unused)
{
    struct wait wait = wait_for(WAIT_BACKGROUND, NULL, MPI_ANY_SOURCE, MPI_ANY_TAG);
    while (!atomic_load_explicit(&stopping, memory_order_relaxed)) {
        /* Spinning would take the core from the program that this thread is meant to help. */
        if (!wait.waiter.armed_word && (wait.waiter.yields || wait.waiter.began))
            waiter_arm(&wait.waiter);
        progress_wait(&wait);
    }
    return unused;
}

static void stop_thread(void)
{
    atomic_store_explicit(&stopping, true, memory_order_relaxed);
    atomic_thread_fence(memory_order_seq_cst); /* pairs with the fence in waiter_arm */
    peer_wake(own_peer);
    pthread_join(thread, NULL);
}

int progress_thread_start(void)
{
    progress_expect_threads();
    atomic_store_explicit(&stopping, false, memory_order_relaxed);
    TRY(thread_start(&thread, "hearth-progress", make_progress, NULL));
    cleanup_add(stop_thread);
    return MPI_SUCCESS;
}

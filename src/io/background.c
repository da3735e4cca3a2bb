#include "io/background.h"

#include "base/cleanup.h"
#include "base/error.h"
#include "io/uring.h"

/* Only these have staging buffers. The rest wait their turn. */
enum { MOST_ACTIVE = URING_MOST_RUNS / FILE_BATCH_RUNS };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next three */
static struct list waiting = LIST_EMPTY_AT(waiting);
static bool is_wanted;
static pthread_t thread;
static pthread_cond_t has_news = PTHREAD_COND_INITIALIZER;

/* Adds waiting transfers to the `count` active ones. Returns their new number: 0 means stop. */
static int admit(struct file_transfer **active, int count)
{
    pthread_mutex_lock(&lock);
    while (count == 0 && list_is_empty(&waiting) && is_wanted)
        pthread_cond_wait(&has_news, &lock);
    for (; count < MOST_ACTIVE && !list_is_empty(&waiting); list_remove(waiting.next))
        active[count++] = CONTAINER_OF(waiting.next, struct file_transfer, link);
    pthread_mutex_unlock(&lock);
    return count;
}

/* Returns how many are left. */
static int advance_active(struct file_transfer **active, int count)
{
    int left = 0;
    bool has_advanced = false;
    for (int i = 0; i < count; i++) {
        enum task_result result = file_transfer_step(active[i]);
        has_advanced |= result != TASK_IDLE;
        if (result != TASK_FINISHED) {
            active[left++] = active[i];
            continue;
        }
        /* Pairs with the acquire in background_advance. The transfer may be gone afterwards. */
        atomic_store_explicit(&active[i]->is_finished, true, memory_order_release);
        peer_wake(own_peer);
    }
    if (!has_advanced)
        uring_nap();
    return left;
}

static void *run_transfers(void *unused)
{
    struct file_transfer *active[MOST_ACTIVE];
    for (int count = 0; (count = admit(active, count));)
        count = advance_active(active, count);
    return unused;
}

/* It first finishes what the program has started and never waited for. */
static void stop_thread(void)
{
    pthread_mutex_lock(&lock);
    is_wanted = false;
    pthread_cond_signal(&has_news);
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
}

static bool hand_over(struct file_transfer *transfer)
{
    pthread_mutex_lock(&lock);
    if (!is_wanted && thread_start(&thread, "hearth-file", run_transfers, NULL) == MPI_SUCCESS) {
        is_wanted = true;
        cleanup_add(stop_thread);
    }
    bool is_taken = transfer->is_handed_over = is_wanted;
    if (is_taken)
        list_append(&waiting, &transfer->link);
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&has_news);
    return is_taken;
}

enum task_result background_advance(struct file_transfer *transfer)
{
    if (!transfer->is_handed_over)
        return hand_over(transfer) ? TASK_ADVANCED : file_transfer_step(transfer);
    return atomic_load_explicit(&transfer->is_finished, memory_order_acquire) ? TASK_FINISHED
                                                                              : TASK_IDLE;
}

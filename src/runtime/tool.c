#include "runtime/tool.h"

#include "base/error.h"
#include "base/settings.h"
#include "runtime/tool_counters.h"
#include "runtime/tool_events.h"
#include "shm/job.h"

#include <pthread.h>
#include <string.h>

const struct tool_item tool_categories[CATEGORIES] = {
    [CATEGORY_ROOT] = {"hearth", "Everything that Hearth offers to tools.", CATEGORIES, 0},
    [CATEGORY_SETTINGS] = {"settings", "The HEARTH_ settings.", CATEGORY_ROOT, 0},
    [CATEGORY_MATCHING] = {"matching", "Messages and receives finding each other.", CATEGORY_ROOT,
                           0},
    [CATEGORY_TRANSFERS] = {"transfers", "The ways that bytes move.", CATEGORY_ROOT, 0},
    [CATEGORY_WAITING] = {"waiting", "What a rank does while it waits.", CATEGORY_ROOT, 0},
};

const struct tool_item tool_counters[STATISTICS] = {
    [STATISTIC_POSTED_DEPTH] = {"posted_queue_depth", "Receives that wait for a message.",
                                CATEGORY_MATCHING, MPI_T_PVAR_CLASS_LEVEL},
    [STATISTIC_UNEXPECTED_DEPTH] = {"unexpected_queue_depth", "Messages that wait for a receive.",
                                    CATEGORY_MATCHING, MPI_T_PVAR_CLASS_LEVEL},
    [STATISTIC_EAGER_BYTES] = {"eager_bytes", "Bytes moved without waiting for a receive.",
                               CATEGORY_TRANSFERS, MPI_T_PVAR_CLASS_AGGREGATE},
    [STATISTIC_DIRECT_BYTES] = {"direct_bytes", "Bytes copied between buffers in shared memory.",
                                CATEGORY_TRANSFERS, MPI_T_PVAR_CLASS_AGGREGATE},
    [STATISTIC_CMA_BYTES] = {"syscall_bytes", "Bytes copied by CMA.", CATEGORY_TRANSFERS,
                             MPI_T_PVAR_CLASS_AGGREGATE},
    [STATISTIC_PIPELINE_BYTES] = {"pipeline_bytes", "Bytes copied through the pipeline.",
                                  CATEGORY_TRANSFERS, MPI_T_PVAR_CLASS_AGGREGATE},
    [STATISTIC_SLEEPS] = {"sleeps", "Times that a waiting thread went to sleep.", CATEGORY_WAITING,
                          MPI_T_PVAR_CLASS_COUNTER},
    [STATISTIC_RETURNED_BYTES] = {"returned_bytes",
                                  "Bytes sent in a buffer that a message came in.",
                                  CATEGORY_TRANSFERS, MPI_T_PVAR_CLASS_AGGREGATE},
    [STATISTIC_NONTEMPORAL_BYTES] = {"nontemporal_bytes", "Bytes sent with non-temporal stores.",
                                     CATEGORY_TRANSFERS, MPI_T_PVAR_CLASS_AGGREGATE},
    [STATISTIC_DOORBELLS] = {"doorbells", "Times that this rank was told of news in a ring.",
                             CATEGORY_WAITING, MPI_T_PVAR_CLASS_COUNTER},
    [STATISTIC_POLLED_RINGS] = {"polled_rings", "Rings that each poll looks at.", CATEGORY_WAITING,
                                MPI_T_PVAR_CLASS_LEVEL},
};

const struct tool_item tool_events[EVENT_KINDS] = {
    [EVENT_UNEXPECTED_MESSAGE] = {"unexpected_message", "A message arrived before its receive.",
                                  CATEGORY_MATCHING, 0},
    [EVENT_RENDEZVOUS_MATCHED] = {"rendezvous_matched",
                                  "A receive matched a message whose sender waits for that.",
                                  CATEGORY_MATCHING, 0},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int openings; /* written under the lock */
static bool came_early;

bool tool_came_early(void)
{
    return came_early;
}

bool tool_can_change_settings(void)
{
    return !own_job;
}

static int open_first(void)
{
    came_early = tool_can_change_settings();
    if (came_early && settings_load(false) != MPI_SUCCESS) {
        warn("%s", error_detail(MPI_ERR_ARG));
        return MPI_T_ERR_CANNOT_INIT;
    }
    return MPI_SUCCESS;
}

int tool_open(void)
{
    pthread_mutex_lock(&lock);
    int error = tool_check_open() ? open_first() : MPI_SUCCESS;
    if (!error)
        atomic_fetch_add_explicit(&openings, 1, memory_order_release);
    pthread_mutex_unlock(&lock);
    return error;
}

int tool_close(void)
{
    pthread_mutex_lock(&lock);
    int error = tool_check_open();
    if (!error && atomic_fetch_sub_explicit(&openings, 1, memory_order_relaxed) == 1) {
        counter_sessions_free_all();
        subscriptions_free_all();
    }
    pthread_mutex_unlock(&lock);
    return error;
}

int tool_check_open(void)
{
    /* Pairs with the release in tool_open. */
    return atomic_load_explicit(&openings, memory_order_acquire) ? MPI_SUCCESS
                                                                 : MPI_T_ERR_NOT_INITIALIZED;
}

int tool_check_index(int index, int count)
{
    TRY(tool_check_open());
    return index >= 0 && index < count ? MPI_SUCCESS : MPI_T_ERR_INVALID_INDEX;
}

int tool_find(const struct tool_item *items, int count, const char *name, int *index)
{
    TRY(tool_check_open());
    if (!name || !index)
        return MPI_T_ERR_INVALID;
    for (int i = 0; i < count; i++)
        if (strcmp(items[i].name, name) == 0) {
            *index = i;
            return MPI_SUCCESS;
        }
    return MPI_T_ERR_INVALID_NAME;
}

#include "observe/status.h"

#include <string.h>

int status_find_process(const struct rank_record *rank, const struct wait_status *status)
{
    return process_find(status->pid_namespace,
                        atomic_load_explicit(&rank->pid, memory_order_relaxed));
}

/* These threads of the library and of io_uring act only when a rank gives them work. */
static bool is_idle_servant(const struct thread_view *thread)
{
    static const char *const servants[] = {"hearth-window", "hearth-name", "hearth-file"};
    for (size_t i = 0; i < LENGTH_OF(servants); i++)
        if (strcmp(thread->name, servants[i]) == 0)
            return thread->state == 'S';
    /* The trim thread works unasked, but only frees memory. */
    return strcmp(thread->name, "hearth-trim") == 0 ||
           strncmp(thread->name, "iou-wrk-", strlen("iou-wrk-")) == 0;
}

/* Where threads are meant to communicate, even a handler of SIGTERM may wake one to do so. */
bool status_is_bystander(const struct thread_view *thread, bool expects_threads)
{
    return is_idle_servant(thread) || (thread->is_parked && !expects_threads);
}

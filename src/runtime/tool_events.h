/* Delivering events to tools. A *subscription* is what the standard calls an event registration.
 *
 * Callbacks run in the thread that raised the event, and may call back into this module. Unless
 * they are told to be thread-safe, they run one at a time. An event is dropped if none of a
 * subscription's callbacks is safe enough to run there.
 * Subscriptions are looked up before use, so any pointer may be passed. */
#ifndef HEARTH_RUNTIME_TOOL_EVENTS_H
#define HEARTH_RUNTIME_TOOL_EVENTS_H

#include "runtime/tool.h"

#include <mpi.h>

/* What an MPI_T_event_instance points to, while its callback runs. */
struct occurrence {
    struct event event;
    int64_t nanoseconds;
};

MPI_T_event_registration subscription_create(enum event_kind kind);
int subscription_check(MPI_T_event_registration handle);
int subscription_check_safety(MPI_T_cb_safety safety);

/* A null function removes the one that was set. */
int subscription_set_callback(MPI_T_event_registration handle, MPI_T_cb_safety safety,
                              MPI_T_event_cb_function *function, void *user_data);
int subscription_set_dropped_handler(MPI_T_event_registration handle,
                                     MPI_T_event_dropped_cb_function *function);

/* `on_freed`, which may be null, runs when the last callback has returned. */
int subscription_free(MPI_T_event_registration handle, MPI_T_event_free_cb_function *on_freed,
                      void *user_data);
/* Calls none of the tool's functions. */
void subscriptions_free_all(void);

#endif

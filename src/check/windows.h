/* Checking one-sided operations and their synchronisation.
 *
 * An operation holds its origin's buffers (buffers.h) until it is complete there. Under --check it
 * also leaves touches (touches.h) at its target, until it is complete there:
 *
 *     after a fence, or a start     until the target's next fence, or its wait
 *     under a lock, if it fetches   until any flush or unlock
 *     under a lock, otherwise       until a flush that is not local, or an unlock
 *
 * No synchronisation can lie between two operations whose touches meet, so a conflict is certain.
 * Under locks each origin's touches are kept apart, since timing would decide whether they met.
 * A window that spans jobs has no touches, as the other job may not be checking. */
#ifndef HEARTH_CHECK_WINDOWS_H
#define HEARTH_CHECK_WINDOWS_H

#include "check/buffers.h"
#include "rma/access.h"

/* Collective, for each new window. `site` is NULL without --check, here and below. */
void windows_adopt(struct win *win, const struct site *site);

/* Memory that is given to a window. */
void windows_check_memory(const void *base, int64_t bytes, const struct site *site);

/* Where the buffers of operations on this target are held. */
struct list *windows_scope(struct win *win, int rank);

/* An operation that has succeeded, on a target that is not MPI_PROC_NULL. */
struct window_operation {
    const struct site *site;
    struct win *win;
    struct location target;
    int64_t bytes; /* of the target's stream, that it reaches */
    bool writes, fetches, is_atomic, has_request;
};

/* These two are only for --check. `type` is the origin's or the result's. */
void windows_check_types(const struct window_operation *operation, const struct datatype *type,
                         int64_t bytes);
void windows_check_conflicts(const struct window_operation *operation);

/* These come before their calls. The first two are collective. */
void windows_before_fence(struct win *win, int assertions, const struct site *site);
void windows_before_free(struct win *win, const struct site *site);
void windows_before_post(struct win *win, int assertions, const struct site *site);
void windows_before_flush(struct win *win, int rank, bool is_local);

void windows_after_exposure(struct win *win);

/* At the end of MPI, which `call` brings. */
void windows_check_none_is_left(const char *call);

#endif

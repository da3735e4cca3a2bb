/* Active-target synchronisation. Those that return int return an error class. */
#ifndef HEARTH_RMA_ACTIVE_H
#define HEARTH_RMA_ACTIVE_H

#include "rma/win.h"

int active_fence(struct win *win, bool opens_epoch);

int active_post(struct win *win, const struct group *origins);
/* Does not wait: the first operation on each target does, or else active_complete. */
int active_start(struct win *win, const struct group *targets);
void active_await_post(struct win *win, int rank);
int active_complete(struct win *win);
int active_wait(struct win *win);
int active_test(struct win *win, bool *has_ended);

#endif

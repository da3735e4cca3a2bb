/* Checking that a program keeps to the thread level that it asked for. */
#ifndef HEARTH_CHECK_THREADS_H
#define HEARTH_CHECK_THREADS_H

#include <stdbool.h>

/* Around each call. Leaving early or twice does no harm. */
void threads_enter(const char *call, int level, bool is_main_thread);
void threads_leave(void);

#endif

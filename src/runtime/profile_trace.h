/* Recording the events of observe/trace.h. */
#ifndef HEARTH_RUNTIME_PROFILE_TRACE_H
#define HEARTH_RUNTIME_PROFILE_TRACE_H

#include "observe/trace.h"
#include "runtime/profile.h"

static inline bool trace_is_on(void)
{
    return own_job->header->trace_events;
}

/* Of a counted visit that has stopped. */
void trace_call(const struct visit *visit);

/* A message that is not shown is only counted, so that later ones still find their partners. */
void trace_message(struct trace_event event);

/* Records those counts. It needs the lock of profile_store.h. */
void trace_flush_unshown(void);

#endif

/* From the events in a job's memory (observe/trace.h) to a timeline in Chrome's Trace Event Format,
 * which Perfetto opens. A rank is a process there, a call a slice, and a message a flow. */
#ifndef HEARTH_TOOL_PROFILE_TRACE_H
#define HEARTH_TOOL_PROFILE_TRACE_H

#include "observe/trace.h"

/* Of a job that has ended. Says on stderr if events were dropped. Returns an error class. */
int trace_write(struct job *job, const char *path);

/* One end of a message. Its times are on the machine's clock. */
struct message_end {
    uint64_t context;
    int64_t began, shown_at;
    uint32_t count, position; /* the latter among the ends that are paired together */
    int32_t tag;
    int16_t from, to;
    uint16_t kind, track;
};

typedef void arrow_writer(const struct message_end *send, const struct message_end *receive,
                          void *argument);

/* Calls `write` for each message of which both ends are shown. It sorts the ends. */
void trace_pair_messages(struct message_end *ends, size_t count, arrow_writer *write,
                         void *argument);

#endif

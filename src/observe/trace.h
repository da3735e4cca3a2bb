/* What a rank records for `mpiexec --trace`, beside its profile. Each thread fills *chunks* of
 * events, until the rank has used up the job header's `trace_events`.
 *
 * Messages carry no mark. The k-th send on a *channel* (sender, receiver, context and tag) is what
 * the k-th receive that was posted for it gets, so the launcher can pair them afterwards. */
#ifndef HEARTH_OBSERVE_TRACE_H
#define HEARTH_OBSERVE_TRACE_H

#include "observe/profile.h"

enum { TRACE_CHUNK_EVENTS = 512 };

enum trace_kind { TRACE_CALL, TRACE_SEND, TRACE_RECEIVE };

struct trace_event {
    uint32_t kind;
    uint32_t count; /* of polls in a row, or of messages while the profile was paused; else 1 */
    int64_t began;  /* of a receive: when it was posted */
    int64_t bytes;
    union {
        struct {
            int64_t ended, waited;
            shared_address row;
        } call;
        struct trace_message {
            int64_t shown_at; /* a moment inside its call, or 0 if that was not recorded */
            uint64_t context;
            int32_t peer, tag;
        } message;
    };
};

struct trace_chunk {
    struct profile_record record;
    int32_t track; /* counts the rank's threads from 0 */
    int32_t capacity;
    _Atomic int32_t count; /* publishes the events */
    struct trace_event events[];
};

#endif

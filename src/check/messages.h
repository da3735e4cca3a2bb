/* Checking point-to-point messages.
 *
 * Every send is a rendezvous, so none is buffered, and each has a cursor in shared memory. The
 * sender hangs a *label* on the cursor, and the receiver reads it at the match. Messages thus match
 * exactly as they would unchecked, whatever the wildcards, probes and cancellations.
 *
 * A receive remembers its datatype only if that has gaps. So it is given a *stand-in*: a duplicate
 * that claims to have some, and that also carries the site of the call and the time of the posting.
 *
 * Partitioned requests match by one message of the library's own, which bears the label. */
#ifndef HEARTH_CHECK_MESSAGES_H
#define HEARTH_CHECK_MESSAGES_H

#include "check/digest.h"
#include "observe/finding.h"
#include "p2p/operation.h"

struct label {
    struct site site; /* has no `call` if the message is the library's own */
    struct digest data;
    _Atomic int holder; /* on a cursor: see messages_buffer_send */
    bool is_ready_send, is_partitioned;
    int64_t sent_at; /* a ready send's time */
};

void messages_start_checking(void);

/* For AddressSanitizer without --check: asks it about a receive's buffer before a message is
 * written there. Afterwards an overflow may have destroyed the request's handle, or the sanitizer's
 * records. An eager message is seen only if the receive has gaps, or a stand-in. */
void messages_start_checking_room(void);

/* For the next message that this thread sends for the program. The label must stay until the next
 * call, which may pass NULL. */
void messages_use_label(const struct label *label);

/* A committed type with one reference, or NULL if none can be made. */
struct datatype *messages_make_stand_in(struct datatype *type, const struct site *kept_site);
/* Before each receive with it. */
void messages_note_posting(struct datatype *stand_in);

/* Whether the send behind an RTS is one that could have been buffered. */
bool messages_is_standard_send(const struct operation *send);

/* The label of an active send, if the message would have been buffered unchecked; otherwise NULL.
 * The request may be NULL. */
struct request;
const struct label *messages_label_if_bufferable(const struct request *request);
/* Buffers such a message after all, unless it has just been matched: a freed request takes over,
 * with a copy. The two ends settle who is first by the label's `holder`. */
void messages_buffer_send(struct request *request);

/* Once every rank has reached MPI_Finalize. It discards what is left, so that senders can end. */
void messages_check_none_is_left(void);

#endif

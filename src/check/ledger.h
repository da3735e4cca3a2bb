/* The *ledger* follows the requests that the program holds.
 *
 * Such a request is given a copy of its class, whose functions call the original's. So the ledger
 * hears of each start, completion and release, in whichever call, at no cost to other requests. */
#ifndef HEARTH_CHECK_LEDGER_H
#define HEARTH_CHECK_LEDGER_H

#include "check/buffers.h"
#include "check/messages.h"
#include "p2p/request.h"

/* What a call leaves with its request. Any of it may be missing. */
struct request_notes {
    const struct site *site;
    struct buffers *buffers;
    struct label *label;       /* for the message that each start sends; from malloc */
    struct datatype *stand_in; /* that each start receives with; one reference */
    int partitions;            /* of a partitioned send */
};

void request_notes_free(const struct request_notes *notes);

/* Takes over the notes of a new request. Unless that is persistent, the caller holds the buffers.
 */
void ledger_enter(struct request *request, const struct request_notes *notes);

/* The program may now learn by other means that MPI is done with the buffers: before the request
 * is freed, and once a partition has arrived. */
void ledger_abandon_buffers(const struct request *request);

/* Before a partition is marked as ready. False if that is not valid, or there is no data. */
bool ledger_hold_partition(const struct request *request, int partition);

/* At the start of each call, under --check. */
void ledger_note_call(const char *call);

/* At the end of MPI, which `call` brings. */
void ledger_check_none_is_left(const char *call);

#endif

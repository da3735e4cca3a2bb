/* The *ledger* knows which requests the program holds, and which call made each. */
#ifndef HEARTH_CHECK_LEDGER_H
#define HEARTH_CHECK_LEDGER_H

#include "check/messages.h"
#include "p2p/request.h"

/* A new request. With `sends`, each start of it sends a message with this label. */
void ledger_enter(const struct request *request, const struct label *label, bool sends);

/* A call that may end a request takes it from the program first, and gives it back if it did not.
 * Afterwards would be too late: another thread may already have a new request at that index. */
void ledger_set_held(uintptr_t index, bool is_held);

/* False unless starting the request at this index sends a message. */
bool ledger_find_label(uintptr_t index, struct label *label);

/* At the end of MPI, which `call` brings. */
void ledger_check_none_is_left(const char *call);

#endif

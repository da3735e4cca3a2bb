#include "check/check.h"

#include "base/settings.h"
#include "check/collectives.h"
#include "check/finding.h"
#include "check/held_locks.h"
#include "check/ledger.h"
#include "p2p/wait_words.h"

#include <string.h>

static bool always_synchronises(const char *call)
{
    static const char *const prefixes[] = {"MPI_All",  "MPI_Barrier",  "MPI_Comm_split",
                                           "MPI_File", "MPI_Finalize", "MPI_Win"};
    for (size_t i = 0; i < LENGTH_OF(prefixes); i++)
        if (strncmp(call, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

/* A program that hangs only when it is checked needs to be told why. */
static const char *remark_on_wait(const struct wait *wait, const char *call)
{
    if (wait->kind == WAIT_SEND && wait->request &&
        messages_is_standard_send(&wait->request->operation))
        return "Under --check no standard send is buffered, which MPI allows. If the job ends "
               "without "
               "--check, "
               "it relies on buffering, or never receives the message. Post the receive first with "
               "MPI_Irecv, or use MPI_Sendrecv or MPI_Bsend.";
    bool is_collective =
        wait->kind == WAIT_COLLECTIVE || (wait->kind == WAIT_REQUESTS && wait->comm);
    if (is_collective && !always_synchronises(call))
        return "Under --check each collective waits for all its members, which MPI allows. If the "
               "job "
               "ends "
               "without --check, it relies on leaving one early, or a member never calls it. Keep "
               "collectives and messages in an order that would also work with barriers.";
    return "";
}

void check_start(void)
{
    wait_commentators.list_held_locks = held_locks_list;
    if (!settings.check)
        return;
    wait_commentators.remark = remark_on_wait;
    messages_start_checking();
}

void check_end_of_world(bool is_last)
{
    struct site site;
    site_capture(&site, "MPI_Finalize");
    if (is_last)
        ledger_check_none_is_left(site.call);
    collectives_check_plain(&comm_world, &site, NO_ROOT, true);
    if (is_last)
        messages_check_none_is_left();
}

void check_end_of_last_session(void)
{
    ledger_check_none_is_left("MPI_Session_finalize");
}

#include "check/remarks.h"

#include "base/clock.h"
#include "base/error.h"
#include "check/flags.h"
#include "check/messages.h"
#include "observe/hooks.h"
#include "p2p/wait_words.h"

#include <string.h>

enum { LONG_WAIT_SECONDS = 5 };

static const char on_standard_send[] =
    "Under --check no standard send is buffered, which MPI allows. If the job ends without "
    "--check, it relies on buffering, or never receives the message. Post the receive first with "
    "MPI_Irecv, or use MPI_Sendrecv or MPI_Bsend.";
static const char on_earlier_sends[] =
    "Under --check a buffered or freed send lasts until it is received, which MPI allows. If the "
    "job ends without --check, it relies on that being sooner, or never receives the message. "
    "Receive before this call.";
static const char on_collective[] =
    "Under --check each collective waits for all its members, which MPI allows. If the job ends "
    "without --check, it relies on leaving one early, or a member never calls it. Keep collectives "
    "and messages in an order that would also work with barriers.";

bool remarks_always_synchronises(const char *call)
{
    static const char *const prefixes[] = {"MPI_All",  "MPI_Barrier",  "MPI_Comm_split",
                                           "MPI_File", "MPI_Finalize", "MPI_Win"};
    for (size_t i = 0; i < LENGTH_OF(prefixes); i++)
        if (strncmp(call, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static const char *remark_on_send(const struct request *request)
{
    if (!request || !request->class->is_operation)
        return on_earlier_sends;
    return messages_is_standard_send(&request->operation) ? on_standard_send : "";
}

static const char *remark_on_wait(const struct wait *wait, const char *call)
{
    if (wait->kind == WAIT_SEND)
        return remark_on_send(wait->request);
    bool is_collective =
        wait->kind == WAIT_COLLECTIVE || (wait->kind == WAIT_REQUESTS && wait->comm);
    return is_collective && !remarks_always_synchronises(call) ? on_collective : "";
}

static void note_if_long(const struct wait *wait, bool has_just_begun)
{
    static _Thread_local int64_t long_from __attribute__((tls_model("initial-exec")));
    if (has_just_begun)
        long_from = clock_now() + LONG_WAIT_SECONDS * (int64_t)SECOND;
    if (!long_from || clock_now() < long_from)
        return;
    long_from = 0;
    struct wait_description description;
    wait_describe(wait, true, &description);
    if (*description.remark && !(check_raise_flag(LONG_WAIT_WAS_NOTED) & LONG_WAIT_WAS_NOTED))
        warn("note: after %d s, %s. With threads or other jobs about, a deadlock may go "
             "unreported; `hearth status` shows all ranks. %s",
             LONG_WAIT_SECONDS, wait_sentence(&description).text, description.remark);
}

void remarks_start(void)
{
    hooks.remark_on_wait = remark_on_wait;
    hooks.nap_beyond_proof = note_if_long;
}

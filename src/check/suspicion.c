#include "check/suspicion.h"

#include "base/settings.h"
#include "check/finding.h"
#include "check/messages.h"
#include "check/remarks.h"
#include "object/comm_title.h"
#include "observe/hooks.h"
#include "p2p/progress.h"

enum { NAPS_OF_LONG_WAIT = 6 }; /* a quarter of a second */

static _Thread_local struct {
    const struct site *site; /* NULL unless the thread is in suspicion_await_members */
    bool is_excused;
} held __attribute__((tls_model("initial-exec")));

static bool suspect_send(const struct wait *wait, struct finding *finding)
{
    const struct label *label = messages_label_if_bufferable(wait->request);
    if (!label)
        return false;
    finding_add_actor(finding, own_peer, -1, &label->site, " sends %s to rank %d with tag %d on %s",
                      digest_describe(&label->data).text, wait->rank, wait->tag,
                      comm_title(wait->comm).text);
    finding_describe(finding,
                     "MPI need not buffer a standard send. Receive every message, and post the "
                     "receive first with MPI_Irecv, or use MPI_Sendrecv or MPI_Bsend.",
                     "the job deadlocks unless a message is buffered");
    return true;
}

static bool suspect_collective(const struct wait *wait, struct finding *finding)
{
    if (remarks_always_synchronises(held.site->call))
        return false;
    finding_add_actor(finding, own_peer, -1, held.site, " on %s", comm_title(wait->comm).text);
    finding_describe(
        finding,
        "A collective may wait for all its members. Keep collectives and messages in "
        "an order that would also work with barriers.",
        "the job deadlocks unless a rank leaves a collective before all have called it");
    return true;
}

static bool suspect(const struct wait *wait, struct finding *finding, enum rule *rule)
{
    *finding = (struct finding){.is_suspicion = true};
    *rule = held.site ? RULE_COLLECTIVE_LEFT_EARLY : RULE_SEND_BUFFERING;
    if (held.site)
        return suspect_collective(wait, finding);
    return wait->kind == WAIT_SEND && suspect_send(wait, finding);
}

static uint64_t post_suspicion(const struct wait *wait)
{
    struct finding finding;
    enum rule rule;
    return suspect(wait, &finding, &rule) ? finding_post_suspicion(&finding, rule) : 0;
}

static void go_on_if_excused(const struct wait *wait)
{
    struct finding finding;
    enum rule rule;
    if (settings.check_suppressions && wait->waiter.naps == NAPS_OF_LONG_WAIT)
        post_suspicion(wait);
    if (!finding_latest(own_job) || !suspect(wait, &finding, &rule) ||
        !finding_is_excused(&finding, rule))
        return;
    if (held.site)
        held.is_excused = true;
    else
        messages_buffer_send((struct request *)wait->request);
    peer_wake(own_peer); /* cuts the coming nap short */
}

void suspicion_start(void)
{
    if (!own_job->header->launcher_pid)
        return;
    hooks.post_suspicion = post_suspicion;
    if (settings.check == CHECKING_CONTINUES || settings.check_suppressions)
        hooks.before_nap = go_on_if_excused;
}

bool suspicion_await_members(struct request *gathering, const struct site *site)
{
    struct wait wait = wait_for_request(gathering);
    held.site = site;
    held.is_excused = false;
    while (!request_is_complete(gathering) && !held.is_excused)
        progress_wait(&wait);
    held.site = NULL;
    return request_is_complete(gathering);
}

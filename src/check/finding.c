#include "check/finding.h"

#include "base/error.h"
#include "object/abort.h"
#include "shm/heap.h"

#include <execinfo.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void site_capture(struct site *site, const char *call)
{
    void *frames[SITE_FRAMES];
    *site = (struct site){.pid = getpid(), .frame_count = backtrace(frames, SITE_FRAMES)};
    snprintf(site->call, sizeof site->call, "%s", call);
    for (int i = 0; i < site->frame_count; i++)
        site->frames[i] = (uintptr_t)frames[i];
}

static void name_actor(struct actor *actor, const struct peer *peer, int rank)
{
    int in_job = peer_rank_in_job(peer);
    if (peer->job != own_job)
        snprintf(actor->who, sizeof actor->who, "rank %d of another job", in_job);
    else if (rank >= 0 && rank != in_job)
        snprintf(actor->who, sizeof actor->who, "rank %d (rank %d in the communicator)", in_job,
                 rank);
    else
        snprintf(actor->who, sizeof actor->who, "rank %d", in_job);
}

void finding_add_actor(struct finding *finding, const struct peer *peer, int rank,
                       const struct site *site, const char *deed, ...)
{
    if (finding->actor_count == FINDING_ACTORS)
        return;
    struct actor *actor = &finding->actors[finding->actor_count++];
    name_actor(actor, peer, rank);
    actor->site = *site;
    va_list arguments;
    va_start(arguments, deed);
    vsnprintf(actor->deed, sizeof actor->deed, deed, arguments);
    va_end(arguments);
}

static _Noreturn void tell_without_launcher(const struct finding *finding)
{
    warn("check failed: %s", finding->fault);
    for (int i = 0; i < finding->actor_count; i++) {
        const struct actor *actor = &finding->actors[i];
        warn("  %s: %s%s", actor->who, actor->site.call, actor->deed);
    }
    warn("  %s", finding->remedy);
    warn("  For source lines, run it with mpiexec --check.");
    job_abort(1);
}

void finding_post(struct finding *finding, const char *remedy, const char *fault, ...)
{
    va_list arguments;
    va_start(arguments, fault);
    vsnprintf(finding->fault, sizeof finding->fault, fault, arguments);
    va_end(arguments);
    snprintf(finding->remedy, sizeof finding->remedy, "%s", remedy);
    if (!own_job->header->launcher_pid)
        tell_without_launcher(finding);

    shared_address address = heap_require(
                       heap_allocate_zeroed(own_job, HEAP_RECORDS, sizeof *finding, NODE_ANY)),
                   none = 0;
    *(struct finding *)job_at(own_job, address) = *finding;
    atomic_compare_exchange_strong_explicit(&own_job->header->finding, &none, address,
                                            memory_order_release, memory_order_relaxed);
    for (;;)
        pause();
}

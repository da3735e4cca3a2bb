#include "check/ledger.h"

#include "base/cleanup.h"
#include "base/fork.h"
#include "base/memory.h"
#include "check/finding.h"
#include "object/comm_title.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ledger_entry {
    struct label label;
    bool is_held, sends;
};

/* By the index of the request. */
FORK_SAFE_MUTEX(lock);
static struct ledger_entry *entries;
static size_t entry_count;

static void free_entries(void)
{
    free(entries);
    entries = NULL;
    entry_count = 0;
}

static void grow(size_t count)
{
    cleanup_add(free_entries);
    entries = memory_resize(entries, count, sizeof *entries);
    memset(entries + entry_count, 0, (count - entry_count) * sizeof *entries);
    entry_count = count;
}

void ledger_enter(const struct request *request, const struct label *label, bool sends)
{
    size_t index = request->object.index;
    pthread_mutex_lock(&lock);
    if (index >= entry_count)
        grow(index + index / 4);
    entries[index] = (struct ledger_entry){*label, true, sends};
    pthread_mutex_unlock(&lock);
}

void ledger_set_held(uintptr_t index, bool is_held)
{
    if (index < OBJECT_FIRST_INDEX)
        return;
    pthread_mutex_lock(&lock);
    if (index < entry_count)
        entries[index].is_held = is_held;
    pthread_mutex_unlock(&lock);
}

bool ledger_find_label(uintptr_t index, struct label *label)
{
    pthread_mutex_lock(&lock);
    bool sends = index < entry_count && entries[index].sends;
    if (sends)
        *label = entries[index].label;
    pthread_mutex_unlock(&lock);
    return sends;
}

static void add_request(struct finding *finding, const struct request *request,
                        const struct site *site)
{
    const struct comm *comm = object_find(request->owner, OBJECT_COMM);
    const struct operation *operation = &request->operation;
    bool is_complete = request_is_complete(request);
    char peer[48] = "", tag[24] = "";
    /* An operation with MPI_PROC_NULL, which is complete at once, notes no rank. */
    if (request->class->is_operation && !is_complete && operation->rank >= 0)
        snprintf(peer, sizeof peer, " %s rank %d", operation->is_send ? "to" : "from",
                 operation->rank);
    if (request->class->is_operation && !is_complete && operation->tag >= 0)
        snprintf(tag, sizeof tag, " with tag %d", operation->tag);
    finding_add_actor(finding, own_peer, -1, site, "%s%s%s%s %s", peer, tag, comm ? " on " : "",
                      comm ? comm_title(comm).text : "",
                      is_complete ? "has finished, but was never waited for" : "has not finished");
}

void ledger_check_none_is_left(const char *call)
{
    struct site_findings left = {0};
    for (size_t index = 0; index < entry_count; index++) {
        const struct request *request =
            entries[index].is_held ? object_find(index, OBJECT_REQUEST) : NULL;
        const struct site *site = &entries[index].label.site;
        if (request && !request_is_orphan(request) && request_state(request) != REQUEST_INACTIVE)
            add_request(site_findings_count(&left, site), request, site);
    }
    for (int i = 0; i < left.count; i++) {
        struct site_finding *at = &left.items[i];
        finding_post(&at->finding, RULE_REQUEST_LEFT,
                     "Complete every request with MPI_Wait or MPI_Test, also after MPI_Cancel.",
                     "rank %d reached %s with %d request%s left", peer_rank_in_job(own_peer), call,
                     at->count, at->count == 1 ? "" : "s");
    }
    free(left.items);
}

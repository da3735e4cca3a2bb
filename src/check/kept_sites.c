#include "check/kept_sites.h"

#include "base/fork.h"
#include "base/memory.h"
#include "base/tree.h"
#include "check/finding.h"
#include "shm/heap.h"

#include <string.h>

struct kept_site {
    struct site site; /* first, as the key */
    shared_address shared;
};

FORK_SAFE_MUTEX(lock);
static void *tree;

static int compare_sites(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct site));
}

const struct site *site_keep(const char *call)
{
    struct kept_site model = {0};
    site_capture(&model.site, call);
    pthread_mutex_lock(&lock);
    struct kept_site *kept = tree_find(&tree, &model, compare_sites);
    if (!kept)
        tree_insert(&tree, kept = memory_copy(&model, sizeof model), compare_sites);
    pthread_mutex_unlock(&lock);
    return &kept->site;
}

shared_address site_share(const struct site *site)
{
    struct kept_site *kept = CONTAINER_OF(site, struct kept_site, site);
    pthread_mutex_lock(&lock);
    shared_address shared = kept->shared;
    pthread_mutex_unlock(&lock);
    if (shared)
        return shared;
    /* Threads that race here each make a copy, which does no harm. */
    shared = heap_require(heap_allocate(own_job, HEAP_RECORDS, sizeof *site, NODE_ANY));
    *(struct site *)job_at(own_job, shared) = *site;
    pthread_mutex_lock(&lock);
    kept->shared = shared;
    pthread_mutex_unlock(&lock);
    return shared;
}

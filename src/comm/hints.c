#include "comm/hints.h"

#include "base/fork.h"
#include "object/info.h"

#include <pthread.h>

/* Promises by the program, which start as false. */
static const char assertions[][56] = {
    "mpi_assert_no_any_tag",
    "mpi_assert_no_any_source",
    "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking",
    "mpi_assert_strict_persistent_collective_ordering",
};

static const char memory_assertion[] = "mpi_assert_memory_alloc_kinds";

FORK_SAFE_MUTEX(lock);

static void keep(struct comm *comm, const char *key, const char *value)
{
    if (!comm->hints)
        comm->hints = info_create();
    info_set(comm->hints, key, value);
}

void hints_apply(struct comm *comm, const struct info *info)
{
    if (!comm || !info)
        return;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < LENGTH_OF(assertions); i++) {
        bool before = info_get_bool(comm->hints, assertions[i], false);
        if (info_get_bool(info, assertions[i], before) != before)
            keep(comm, assertions[i], before ? "false" : "true");
    }
    if (info_get(info, memory_assertion))
        keep(comm, memory_assertion, info_get(info, memory_assertion));
    pthread_mutex_unlock(&lock);
}

struct info *hints_describe(const struct comm *comm)
{
    pthread_mutex_lock(&lock);
    struct info *info = info_copy(comm->hints);
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < LENGTH_OF(assertions); i++)
        if (!info_get(info, assertions[i]))
            info_set(info, assertions[i], "false");
    info_set(info, "mpi_memory_alloc_kinds", INFO_MEMORY_KINDS);
    return info;
}

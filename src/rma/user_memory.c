#include "rma/user_memory.h"

#include "base/error.h"
#include "shm/heap.h"
#include "shm/huge_pages.h"
#include "shm/mapping.h"
#include "topo/pages.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    LARGEST_ALIGNMENT = 1024 * MIB,
    /* Smaller blocks serve again as they are, so moving them would mislay their next user. */
    LEAST_MOVED_BYTES = 256 * KIB,
};

static atomic_bool has_moved_pages;

static int read_alignment(const char *text, int64_t *alignment)
{
    char *end;
    *alignment = text ? strtoll(text, &end, 10) : 1;
    if (text && (*end || *alignment < 1 || *alignment > LARGEST_ALIGNMENT ||
                 (*alignment & (*alignment - 1))))
        return fail(MPI_ERR_INFO_VALUE,
                    HINT_ALIGNMENT " is \"%.40s\"; give a power of two, in bytes, up to %d", text,
                    LARGEST_ALIGNMENT);
    return MPI_SUCCESS;
}

int memory_hints_read(const struct info *info, struct memory_hints *hints)
{
    const char *policy = info_get(info, HINT_MEMBIND);
    hints->has_policy = policy != NULL;
    if (policy) {
        TRY(memory_policy_parse(policy, &hints->policy));
        TRY(pages_resolve_policy(&hints->policy));
    }
    return read_alignment(info_get(info, HINT_ALIGNMENT), &hints->alignment);
}

static bool has_several_nodes(const struct job *job)
{
    return job->header->node_count > 1;
}

/* With NODE_ANY a page follows the policy of the rank that touches it, and a job's ranks share any
 * policy that names several nodes. */
static int default_node(void)
{
    return has_several_nodes(own_job) ? pages_adopted_node(own_peer->record->place.node) : NODE_ANY;
}

/* Asking for the policy is a system call, which would take longer than the rest for a small block.
 * Those go by the latest answer; malloc's too often lie where an earlier policy put them. */
static int node_for(size_t bytes)
{
    enum { LEAST_ASKING_BYTES = 64 * KIB, NOT_ASKED = INT32_MIN };
    static atomic_int latest = NOT_ASKED;
    int node = atomic_load_explicit(&latest, memory_order_relaxed);
    if (node == NOT_ASKED || bytes >= LEAST_ASKING_BYTES) {
        node = default_node();
        atomic_store_explicit(&latest, node, memory_order_relaxed);
    }
    return node;
}

static int place(struct job *job, shared_address address, size_t bytes,
                 const struct memory_policy *policy)
{
    return pages_place_in_file(policy, job->fd, job_offset_in_file(job, address), bytes);
}

static int reserve(struct user_memory *memory, enum user_memory_kind kind, size_t bytes,
                   int64_t alignment, int node)
{
    *memory = (struct user_memory){.block_bytes = bytes + (alignment > CACHE_LINE ? alignment : 0)};
    memory->block = kind == USER_MEMORY_RAW
                        ? heap_allocate(own_job, HEAP_ALLOC_MEM, memory->block_bytes, node)
                        : heap_allocate_zeroed(own_job, HEAP_WINDOWS, memory->block_bytes, node);
    if (!memory->block)
        return MPI_ERR_NO_MEM;
    uintptr_t base = (uintptr_t)job_at(own_job, memory->block);
    memory->start = memory->block + (round_up(base, alignment) - base);
    return MPI_SUCCESS;
}

/* Memory with a policy of its own has whole pages, and comes from no node's arena. */
static int allocate_with_policy(struct user_memory *memory, enum user_memory_kind kind,
                                size_t bytes, const struct memory_hints *hints)
{
    bytes = round_up(bytes, getpagesize());
    TRY(reserve(memory, kind, bytes, max64(hints->alignment, getpagesize()), NODE_ANY));
    memory->has_policy = hints->policy.mode != MEMORY_DEFAULT;
    int error = place(own_job, memory->start, bytes, &hints->policy);
    if (error)
        user_memory_free(memory);
    return error;
}

int user_memory_allocate(struct user_memory *memory, enum user_memory_kind kind, size_t bytes,
                         const struct memory_hints *hints)
{
    bool is_joint = kind == USER_MEMORY_JOINT;
    if (hints->has_policy && !is_joint)
        return allocate_with_policy(memory, kind, bytes, hints);
    TRY(reserve(memory, kind, bytes, hints->alignment, is_joint ? NODE_ANY : node_for(bytes)));
    memory->has_policy = is_joint && has_several_nodes(own_job);
    /* A huge page lies on one node, which may not be what a policy asks for. */
    if (bytes >= HUGE_PAGE && !memory->has_policy)
        memory->huge_watch = huge_watch_begin(job_at(own_job, memory->start), bytes);
    return MPI_SUCCESS;
}

void user_memory_free(struct user_memory *memory)
{
    if (!memory->block)
        return;
    if (memory->huge_watch)
        huge_watch_end(memory->huge_watch);
    if (memory->has_policy)
        pages_reset_in_file(own_job->fd, job_offset_in_file(own_job, memory->block),
                            memory->block_bytes);
    if (memory->block_bytes >= LEAST_MOVED_BYTES &&
        atomic_load_explicit(&has_moved_pages, memory_order_relaxed))
        heap_discard(own_job, memory->block, memory->block_bytes);
    else
        heap_free(own_job, memory->block, memory->block_bytes);
    *memory = (struct user_memory){0};
}

int user_memory_place_part(struct job *job, shared_address part, size_t bytes,
                           const struct memory_hints *hints)
{
    if (hints->has_policy)
        return place(job, part, bytes, &hints->policy);
    int node = has_several_nodes(job) ? default_node() : NODE_ANY;
    if (node != NODE_ANY) {
        struct memory_policy policy = {.mode = MEMORY_PREFERRED};
        id_set_add(&policy.nodes, node);
        place(job, part, bytes, &policy); /* nobody asked for this, so a failure is no error */
    }
    return MPI_SUCCESS;
}

int user_memory_place_existing(void *base, size_t bytes, const struct memory_hints *hints)
{
    if (!hints->has_policy)
        return MPI_SUCCESS;
    if (!job_address_of(own_job, base, bytes))
        return pages_place_private(&hints->policy, base, bytes);
    if (bytes < LEAST_MOVED_BYTES)
        return MPI_SUCCESS;
    atomic_store_explicit(&has_moved_pages, true, memory_order_relaxed);
    return pages_move(&hints->policy, base, bytes);
}

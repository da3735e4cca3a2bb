#include "topo/pages.h"

#include "base/error.h"
#include "topo/machine.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <numaif.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LIBRARY "libnuma.so.1"

enum { PAGES_PER_MOVE = 256 };

/* Loaded on first use: linking it would add to the start of every rank. NULL if it is missing. */
static struct {
    __typeof__(mbind) *mbind;
    __typeof__(move_pages) *move_pages;
} libnuma;

static void open_library(void)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return;
    libnuma.mbind = dlsym(library, "mbind");
    libnuma.move_pages = dlsym(library, "move_pages");
}

static int load_library(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_library);
    if (!libnuma.mbind || !libnuma.move_pages)
        return fail(MPI_ERR_OTHER, "cannot load " LIBRARY " to place memory; install libnuma");
    return MPI_SUCCESS;
}

int pages_resolve_policy(struct memory_policy *policy)
{
    struct machine machine;
    struct id_set home = {0};
    unsigned node = 0;
    syscall(SYS_getcpu, NULL, &node, NULL);
    id_set_add(&home, (int)node);
    if (memory_policy_is_tier(policy))
        TRY(machine_read(&machine));
    else
        machine_read_nodes(&machine);
    int error = memory_policy_resolve(policy, &machine, &home);
    if (machine.node_count == 1)
        *policy = (struct memory_policy){0};
    machine_free(&machine);
    return error;
}

struct range {
    uint64_t start;
    size_t bytes;
};

static struct range whole_pages(uint64_t start, size_t bytes)
{
    uint64_t page = getpagesize(), first = round_up(start, page),
             end = (start + bytes) / page * page;
    return (struct range){first, first < end ? end - first : 0};
}

static int refusal(int failure)
{
    return fail(MPI_ERR_OTHER, "the kernel refuses to place memory: %s%s", strerror(failure),
                failure == EPERM ? "; a container needs CAP_SYS_NICE" : "");
}

static long set_policy(const struct memory_policy *policy, uint64_t address, size_t bytes)
{
    return libnuma.mbind((void *)(uintptr_t)address, bytes, memory_policy_kernel_mode(policy),
                         policy->nodes.words, MAX_IDS, MPOL_MF_MOVE);
}

int pages_place_private(const struct memory_policy *policy, void *address, size_t bytes)
{
    struct range range = whole_pages((uintptr_t)address, bytes);
    if (policy->mode == MEMORY_DEFAULT)
        return MPI_SUCCESS;
    TRY(load_library());
    return set_policy(policy, range.start, range.bytes) == 0 ? MPI_SUCCESS : refusal(errno);
}

/* Works through a mapping of its own, which has no note yet and, being inaccessible, merges with no
 * other. Returns an errno, or 0. */
static int replace_in_file(const struct memory_policy *policy, int fd, struct range range)
{
    if (!range.bytes)
        return 0;
    void *view = mmap(NULL, range.bytes, PROT_NONE, MAP_SHARED, fd, (off_t)range.start);
    if (view == MAP_FAILED)
        return errno;
    /* The kernel would take a change from no note to the default for no change. */
    if (policy->mode == MEMORY_DEFAULT)
        set_policy(&(struct memory_policy){.mode = MEMORY_LOCAL}, (uintptr_t)view, range.bytes);
    int failure = set_policy(policy, (uintptr_t)view, range.bytes) == 0 ? 0 : errno;
    munmap(view, range.bytes);
    fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)range.start,
              (off_t)range.bytes);
    return failure;
}

int pages_place_in_file(const struct memory_policy *policy, int fd, uint64_t offset, size_t bytes)
{
    if (policy->mode == MEMORY_DEFAULT)
        return MPI_SUCCESS;
    TRY(load_library());
    int failure = replace_in_file(policy, fd, whole_pages(offset, bytes));
    return failure ? refusal(failure) : MPI_SUCCESS;
}

void pages_reset_in_file(int fd, uint64_t offset, size_t bytes)
{
    if (load_library() == MPI_SUCCESS)
        replace_in_file(&(struct memory_policy){0}, fd, whole_pages(offset, bytes));
}

static int next_in_circle(const struct id_set *nodes, int node)
{
    int next = id_set_next(nodes, node);
    return next >= 0 ? next : id_set_next(nodes, -1);
}

int pages_move(const struct memory_policy *policy, void *address, size_t bytes)
{
    struct range range = whole_pages((uintptr_t)address, bytes);
    char *page = (char *)(uintptr_t)range.start, *end = page + range.bytes;
    for (int node = id_set_next(&policy->nodes, -1); node >= 0 && page < end;) {
        void *pages[PAGES_PER_MOVE];
        int nodes[PAGES_PER_MOVE], outcomes[PAGES_PER_MOVE];
        size_t count = 0;
        for (; count < PAGES_PER_MOVE && page < end; count++, page += getpagesize()) {
            (void)*(volatile char *)page; /* a page must exist to be moved */
            pages[count] = page;
            nodes[count] = node;
            if (policy->mode == MEMORY_INTERLEAVE)
                node = next_in_circle(&policy->nodes, node);
        }
        TRY(load_library());
        if (libnuma.move_pages(0, count, pages, nodes, outcomes, MPOL_MF_MOVE) < 0)
            return refusal(errno);
    }
    return MPI_SUCCESS;
}

int pages_adopted_node(int home)
{
    struct id_set nodes = memory_policy_current().nodes;
    if (id_set_count(&nodes) > 1)
        return -1;
    return id_set_count(&nodes) ? id_set_next(&nodes, -1) : home;
}

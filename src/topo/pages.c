#include "topo/pages.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGES_PER_MOVE = 256 };

static const int kernel_modes[] = {
    [MEMORY_DEFAULT] = MPOL_DEFAULT,       [MEMORY_LOCAL] = MPOL_PREFERRED,
    [MEMORY_INTERLEAVE] = MPOL_INTERLEAVE, [MEMORY_BIND] = MPOL_BIND,
    [MEMORY_PREFERRED] = MPOL_PREFERRED,   [MEMORY_REMOTE] = MPOL_BIND,
};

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
    return syscall(SYS_mbind, address, bytes, kernel_modes[policy->mode], &policy->nodes, MAX_IDS,
                   MPOL_MF_MOVE);
}

int pages_place_private(const struct memory_policy *policy, void *address, size_t bytes)
{
    struct range range = whole_pages((uintptr_t)address, bytes);
    if (policy->mode == MEMORY_DEFAULT || set_policy(policy, range.start, range.bytes) == 0)
        return MPI_SUCCESS;
    return refusal(errno);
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
    int failure = replace_in_file(policy, fd, whole_pages(offset, bytes));
    return failure ? refusal(failure) : MPI_SUCCESS;
}

void pages_reset_in_file(int fd, uint64_t offset, size_t bytes)
{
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
        if (syscall(SYS_move_pages, 0, count, pages, nodes, outcomes, MPOL_MF_MOVE) < 0)
            return refusal(errno);
    }
    return MPI_SUCCESS;
}

int pages_adopt_policy(const struct memory_policy *policy)
{
    if (policy->mode == MEMORY_LOCAL)
        return (int)syscall(SYS_set_mempolicy, MPOL_LOCAL, NULL, 0);
    return (int)syscall(SYS_set_mempolicy, kernel_modes[policy->mode], &policy->nodes, MAX_IDS);
}

int pages_adopted_node(int home)
{
    struct id_set nodes = {0};
    syscall(SYS_get_mempolicy, NULL, &nodes, MAX_IDS, NULL, 0);
    if (id_set_count(&nodes) > 1)
        return -1;
    return id_set_count(&nodes) ? id_set_next(&nodes, -1) : home;
}

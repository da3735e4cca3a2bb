/* Mapping memory, giving it back, and placing it on nodes. */
#include "libc/kernel.h"

#include <fcntl.h>
#include <linux/mempolicy.h>
#include <sys/mman.h>

OVERRIDE(mmap);
OVERRIDE(munmap);
OVERRIDE(mremap);
OVERRIDE(madvise);
OVERRIDE(fallocate);
OVERRIDE(mmap64) __attribute__((alias("simulated_mmap")));
OVERRIDE(fallocate64) __attribute__((alias("simulated_fallocate")));

static void enter_mapping_call(void)
{
    enter_kernel();
    spend(fabric.hardware.page_fault); /* a guess */
    current->core.counts[COUNT_MAPPING_CALLS]++;
}

void *simulated_mmap(void *wanted, size_t bytes, int access, int flags, int fd, off_t offset)
{
    enter_mapping_call();
    return memory_map(&current->space, wanted, bytes, access, flags, fd, offset);
}

int simulated_munmap(void *start, size_t bytes)
{
    enter_mapping_call();
    return memory_unmap(&current->space, start, bytes);
}

void *simulated_mremap(void *start, size_t bytes, size_t new_bytes, int flags, ...)
{
    (void)flags;
    give_up(1, "mremap (of %p, from %zu to %zu bytes) is not simulated; add it to %s", start, bytes,
            new_bytes, __FILE__);
}

/* Other advice changes only the kernel's speed, and whether the host follows it must not matter. */
int simulated_madvise(void *start, size_t bytes, int advice)
{
    enter_mapping_call();
    if (advice != MADV_REMOVE && advice != MADV_DONTNEED)
        return 0;
    if (madvise(start, bytes, advice) != 0)
        return -1;
    uint64_t key = memory_key_at(&current->space, (uintptr_t)start);
    (advice == MADV_REMOVE ? memory_discard : memory_release)(key, bytes);
    return 0;
}

int simulated_fallocate(int fd, int mode, off_t offset, off_t bytes)
{
    enter_mapping_call();
    if (fallocate(fd, mode, offset, bytes) != 0)
        return -1;
    off_t lead = (off_t)(-(uint64_t)offset % PAGE_BYTES);
    if (mode & FALLOC_FL_PUNCH_HOLE && bytes > lead)
        memory_discard(memory_key_in_file(fd, offset + lead),
                       (bytes - lead) / PAGE_BYTES * PAGE_BYTES);
    return 0;
}

static uint64_t all_nodes(void)
{
    return UINT64_MAX >> (MOST_NODES - hardware_nodes(&fabric.hardware));
}

static struct policy policy_of(int mode, const uint64_t *nodes)
{
    return (struct policy){mode & ~MPOL_MODE_FLAGS, nodes ? *nodes & all_nodes() : 0};
}

long simulated_mbind(void *start, size_t bytes, int mode, const uint64_t *nodes)
{
    memory_set_policy(memory_key_at(&current->space, (uintptr_t)start), bytes,
                      policy_of(mode, nodes));
    return 0;
}

long simulated_set_mempolicy(int mode, const uint64_t *nodes)
{
    current->space.policy = policy_of(mode, nodes);
    return 0;
}

long simulated_get_mempolicy(int *mode, uint64_t *nodes, unsigned long most_nodes, void *address,
                             unsigned flags)
{
    if (address)
        return refuse(ENOSYS);
    if (mode)
        *mode = current->space.policy.mode;
    if (nodes && most_nodes)
        *nodes = flags & MPOL_F_MEMS_ALLOWED ? all_nodes() : current->space.policy.nodes;
    return 0;
}

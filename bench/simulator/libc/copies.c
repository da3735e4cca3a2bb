/* Copying, filling and comparing memory, within a process and between two. */
#include "host/access.h"
#include "libc/kernel.h"

#include <string.h>
#include <sys/uio.h>

OVERRIDE(memmove);
OVERRIDE(memcpy);
OVERRIDE(mempcpy);
OVERRIDE(memset);
OVERRIDE(memcmp);
OVERRIDE(process_vm_readv);
OVERRIDE(process_vm_writev);

/* Up to a line, a compiler would have made it a few moves. */
static void charge(void *out, const void *left, const void *right, size_t bytes, uintptr_t site)
{
    if (bytes > LINE_BYTES) {
        access_stream(
            &(struct stream){
                .out.start = out, .left.start = left, .right.start = right, .bytes = bytes},
            site);
        return;
    }
    if (bytes && left)
        access_memory(left, bytes, ACCESS_LOAD, site);
    if (bytes && right)
        access_memory(right, bytes, ACCESS_LOAD, site);
    if (bytes && out)
        access_memory(out, bytes, ACCESS_STORE, site);
}

void *simulated_memmove(void *to, const void *from, size_t bytes)
{
    charge(to, from, NULL, bytes, CALLER);
    return memmove(to, from, bytes);
}

void *simulated_memcpy(void *to, const void *from, size_t bytes)
{
    charge(to, from, NULL, bytes, CALLER);
    return memmove(to, from, bytes);
}

void *simulated_mempcpy(void *to, const void *from, size_t bytes)
{
    charge(to, from, NULL, bytes, CALLER);
    return mempcpy(to, from, bytes);
}

void *simulated_memset(void *to, int byte, size_t bytes)
{
    charge(to, NULL, NULL, bytes, CALLER);
    return memset(to, byte, bytes);
}

int simulated_memcmp(const void *left, const void *right, size_t bytes)
{
    charge(NULL, left, right, bytes, CALLER);
    return memcmp(left, right, bytes);
}

/* What is left of an array of fragments. */
struct fragments {
    const struct iovec *next, *end;
    size_t used; /* of the next */
    struct process *owner;
};

static size_t bytes_at_hand(struct fragments *fragments)
{
    for (; fragments->next < fragments->end; fragments->next++, fragments->used = 0)
        if (fragments->used < fragments->next->iov_len)
            return fragments->next->iov_len - fragments->used;
    return 0;
}

static char *start_of(const struct fragments *fragments)
{
    return (char *)fragments->next->iov_base + fragments->used;
}

/* The kernel pins each remote page, and copies with the string instruction. */
static ssize_t copy_across(struct fragments *to, struct fragments *from,
                           const struct fragments *remote, uintptr_t site)
{
    if (!remote->owner || remote->owner->has_ended)
        return refuse(ESRCH);
    enter_kernel();
    spend(fabric.hardware.page_fault / 2); /* a guess, for finding the process and its memory */
    current->core.counts[COUNT_CMA_CALLS]++;
    size_t total = 0;
    for (size_t room, left; (room = bytes_at_hand(to)) && (left = bytes_at_hand(from));) {
        size_t bytes = room < left ? room : left, lead = (uintptr_t)start_of(remote) % PAGE_BYTES;
        if (!memory_key_at(&remote->owner->space, (uintptr_t)start_of(remote)) &&
            (memory_is_simulated(start_of(remote)) || (uintptr_t)start_of(remote) < PAGE_BYTES))
            return total ? (ssize_t)total : refuse(EFAULT);
        spend((ticks)((lead + bytes + PAGE_BYTES - 1) / PAGE_BYTES) * fabric.hardware.cma_page);
        access_stream(
            &(struct stream){.out = {start_of(to), to->owner},
                             .left = {start_of(from), from->owner},
                             .bytes = bytes,
                             .slowdown = access_string_slowdown(start_of(to), start_of(from))},
            site);
        memmove(start_of(to), start_of(from), bytes);
        to->used += bytes;
        from->used += bytes;
        total += bytes;
    }
    core_finish_all(&current->core);
    return (ssize_t)total;
}

ssize_t simulated_process_vm_readv(pid_t pid, const struct iovec *local, unsigned long local_count,
                                   const struct iovec *remote, unsigned long remote_count,
                                   unsigned long flags)
{
    struct fragments here = {local, local + local_count, 0, current};
    struct fragments there = {remote, remote + remote_count, 0, process_with_pid(pid)};
    return flags ? refuse(EINVAL) : copy_across(&here, &there, &there, CALLER);
}

ssize_t simulated_process_vm_writev(pid_t pid, const struct iovec *local, unsigned long local_count,
                                    const struct iovec *remote, unsigned long remote_count,
                                    unsigned long flags)
{
    struct fragments here = {local, local + local_count, 0, current};
    struct fragments there = {remote, remote + remote_count, 0, process_with_pid(pid)};
    return flags ? refuse(EINVAL) : copy_across(&there, &here, &there, CALLER);
}

#include "copy/cma.h"

#include "base/settings.h"
#include "base/valgrind.h"
#include "copy/copy.h"
#include "copy/profile.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { UNTRIED, WORKS, FAILS };
enum { CMA_PAGE = SMALL_PAGE, CLIFF_BYTES = 32, BOUNCE_BYTES = 64 * KIB };

/* Holds this process's name, for others to read and write back as a trial. That also shows that
 * its pid means the same process to them, which it does not across pid namespaces. */
static peer_name identity;

/* Valgrind would not see what others write here, and would report padding that is written there. */
static bool is_wanted(void)
{
    return settings.cross_copy && !under_valgrind();
}

void cma_setup(void)
{
    identity = peer_name_of(own_peer);
    own_peer->record->identity_address = is_wanted() ? (uintptr_t)&identity : 0;
    cma_admit(own_job->header->launcher_pid);
}

/* Without Yama this fails, harmlessly. */
void cma_admit(int pid)
{
    if (pid && settings.cross_copy)
        prctl(PR_SET_PTRACER, (unsigned long)pid, 0, 0, 0);
}

static bool passes_trial(struct peer *peer)
{
    uint64_t address = peer->record->identity_address;
    peer_name seen = 0;
    return is_wanted() && address && cma_copy(peer, CMA_READ, &seen, address, sizeof seen) == 0 &&
           seen == peer_name_of(peer) &&
           cma_copy(peer, CMA_WRITE, &seen, address, sizeof seen) == 0;
}

bool cma_works(struct peer *peer)
{
    int verdict = atomic_load_explicit(&peer->cma_verdict, memory_order_relaxed);
    if (verdict == UNTRIED) {
        verdict = passes_trial(peer) ? WORKS : FAILS;
        atomic_store_explicit(&peer->cma_verdict, verdict, memory_order_relaxed);
    }
    return verdict == WORKS;
}

static void skip_bytes(struct iovec **vectors, int *count, size_t bytes)
{
    for (; *count > 0 && bytes >= (*vectors)->iov_len; ++*vectors, --*count)
        bytes -= (*vectors)->iov_len;
    if (*count > 0) {
        (*vectors)->iov_base = (char *)(*vectors)->iov_base + bytes;
        (*vectors)->iov_len -= bytes;
    }
}

/* Either process may change its user, stop being dumpable or end its main thread at any time. */
static COLD int note_failure(struct peer *peer, int cause)
{
    if (cause != EFAULT && cause != ENOMEM)
        atomic_store_explicit(&peer->cma_verdict, FAILS, memory_order_relaxed);
    return cause;
}

int cma_copy_vectors(struct peer *peer, enum cma_direction direction, struct iovec *local,
                     int local_count, struct iovec *remote, int remote_count)
{
    pid_t pid = atomic_load_explicit(&peer->record->pid, memory_order_relaxed);
    int saved = errno;
    /* One call moves at most 2 GiB, and stops short at a bad page. */
    for (skip_bytes(&local, &local_count, 0); local_count > 0;) {
        ssize_t moved = direction == CMA_READ
                            ? process_vm_readv(pid, local, local_count, remote, remote_count, 0)
                            : process_vm_writev(pid, local, local_count, remote, remote_count, 0);
        if (moved <= 0) {
            int cause = moved < 0 ? errno : EFAULT;
            errno = saved;
            return note_failure(peer, cause);
        }
        skip_bytes(&local, &local_count, moved);
        skip_bytes(&remote, &remote_count, moved);
    }
    return 0;
}

static int copy_directly(struct peer *peer, enum cma_direction direction, void *local,
                         uint64_t remote, size_t bytes)
{
    struct iovec here = {local, bytes}, there = {(void *)(uintptr_t)remote, bytes};
    return cma_copy_vectors(peer, direction, &here, 1, &there, 1);
}

/* See rep_movsb_has_cliff. Neighbours in malloc's heap often lie like this. */
static bool is_on_cliff(uint64_t to, uint64_t from)
{
    uint64_t distance = (to - from) % CMA_PAGE;
    return distance > 0 && distance < CLIFF_BYTES;
}

static int copy_by_bounce(struct peer *peer, enum cma_direction direction, char *local,
                          uint64_t remote, size_t bytes, char *bounce)
{
    for (size_t done = 0; done < bytes; done += BOUNCE_BYTES) {
        size_t part = min64(BOUNCE_BYTES, bytes - done);
        if (direction == CMA_WRITE)
            copy_near_bytes(bounce, local + done, part);
        int cause = copy_directly(peer, direction, bounce, remote + done, part);
        if (cause)
            return cause;
        if (direction == CMA_READ)
            copy_near_bytes(local + done, bounce, part);
    }
    return 0;
}

int cma_copy(struct peer *peer, enum cma_direction direction, void *local, uint64_t remote,
             size_t bytes)
{
    bool is_slow = direction == CMA_READ ? is_on_cliff((uintptr_t)local, remote)
                                         : is_on_cliff(remote, (uintptr_t)local);
    char *room = is_slow && bytes >= CMA_PAGE && copy_profile()->rep_movsb_has_cliff
                     ? malloc(BOUNCE_BYTES + CMA_PAGE)
                     : NULL;
    if (!room)
        return copy_directly(peer, direction, local, remote, bytes);
    char *half_a_page_off = room + (remote + CMA_PAGE / 2 - (uintptr_t)room) % CMA_PAGE;
    int cause = copy_by_bounce(peer, direction, local, remote, bytes, half_a_page_off);
    free(room);
    return cause;
}

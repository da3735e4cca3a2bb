/* Telling the kernel where pages belong. Every policy here has been resolved: see memory_policy.h.
 * Only pages that lie wholly in a range are placed, and MEMORY_DEFAULT places none.
 *
 * Shared memory needs more care than private memory. Its policy belongs to the file, so it holds
 * for every process and outlives a block. But the kernel also notes it in the caller's mapping, and
 * goes by that note to skip a change, or to widen one to the neighbouring ranges. */
#ifndef HEARTH_TOPO_PAGES_H
#define HEARTH_TOPO_PAGES_H

#include "topo/memory_policy.h"

/* Resolves a policy as seen from the calling thread's CPU. With one node, the result is
 * MEMORY_DEFAULT. Returns an error class. */
int pages_resolve_policy(struct memory_policy *policy);

/* These three return an error class. */

/* Private memory: sets the policy, and moves the pages that are already there. */
int pages_place_private(const struct memory_policy *policy, void *address, size_t bytes);
/* Shared memory that holds nothing yet: sets the policy, and drops the pages, leaving zeros. */
int pages_place_in_file(const struct memory_policy *policy, int fd, uint64_t offset, size_t bytes);
/* Shared memory in use: moves the pages that no other process has touched, and sets no policy. */
int pages_move(const struct memory_policy *policy, void *address, size_t bytes);

/* Undoes pages_place_in_file, before the range is put to another use. */
void pages_reset_in_file(int fd, uint64_t offset, size_t bytes);

/* The node that the calling thread's policy names, -1 if it names several, and `home` if none. */
int pages_adopted_node(int home);

#endif

/* What copying must know about the machine. A workaround for some processors has a field here, and
 * nothing else in the library asks which processor this is. `hearth info` prints it. */
#ifndef HEARTH_COPY_PROFILE_H
#define HEARTH_COPY_PROFILE_H

#include "base/compiler.h"

#include <stdatomic.h>

struct copy_profile {
    int64_t l1_bytes, l2_bytes, l3_bytes; /* of one cache that holds data */
    /* A hypervisor moves the cores about, so those that seem to share a cache may not. */
    bool is_virtual;
    /* On AMD's Zen 3, `rep movsb` is many times slower if its destination lies just past its
     * source, modulo a page. So are memcpy and the kernel's copy, which use it. Found by a trial.
     */
    bool rep_movsb_has_cliff;
    /* Where it has none it is the quickest copy, since it need not fetch the lines that it writes.
     */
    bool prefers_rep_movsb;
    /* AMD's Zen 5 reads a far cache 8 to 15% quicker with prefetch instructions. */
    bool prefetches_far_reads;
};

extern struct copy_profile copy_machine HIDDEN;
extern atomic_bool copy_machine_is_known HIDDEN;
void copy_profile_find(void);

/* The first call takes about 0.1 ms, so jobs with only small messages never make it. */
static inline const struct copy_profile *copy_profile(void)
{
    /* Pairs with the release in find_once. */
    if (unlikely(!atomic_load_explicit(&copy_machine_is_known, memory_order_acquire)))
        copy_profile_find();
    return &copy_machine;
}

#endif

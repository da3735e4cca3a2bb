/* The library's view of the processor, which it would get from sysfs and cpuid. */
#include "copy/profile.h"

#include "guest/hooks.h"

#include <unistd.h>

void simulator_profile(struct copy_profile *profile)
{
    bool has_cliff = simulator_has_string_cliff();
    *profile = (struct copy_profile){.l1_bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE),
                                     .l2_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE),
                                     .l3_bytes = sysconf(_SC_LEVEL3_CACHE_SIZE),
                                     .rep_movsb_has_cliff = has_cliff,
                                     .prefers_rep_movsb = !has_cliff};
}

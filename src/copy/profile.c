#include "copy/profile.h"

#include "base/clock.h"
#include "base/cpu.h"
#include "base/settings.h"
#include "copy/copy.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

struct copy_profile copy_machine;
atomic_bool copy_machine_is_known;

/* A number that sysfs gives for one of this CPU's caches, or 0. Sizes are in KiB. */
static int64_t cache_figure(int cpu, int index, const char *name)
{
    char path[80];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/cache/index%d/%s", cpu, index, name);
    FILE *file = fopen(path, "re");
    long figure = 0;
    if (file &&
        fscanf(file, "%ld", &figure) != 1) /* NOLINT(cert-err34-c): 0 serves for any error */
        figure = 0;
    if (file)
        fclose(file);
    return figure;
}

/* Not from sysconf, which gives 0 on ARM, and on AMD the sum of a package's L3s. The kernel lists a
 * level's data cache first. Some virtual machines list none. */
static void find_caches(struct copy_profile *profile)
{
    int64_t bytes[4] = {0};
    for (int cpu = sched_getcpu(), index = 0, level;
         (level = (int)cache_figure(cpu, index, "level")); index++)
        if (level > 0 && level < (int)LENGTH_OF(bytes) && !bytes[level])
            bytes[level] = cache_figure(cpu, index, "size") * KIB;
    profile->l1_bytes = bytes[1] ? bytes[1] : INT64_C(32) * KIB;
    profile->l2_bytes = bytes[2] ? bytes[2] : MIB;
    profile->l3_bytes = bytes[3] ? bytes[3] : INT64_C(32) * MIB;
}

#ifdef __x86_64__

#include <cpuid.h>

static int64_t time_aliased_copies(enum copy_kernel kernel)
{
    enum { TRIALS = 3, COPIES = 4, SHIFT = 16 };
    static _Alignas(CACHE_LINE) char pages[2 * SMALL_PAGE + SHIFT];
    int64_t least = INT64_MAX;
    for (int trial = 0; trial < TRIALS; trial++) {
        int64_t start = clock_now();
        for (int i = 0; i < COPIES; i++)
            copy_with(kernel, pages + SMALL_PAGE + SHIFT, pages, SMALL_PAGE);
        least = min64(least, clock_now() - start);
    }
    return least;
}

static void find_processor(struct copy_profile *profile)
{
    enum { HYPERVISOR_BIT = 31, ZEN_5_EXTENDED_FAMILY = 0xb, CLIFF = 3 };
    unsigned a = 0, b = 0, c = 0, d = 0;
    /* __builtin_cpu_is would link a constructor that asks in every rank's start. */
    __cpuid(0, a, b, c, d);
    bool is_amd = b == signature_AMD_ebx;
    __cpuid(1, a, b, c, d);
    profile->is_virtual = c >> HYPERVISOR_BIT;
    profile->prefetches_far_reads = is_amd && (a >> 20 & 0xff) >= ZEN_5_EXTENDED_FAMILY;
    profile->rep_movsb_has_cliff =
        time_aliased_copies(COPY_REP_MOVSB) > CLIFF * time_aliased_copies(COPY_NEAR);
    profile->prefers_rep_movsb = cpu_has_avx2() && !profile->rep_movsb_has_cliff;
}

#else

static void find_processor(struct copy_profile *profile)
{
    (void)profile;
}

#endif

static void find_once(void)
{
    int saved = errno;
    if (!seam_profile(&copy_machine)) {
        find_caches(&copy_machine);
        find_processor(&copy_machine);
    }
    errno = saved;
    atomic_store_explicit(&copy_machine_is_known, true, memory_order_release);
}

void copy_profile_find(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_once);
}

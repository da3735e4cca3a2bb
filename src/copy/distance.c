#include "copy/distance.h"

#include "base/settings.h"
#include "copy/profile.h"
#include "wait/wait.h"

/* The latest few measurements vote, since an interrupt can make any one of them look far. One takes
 * as long as copying some 10 KiB, so they come seldom while they agree. */
enum { VOTES = 3, PAUSE_IN_DOUBT = 256 * KIB, PAUSE_IF_AGREED = 8 * MIB };

static bool differ(int a, int b)
{
    return a >= 0 && b >= 0 && a != b;
}

enum distance distance_between(const struct place *a, const struct place *b, bool is_virtual)
{
    if (differ(a->l3, b->l3) || differ(a->package, b->package))
        return DISTANCE_FAR;
    return a->l3 >= 0 && b->l3 >= 0 && !is_virtual ? DISTANCE_NEAR : DISTANCE_UNKNOWN;
}

#ifdef __x86_64__

#include <x86intrin.h>

enum { CAN_MEASURE = true };

/* In ticks. */
static int64_t time_load(const void *line)
{
    _mm_lfence();
    uint64_t before = __rdtsc();
    _mm_lfence();
    (void)atomic_load_explicit((const _Atomic char *)line, memory_order_acquire);
    _mm_lfence();
    return (int64_t)(__rdtsc() - before);
}

struct load_times {
    int64_t from_cache, from_memory; /* the latter is 0 until it could be measured */
};

static struct load_times time_own_loads(void)
{
    static _Alignas(LINE_PAIR) _Atomic char line[LINE_PAIR];
    static _Atomic int64_t from_memory;
    _mm_clflush((const void *)line);
    _mm_mfence();
    int64_t first = time_load(line), second = time_load(line);
    int64_t least = atomic_load_explicit(&from_memory, memory_order_relaxed);
    /* The processor may have fetched the line ahead of the first load. Interruptions only ever add
     * time, so the least of the recent times is the best. */
    if (first > 2 * second) {
        least = least ? min64(least + least / 32, first) : first;
        atomic_store_explicit(&from_memory, least, memory_order_relaxed);
    }
    return (struct load_times){second, least};
}

/* Unknown if the line was here already. */
static enum distance measure(const void *line)
{
    time_load((const void *)((uintptr_t)line ^ SMALL_PAGE / 2)); /* or a TLB miss would count */
    int64_t from_peer = time_load(line);
    struct load_times own = time_own_loads();
    int64_t extra = from_peer - own.from_cache, extra_of_memory = own.from_memory - own.from_cache;
    if (!own.from_memory || 8 * extra < extra_of_memory)
        return DISTANCE_UNKNOWN;
    return 4 * extra > 3 * extra_of_memory ? DISTANCE_FAR : DISTANCE_NEAR;
}

#else

enum { CAN_MEASURE = false };

static enum distance measure(const void *line)
{
    (void)line;
    return DISTANCE_UNKNOWN;
}

#endif

/* Returns true if all votes were the same already. */
static bool count_vote(struct peer *peer, bool is_far)
{
    int before = atomic_load_explicit(&peer->far_votes, memory_order_relaxed);
    int votes = (int)max64(0, min64(before + (is_far ? 1 : -1), VOTES));
    atomic_store_explicit(&peer->far_votes, votes, memory_order_relaxed);
    atomic_store_explicit(&peer->distance, 2 * votes > VOTES ? DISTANCE_FAR : DISTANCE_NEAR,
                          memory_order_relaxed);
    return votes == before;
}

static enum distance known_distance(const struct peer *peer)
{
    if (settings.distance != DISTANCE_UNKNOWN)
        return settings.distance;
    if (peer == own_peer)
        return DISTANCE_NEAR;
    /* Oversubscribed ranks take turns on the same cores, wherever they are bound. */
    return wait_is_oversubscribed ? DISTANCE_UNKNOWN
                                  : distance_between(&own_peer->record->place, &peer->record->place,
                                                     copy_profile()->is_virtual);
}

void distance_update(struct peer *peer, const void *line)
{
    enum distance known = known_distance(peer);
    int64_t pause = INT64_MAX;
    if (known != DISTANCE_UNKNOWN) {
        atomic_store_explicit(&peer->distance, known, memory_order_relaxed);
    } else if (CAN_MEASURE && !wait_is_oversubscribed) {
        enum distance seen = line ? measure(line) : DISTANCE_UNKNOWN;
        bool agrees = seen != DISTANCE_UNKNOWN && count_vote(peer, seen == DISTANCE_FAR);
        pause = agrees ? PAUSE_IF_AGREED : PAUSE_IN_DOUBT;
    }
    atomic_store_explicit(&peer->bytes_until_probe, pause, memory_order_relaxed);
}

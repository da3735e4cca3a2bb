#include "p2p/lane.h"

#include "base/settings.h"
#include "p2p/engine.h"
#include "wait/hand_off.h"

static_assert(LANES == 8 && (int)LANES <= (int)THREAD_BIASED_LOCKS,
              "each lane has a flag in each thread");
#define LANE(n) [n] = {.number = (n)}
struct lane lanes[LANES] = {LANE(0), LANE(1), LANE(2), LANE(3), LANE(4), LANE(5), LANE(6), LANE(7)};
atomic_uint lanes_open;

static void open_lane(struct lane *lane)
{
    /* After a context switch each polled ring costs a TLB miss, and a doorbell no line transfer. */
    poll_set_open(&lane->poll_set, lane->number,
                  wait_is_oversubscribed ? POLL_SET_STEADY : POLL_SET_MOST);
    lane->records.slab_bytes = 4 * MOST_FRAGMENT;
    trim_add(lanes_trim);
    match_queue_open(&lane->probes);
    match_queue_open(&lane->posted);
    match_queue_open(&lane->unexpected);
    list_init(&lane->transfers);
    /* Pairs with the acquire in advance_lanes. */
    atomic_fetch_or_explicit(&lanes_open, 1U << lane->number, memory_order_release);
}

/* The caller has taken the lock by the slow path, as the first use of a lane always does. */
static void run_and_release(struct lane *lane, void (*run)(void *), void *argument)
{
    if (unlikely(!lane->poll_set.doorbell))
        open_lane(lane);
    if (run)
        run(argument);
    work_queue_run(&lane->handed_off);
    biased_lock_release_slow(&lane->lock);
}

bool lane_try_run_contended(struct lane *lane, void (*run)(void *), void *argument)
{
    if (!biased_lock_try_slow(&lane->lock, lane->number))
        return false;
    run_and_release(lane, run, argument);
    return true;
}

static bool try_serve(void *lane)
{
    return lane_try_run_contended(lane, NULL, NULL);
}

void lane_run_contended(struct lane *lane, void (*run)(void *), void *argument)
{
    if (settings.thread_model == THREAD_MODEL_DIRECT) {
        biased_lock_take_slow(&lane->lock, lane->number);
        run_and_release(lane, run, argument);
    } else if (!lane_try_run_contended(lane, run, argument)) {
        hand_off(&lane->handed_off, run, argument, try_serve, lane);
    }
}

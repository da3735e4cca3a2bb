#include "host/idling.h"

#include "host/scheduler.h"

#define LONGEST_TURN MICROSECONDS(1)

/* Of the turns so far, a small share is skipped at once, so that a time limit is not passed by
 * much. */
enum { UNSKIPPED_TURNS = 64, SKIPPED_SHARE = 32, MOST_PAUSES = 7, MOST_YIELDS = 63 };

bool idling_skips_turns = true;

static void disturb(void *process)
{
    scheduler_wake(process, current->core.now);
}

/* Returns how many were skipped. */
static int64_t skip_turns(int64_t most, ticks turn)
{
    struct core *core = &current->core;
    ticks began = core->now;
    current->cache->watcher = (struct watcher){disturb, current};
    scheduler_sleep_until(began + most * turn);
    current->cache->watcher = (struct watcher){0};
    int64_t skipped = (core->now - began + turn - 1) / turn;
    core_wait_until(core, began + skipped * turn);
    return skipped;
}

void idling_end_turn(void)
{
    struct idling *idling = &current->idling;
    core_catch_up(&current->core);
    ticks turn = current->core.now - idling->turn_began;
    idling->empty_turns = turn > LONGEST_TURN ? 0 : idling->empty_turns + 1;
    /* A line that went after this turn had read it has news for the next. */
    if (idling->empty_turns > UNSKIPPED_TURNS && idling_skips_turns && current->has_own_core &&
        idling->lines_taken == current->cache->lines_taken) {
        bool yields = idling->last_step == IDLE_YIELD;
        int64_t share = idling->empty_turns / SKIPPED_SHARE,
                most = yields ? MOST_YIELDS : MOST_PAUSES;
        int64_t skipped = skip_turns(share < most ? share : most, turn);
        idling->empty_turns += skipped;
        current->core.counts[COUNT_YIELDS] += yields ? skipped : 0;
    }
    idling->last_step = IDLE_NONE;
    idling->turn_began = current->core.now;
    idling->lines_taken = current->cache->lines_taken;
}

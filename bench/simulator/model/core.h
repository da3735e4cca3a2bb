/* The clock of one process, on an out-of-order core with x86's ordering.
 *
 * An access that hits takes part of a cycle, which stands for the instructions around it too. One
 * that misses takes one of a few *slots* until its line arrives. The core works on meanwhile, for a
 * *window* of cycles, and only then stalls. So independent misses overlap, except that
 *
 *   - a miss whose address comes from an earlier load's value waits for that load;
 *   - the first miss after a pause ends a spin loop, which no branch predictor foresees;
 *   - stores show in order, after all earlier loads;
 *   - a fence or an atomic update waits for everything before it. */
#pragma once

#include "model/fabric.h"

enum { LOAD_WINDOW_CYCLES = 64, STORE_WINDOW_CYCLES = 192, WINDOW_ENTRIES = 64 };
enum { PREFETCHED_LINES = 4 }; /* a guess: makers give only the most, such as 20 */

/* Misses that the core has not yet had to wait for, oldest first. */
struct window {
    unsigned first, end;
    ticks done; /* when all are */
    struct pending {
        ticks work_limit, arrival;
        uint64_t value; /* what a load gave, or 0 */
    } entries[WINDOW_ENTRIES];
};

struct core {
    ticks now, cycle;
    ticks stalled; /* the part of `now` that was not work */
    bool has_paused;
    struct fabric *fabric;
    int64_t counts[COUNTS];
    struct window loads, stores;
    int next_slot;
    struct slot {
        const struct line *line;
        ticks arrival, kept_until;
        bool is_write;
    } slots[MOST_IN_FLIGHT];
};

/* About one instruction in three accesses memory, and these cores retire four or five a cycle. */
static inline ticks core_access_time(const struct core *core)
{
    return core->cycle * 2 / 3;
}

/* Whether a load, or a store to private memory, takes just that time. */
static inline bool core_hits(const struct core *core, const struct copy *copy, uint64_t lines,
                             int index)
{
    return lines & bit(index) && core->now >= copy->complete_at;
}

/* Adds the stalls that the work so far has run into. Call it before reading `now`. */
void core_catch_up(struct core *core);
void core_wait_until(struct core *core, ticks time);

/* Before a miss: waits for a slot, and for the load that the address may have come from. */
void core_prepare_miss(struct core *core, uint64_t address);

/* These return the time that the line was under way, or 0. They omit the access time. `value` is
 * what a load of 8 bytes gives, and otherwise 0. */
ticks core_load(struct core *core, struct copy *copy, int index, uint64_t value);
ticks core_store(struct core *core, struct copy *copy, int index);
void core_prefetch(struct core *core, struct copy *copy, int index, bool for_writing);

/* An atomic update. Between the two calls the other cores must catch up: until then the line's
 * owner still has it, and so can retry a compare-and-swap that has failed. The trip is all zeros if
 * the core owns the line. */
struct trip core_begin_update(struct core *core, struct copy *copy, int index);
void core_end_update(struct core *core, struct copy *copy, int index);

/* A kernel's lines are limited only by the slots. A load returns its arrival; the last of those
 * goes to core_end_stream. */
ticks core_stream_load(struct core *core, struct copy *copy, int index);
void core_stream_store(struct core *core, struct copy *copy, int index, bool is_non_temporal);
void core_end_stream(struct core *core, ticks loads_done);

void core_finish_loads(struct core *core);
/* Waits for loads and stores, as a fence does. */
void core_finish_all(struct core *core);
void core_pause(struct core *core);

#include "model/core.h"

/* Processes name shared blocks by offsets of some kind, which keep an address's low 16 bits. */
enum { OFFSET_BITS = 16, POINTED_BYTES = 256 };

static ticks work_of(const struct core *core)
{
    return core->now - core->stalled;
}

void core_wait_until(struct core *core, ticks time)
{
    if (time > core->now) {
        core->stalled += time - core->now;
        core->now = time;
    }
}

static struct pending *oldest(struct window *window)
{
    return window->first == window->end ? NULL : &window->entries[window->first % WINDOW_ENTRIES];
}

/* The work beyond a miss's limit could begin only when its line had arrived. */
void core_catch_up(struct core *core)
{
    for (;;) {
        struct pending *load = oldest(&core->loads), *store = oldest(&core->stores);
        bool is_load = !store || (load && load->work_limit <= store->work_limit);
        struct pending *first = is_load ? load : store;
        if (!first || first->work_limit > work_of(core))
            return;
        core_wait_until(core, first->arrival + work_of(core) - first->work_limit);
        (is_load ? &core->loads : &core->stores)->first++;
    }
}

static void await(struct core *core, struct window *window, ticks arrival, uint64_t value)
{
    if (window->end - window->first == WINDOW_ENTRIES) {
        core_wait_until(core, oldest(window)->arrival);
        window->first++;
    }
    int cycles = window == &core->loads ? LOAD_WINDOW_CYCLES : STORE_WINDOW_CYCLES;
    window->entries[window->end++ % WINDOW_ENTRIES] =
        (struct pending){work_of(core) + cycles * core->cycle, arrival, value};
    window->done = later(window->done, arrival);
}

static void finish(struct core *core, struct window *window)
{
    core_wait_until(core, window->done);
    window->first = window->end;
}

void core_finish_loads(struct core *core)
{
    core_catch_up(core);
    finish(core, &core->loads);
}

void core_finish_all(struct core *core)
{
    core_finish_loads(core);
    finish(core, &core->stores);
}

void core_pause(struct core *core)
{
    core_finish_loads(core);
    core->now += core->fabric->hardware.pause;
    core->has_paused = true;
}

static void wait_for_slot(struct core *core)
{
    core_wait_until(core, core->slots[core->next_slot].arrival);
}

void core_prepare_miss(struct core *core, uint64_t address)
{
    core_catch_up(core);
    for (unsigned i = core->loads.first; i != core->loads.end; i++) {
        const struct pending *load = &core->loads.entries[i % WINDOW_ENTRIES];
        if (load->value >> OFFSET_BITS &&
            (address - load->value) % (1 << OFFSET_BITS) < POINTED_BYTES)
            core_wait_until(core, load->arrival);
    }
    wait_for_slot(core);
}

static ticks occupy_slot(struct core *core, struct copy *copy, int index, struct trip trip,
                         bool is_write)
{
    core->slots[core->next_slot] =
        (struct slot){&copy->page->lines[index], trip.arrival,
                      trip.arrival + fabric_hold(trip.latency), is_write};
    if (++core->next_slot == core->fabric->hardware.misses_in_flight)
        core->next_slot = 0;
    copy->complete_at = later(copy->complete_at, trip.arrival);
    core->counts[trip.source]++;
    return trip.arrival;
}

static ticks fetch(struct core *core, struct copy *copy, int index)
{
    wait_for_slot(core);
    return occupy_slot(core, copy, index, fabric_read(core->fabric, copy, index, core->now), false);
}

static ticks acquire(struct core *core, struct copy *copy, int index)
{
    wait_for_slot(core);
    struct trip trip = fabric_ask_to_write(core->fabric, copy, index, core->now);
    fabric_take(copy, index, trip);
    return occupy_slot(core, copy, index, trip, true);
}

static const struct slot *latest_request(const struct core *core, const struct line *line)
{
    int slots = (int)core->fabric->hardware.misses_in_flight;
    for (int age = 0, at = core->next_slot; age < slots; age++) {
        at = (at ? at : slots) - 1;
        if (core->slots[at].line == line)
            return &core->slots[at];
    }
    return NULL;
}

/* The request for a line that has not arrived, or NULL. */
static const struct slot *under_way(const struct core *core, const struct copy *copy, int index)
{
    if (core->now >= copy->complete_at)
        return NULL;
    const struct slot *slot = latest_request(core, &copy->page->lines[index]);
    return slot && slot->arrival > core->now ? slot : NULL;
}

/* A store does not stall its core, so it takes its line as soon as it joins the queue. Those ahead
 * of it in the queue still have their turns. */
static bool may_write(const struct core *core, const struct copy *copy, int index)
{
    if (copy->owned & bit(index))
        return true;
    const struct line *line = &copy->page->lines[index];
    const struct slot *slot = line->queued_until > core->now ? latest_request(core, line) : NULL;
    return slot && slot->is_write && core->now < slot->kept_until;
}

/* A miss on the line after the previous one starts the hardware's prefetcher, within the page. */
static void follow_stream(struct core *core, struct copy *copy, int missed)
{
    int last = missed;
    if (missed > 0 && missed == copy->stream_next)
        while (last < missed + PREFETCHED_LINES && last + 1 < PAGE_LINES &&
               core->slots[core->next_slot].arrival <= core->now)
            core_prefetch(core, copy, ++last, false);
    copy->stream_next = (int8_t)(last + 1);
}

ticks core_load(struct core *core, struct copy *copy, int index, uint64_t value)
{
    core_catch_up(core);
    const struct slot *slot = under_way(core, copy, index);
    bool misses = !(copy->held & bit(index));
    if (!slot && !misses)
        return 0;
    if (slot && slot->is_write && !misses && copy->page->lines[index].is_dirty)
        return 0; /* forwarded from the store */
    ticks began = core->now, arrival = misses ? fetch(core, copy, index) : slot->arrival;
    if (misses)
        follow_stream(core, copy, index);
    if (core->has_paused)
        core_wait_until(core, arrival);
    else
        await(core, &core->loads, arrival, value);
    core->has_paused = false;
    return misses ? arrival - began : 0;
}

ticks core_store(struct core *core, struct copy *copy, int index)
{
    core_catch_up(core);
    const struct slot *slot = under_way(core, copy, index);
    bool misses = !may_write(core, copy, index);
    ticks began = core->now;
    ticks arrival = misses ? acquire(core, copy, index) : slot ? slot->arrival : began;
    ticks shown = later(arrival, later(core->loads.done, core->stores.done));
    if (shown > later(core->now, core->stores.done))
        await(core, &core->stores, shown, 0);
    struct line *line = &copy->page->lines[index];
    line->is_dirty = true;
    line->written_at = later(line->written_at, shown);
    line->queued_until = later(line->queued_until, shown);
    return misses ? arrival - began : 0;
}

struct trip core_begin_update(struct core *core, struct copy *copy, int index)
{
    core_finish_all(core);
    if (may_write(core, copy, index))
        return (struct trip){0};
    struct trip trip = fabric_ask_to_write(core->fabric, copy, index, core->now);
    occupy_slot(core, copy, index, trip, true);
    core_wait_until(core, trip.arrival - trip.latency + fabric_hold(trip.latency));
    return trip;
}

void core_end_update(struct core *core, struct copy *copy, int index)
{
    const struct slot *slot = under_way(core, copy, index);
    core_wait_until(core, slot ? slot->arrival : 0);
    fabric_take(copy, index, (struct trip){.arrival = core->now});
    core->now += core->fabric->hardware.atomic;
    core->has_paused = false;
}

void core_prefetch(struct core *core, struct copy *copy, int index, bool for_writing)
{
    core_catch_up(core);
    struct line *line = &copy->page->lines[index];
    if ((for_writing ? copy->owned : copy->held) & bit(index) || line->written_at > core->now)
        return;
    if (for_writing) {
        acquire(core, copy, index);
        line->is_dirty = false; /* until the store, so that a load waits for the line */
    } else {
        fetch(core, copy, index);
    }
}

ticks core_stream_load(struct core *core, struct copy *copy, int index)
{
    if (!(copy->held & bit(index)))
        return fetch(core, copy, index);
    copy->was_used = true;
    const struct slot *slot = under_way(core, copy, index);
    return slot && !slot->is_write ? slot->arrival : 0;
}

void core_stream_store(struct core *core, struct copy *copy, int index, bool is_non_temporal)
{
    ticks arrival = 0;
    if (is_non_temporal) {
        wait_for_slot(core);
        struct trip trip = fabric_write_to_memory(core->fabric, copy, index, core->now);
        arrival = occupy_slot(core, copy, index, trip, true);
    } else if (copy->owned & bit(index)) {
        copy->was_used = copy->page->lines[index].is_dirty = true;
        arrival = copy->complete_at;
    } else {
        arrival = acquire(core, copy, index);
    }
    core->stores.done = later(core->stores.done, arrival);
}

void core_end_stream(struct core *core, ticks loads_done)
{
    if (loads_done > core->now)
        await(core, &core->loads, loads_done, 0);
    if (core->stores.done > core->now)
        await(core, &core->stores, core->stores.done, 0);
}

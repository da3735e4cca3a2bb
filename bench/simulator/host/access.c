#include "host/access.h"

#include "host/report.h"

#include <string.h>

enum { STREAM_START_CYCLES = 8, LINES_PER_TURN = 16, AWKWARD_DISTANCES = 32 };

static int index_of(uintptr_t address)
{
    return (int)(address / LINE_BYTES % PAGE_LINES);
}

/* Returns when the access is the earliest one that others could notice. */
static void await_turn(const struct copy *copy, uint64_t lines, uintptr_t address, ticks slack)
{
    bool misses = !(lines & bit(index_of(address)));
    if (misses)
        core_prepare_miss(&current->core, address);
    else
        core_catch_up(&current->core);
    schedule(!copy->is_shared ? RUN_AHEAD : misses ? 0 : slack);
}

/* A read queues behind the writers, and sees all that the last one writes before the request has
 * reached it. That time is part of the read's latency, so the clock goes back by it. Returns the
 * time in the queue. */
static ticks await_writers(const struct copy *copy, int index)
{
    struct core *core = &current->core;
    ticks waited = copy->page->lines[index].queued_until - core->now;
    if (waited <= 0)
        return 0;
    ticks hold = fabric_hold(fabric_latency_from_writer(&fabric, copy, index));
    core_wait_until(core, core->now + waited);
    spend(hold);
    schedule(0);
    spend(-hold);
    return waited;
}

/* These three return how long the line took to come. */
static ticks load(struct copy *copy, uintptr_t address, size_t bytes, bool is_atomic)
{
    struct core *core = &current->core;
    int index = index_of(address);
    await_turn(copy, copy->held, address, is_atomic ? access_slack() : RUN_AHEAD);
    ticks waited = copy->held & bit(index) ? 0 : await_writers(copy, index);
    uint64_t value = 0;
    if (bytes == sizeof value)
        memcpy(&value, (const void *)address, sizeof value);
    return waited + core_load(core, copy, index, memory_is_hosts(value) ? 0 : value);
}

static ticks store(struct copy *copy, uintptr_t address)
{
    await_turn(copy, copy->owned, address, access_slack());
    return core_store(&current->core, copy, index_of(address));
}

static ticks update(struct copy *copy, uintptr_t address)
{
    struct core *core = &current->core;
    core->counts[COUNT_ATOMICS] += copy->is_shared;
    core_finish_all(core);
    await_turn(copy, copy->owned, address, 0);
    ticks began = core->now;
    struct trip trip = core_begin_update(core, copy, index_of(address));
    schedule(copy->is_shared ? 0 : RUN_AHEAD);
    core_end_update(core, copy, index_of(address));
    return later(0, trip.arrival - began);
}

static void access_line(uintptr_t address, size_t bytes, enum access access, uintptr_t site)
{
    struct tally before = report_tally();
    struct copy *copy = memory_translate(current, address, access >= ACCESS_STORE);
    if (!copy) {
        schedule(RUN_AHEAD);
        return;
    }
    copy->was_used = true;
    ticks fault = current->core.now - before.time;
    if (access == ACCESS_ATOMIC_LOAD && copy->is_shared && current->idling.last_step)
        idling_end_turn();
    ticks wait = access == ACCESS_UPDATE ? update(copy, address)
                 : access == ACCESS_STORE
                     ? store(copy, address)
                     : load(copy, address, bytes, access == ACCESS_ATOMIC_LOAD);
    if (wait || (copy->is_shared && access >= ACCESS_STORE))
        current->idling.empty_turns = 0;
    report_charge(site, before, fault + wait);
}

void access_slowly(uintptr_t address, size_t bytes, enum access access, uintptr_t site)
{
    access_line(address, bytes, access, site);
    if (!memory_is_simulated((const void *)address))
        return;
    for (uintptr_t next = (address | (LINE_BYTES - 1)) + 1; next < address + bytes;
         next += LINE_BYTES) {
        spend(core_access_time(&current->core));
        access_line(next, 1, access, site);
    }
}

void access_prefetch(const void *pointer, bool for_writing)
{
    uintptr_t address = (uintptr_t)pointer;
    struct copy *copy = memory_translate_if_present(address);
    spend(core_access_time(&current->core));
    if (!copy || (for_writing ? copy->owned : copy->held) & bit(index_of(address)))
        return;
    core_prepare_miss(&current->core, address);
    schedule(copy->is_shared ? access_slack() : RUN_AHEAD);
    core_prefetch(&current->core, copy, index_of(address), for_writing);
}

void access_flush(const void *pointer)
{
    struct copy *copy = memory_translate(current, (uintptr_t)pointer, false);
    if (copy)
        page_invalidate_line(copy->page, index_of((uintptr_t)pointer), NULL);
}

/* Goes through the lines of one operand. */
struct cursor {
    struct process *owner;
    uintptr_t next, end;
    struct copy *copy;
};

static struct cursor cursor_for(struct operand operand, size_t bytes)
{
    uintptr_t start = (uintptr_t)operand.start;
    if (start && !memory_is_simulated(operand.start))
        start = PAGE_BYTES; /* any fixed place outside the model */
    return (struct cursor){operand.owner ? operand.owner : current, start - start % LINE_BYTES,
                           start ? start + bytes : 0, NULL};
}

/* Returns the next line's index in cursor->copy, or -1 if there is none to model. */
static inline int advance(struct cursor *cursor, bool is_write)
{
    uintptr_t address = cursor->next;
    if (address >= cursor->end)
        return -1;
    if (!cursor->copy || address % PAGE_BYTES == 0)
        cursor->copy = memory_translate(cursor->owner, address, is_write);
    cursor->next += LINE_BYTES;
    return cursor->copy ? index_of(address) : -1;
}

static inline ticks load_next(struct cursor *cursor)
{
    int index = advance(cursor, false);
    return index < 0 ? 0 : core_stream_load(&current->core, cursor->copy, index);
}

void access_stream(const struct stream *stream, uintptr_t site)
{
    struct core *core = &current->core;
    struct cursor out = cursor_for(stream->out, stream->bytes);
    struct cursor left = cursor_for(stream->left, stream->bytes);
    struct cursor right = cursor_for(stream->right, stream->bytes);
    int operands = !!out.end + !!left.end + !!right.end;
    ticks step = fabric.hardware.copy * operands / 2 * later(1, stream->slowdown), loads_done = 0;
    spend(STREAM_START_CYCLES * core->cycle);
    core_prepare_miss(core, (left.end ? left : out).next + LINE_BYTES - 1);
    struct tally before = report_tally();
    for (int line = 0; out.next < out.end || left.next < left.end || right.next < right.end;
         line++) {
        if (line % LINES_PER_TURN == 0)
            schedule(line ? RUN_AHEAD : access_slack());
        spend(step);
        loads_done = later(loads_done, load_next(&left));
        loads_done = later(loads_done, load_next(&right));
        int index = advance(&out, true);
        if (index >= 0)
            core_stream_store(core, out.copy, index, stream->is_non_temporal);
    }
    core_end_stream(core, loads_done);
    current->idling.empty_turns = 0;
    report_charge(site, before, later(core->now, loads_done) - before.time);
}

int access_string_slowdown(const void *to, const void *from)
{
    if (!memory_is_simulated(to) || !memory_is_simulated(from))
        return 1;
    uintptr_t distance = ((uintptr_t)to - (uintptr_t)from) % PAGE_BYTES;
    return distance > 0 && distance < AWKWARD_DISTANCES ? (int)fabric.hardware.string_slowdown : 1;
}

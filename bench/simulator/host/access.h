/* The current process's accesses to memory. Each function returns at the moment when the real
 * access is to be made. `site` is the address of the code that makes it. */
#pragma once

#include "host/scheduler.h"

/* How far a process may get ahead of the others where they cannot tell. It saves switching. */
#define RUN_AHEAD NANOSECONDS(200)

enum access { ACCESS_LOAD, ACCESS_ATOMIC_LOAD, ACCESS_STORE, ACCESS_UPDATE };

void access_slowly(uintptr_t address, size_t bytes, enum access access, uintptr_t site);

/* A store takes at least this long to show on another core, so a load that hits may be that far
 * ahead and still give a value that it could have given. */
static inline ticks access_slack(void)
{
    return fabric.hardware.same_l3;
}

static inline __attribute__((always_inline)) void
access_memory(const volatile void *pointer, size_t bytes, enum access access, uintptr_t site)
{
    uintptr_t address = (uintptr_t)pointer;
    struct core *core = &current->core;
    const struct tlb_entry *entry = memory_tlb_entry(&current->space, address);
    core->now += core_access_time(core);
    if (access != ACCESS_UPDATE && entry->page == address / PAGE_BYTES &&
        address % LINE_BYTES + bytes <= LINE_BYTES) {
        struct copy *copy = entry->copy;
        uint64_t lines = access != ACCESS_STORE ? copy->held : copy->is_shared ? 0 : copy->owned;
        bool polls = access == ACCESS_ATOMIC_LOAD && copy->is_shared;
        if (core_hits(core, copy, lines, address / LINE_BYTES % PAGE_LINES) &&
            core->now <= horizon + (polls ? access_slack() : RUN_AHEAD) &&
            !(polls && current->idling.last_step)) {
            copy->was_used = true;
            return;
        }
    }
    access_slowly(address, bytes, access, site);
}

void access_prefetch(const void *pointer, bool for_writing);
void access_flush(const void *pointer);

/* A kernel that reads up to two ranges and writes up to one, all of the same length. */
struct stream {
    struct operand {
        const void *start;     /* NULL if there is none */
        struct process *owner; /* NULL for the current one */
    } out, left, right;
    size_t bytes;
    bool is_non_temporal;
    int slowdown; /* of each line, as a factor; 0 for none */
};

void access_stream(const struct stream *stream, uintptr_t site);

/* The factor for a copy by x86's string instruction. */
int access_string_slowdown(const void *to, const void *from);

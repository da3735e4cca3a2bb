/* Pages: who has them mapped, and on which node they lie. */
#include "host/memory.h"

#include "guest/simulator.h"
#include "host/process.h"

#include <linux/mempolicy.h>
#include <string.h>

/* Linux maps the neighbours of a file's page that is read. The costs are guesses, as fractions of
 * the fault that makes and clears a page. */
enum { FAULT_AROUND_PAGES = 16 };
enum { MAPPING_SHARE = 2, FREEING_SHARE = 4, TABLE_ENTRY_SHARE = 32 };

struct frame {
    bool exists, is_settled;
    uint64_t mapped[MOST_RANKS / 64]; /* a bit for each rank */
    struct page page;
};

static struct table frames;

static struct placed_range {
    uint64_t key, pages;
    struct policy policy;
} * placed_ranges;
static size_t placed_count;

static uint64_t pages_in(size_t bytes)
{
    return (bytes + PAGE_BYTES - 1) / PAGE_BYTES;
}

static bool is_mapped(const struct frame *frame, int rank)
{
    return frame && frame->mapped[rank / 64] & bit(rank % 64);
}

static void set_mapped(struct frame *frame, int rank)
{
    frame->mapped[rank / 64] |= bit(rank % 64);
}

void memory_set_policy(uint64_t key, size_t bytes, struct policy policy)
{
    placed_ranges = resized(placed_ranges, placed_count + 1, sizeof *placed_ranges);
    placed_ranges[placed_count++] = (struct placed_range){key, pages_in(bytes), policy};
}

static struct policy policy_for(const struct process *owner, uint64_t key)
{
    for (size_t i = placed_count; i-- > 0;)
        if (key - placed_ranges[i].key < placed_ranges[i].pages)
            return placed_ranges[i].policy.mode == MPOL_DEFAULT ? owner->space.policy
                                                                : placed_ranges[i].policy;
    return owner->space.policy;
}

static int node_for(const struct process *owner, uint64_t key)
{
    struct policy policy = policy_for(owner, key);
    int local = current->cache->node;
    if (!policy.nodes || (policy.mode != MPOL_INTERLEAVE && policy.nodes & bit(local)))
        return local;
    if (policy.mode == MPOL_INTERLEAVE)
        for (uint64_t skipped = key % __builtin_popcountll(policy.nodes); skipped > 0; skipped--)
            policy.nodes &= policy.nodes - 1;
    return __builtin_ctzll(policy.nodes);
}

static struct frame *frame_for(uint64_t key)
{
    struct frame *frame = table_find(&frames, key);
    if (!frame) {
        frame = zeroed(1, sizeof *frame);
        frame->page.key = key;
        frame->page.is_shared = memory_key_is_shared(key);
        table_add(&frames, key, frame);
    }
    return frame;
}

static void map_neighbours(int rank, uint64_t key)
{
    for (int i = 0; i < FAULT_AROUND_PAGES; i++) {
        struct frame *frame = table_find(&frames, key - key % FAULT_AROUND_PAGES + i);
        if (frame && frame->exists && !is_mapped(frame, rank)) {
            set_mapped(frame, rank);
            spend(fabric.hardware.page_fault / TABLE_ENTRY_SHARE);
        }
    }
}

static void fault(const struct process *owner, struct frame *frame, bool is_write)
{
    set_mapped(frame, owner->rank);
    if (frame->is_settled)
        return;
    core_finish_all(&current->core);
    current->core.counts[COUNT_PAGE_FAULTS]++;
    if (frame->exists) {
        spend(fabric.hardware.page_fault / MAPPING_SHARE);
        if (!is_write)
            map_neighbours(owner->rank, frame->page.key);
        return;
    }
    frame->exists = true;
    frame->page.node = node_for(owner, frame->page.key);
    fabric_clear_page(&fabric, cache_copy_of(current->cache, &frame->page), current->core.now);
    spend(fabric.hardware.page_fault);
}

static struct copy *walk(struct process *owner, uintptr_t address, bool is_write)
{
    uint64_t key = owner->rank == LAUNCHER ? 0 : memory_key_at(&owner->space, address);
    if (!key)
        return NULL;
    struct frame *frame = frame_for(key);
    if (address < owner->space.image_end)
        frame->page.node = owner->cache->node;
    else if (!is_mapped(frame, owner->rank))
        fault(owner, frame, is_write);
    return cache_copy_of(current->cache, &frame->page);
}

struct copy *memory_translate(struct process *owner, uintptr_t address, bool is_write)
{
    if (owner != current)
        return walk(owner, address, is_write);
    struct tlb_entry *entry = memory_tlb_entry(&owner->space, address);
    if (entry->page == address / PAGE_BYTES)
        return entry->copy;
    struct copy *copy = walk(owner, address, is_write);
    if (copy)
        *entry = (struct tlb_entry){address / PAGE_BYTES, copy};
    return copy;
}

static bool is_present(const struct frame *frame)
{
    return frame && (frame->is_settled || is_mapped(frame, current->rank));
}

struct copy *memory_translate_if_present(uintptr_t address)
{
    struct address_space *space = &current->space;
    if (memory_tlb_entry(space, address)->page != address / PAGE_BYTES &&
        !is_present(table_find(&frames, memory_key_at(space, address))))
        return NULL;
    return memory_translate(current, address, false);
}

EXPORTED void simulator_settle(void)
{
    for (size_t i = 0; i < frames.room; i++) {
        struct frame *frame = frames.entries[i].value;
        if (frame)
            frame->is_settled = frame->exists;
    }
}

static void unmap_frame(struct frame *frame, int rank, bool flushed[MOST_RANKS])
{
    if (!is_mapped(frame, rank))
        return;
    frame->is_settled = false;
    frame->mapped[rank / 64] &= ~bit(rank % 64);
    spend(fabric.hardware.page_fault / TABLE_ENTRY_SHARE);
    if (!flushed[rank]) {
        memset(ranks[rank]->space.tlb, 0xff, sizeof ranks[rank]->space.tlb);
        /* Another core is interrupted to flush its TLB. */
        spend(rank == current->rank ? 0 : fabric.hardware.system_call);
    }
    flushed[rank] = true;
}

static void drop_frame(struct frame *frame, bool frees, bool flushed[MOST_RANKS])
{
    if (!frame || !frame->exists)
        return;
    if (!frees) {
        unmap_frame(frame, current->rank, flushed);
        return;
    }
    for (int rank = 0; rank < rank_count; rank++)
        unmap_frame(frame, rank, flushed);
    frame->exists = frame->is_settled = false;
    fabric_forget_page(&frame->page);
    spend(fabric.hardware.page_fault / FREEING_SHARE);
}

static void drop_frames(uint64_t key, uint64_t pages, bool frees)
{
    bool flushed[MOST_RANKS] = {false};
    if (pages < frames.room) {
        for (uint64_t i = 0; i < pages; i++)
            drop_frame(table_find(&frames, key + i), frees, flushed);
    } else {
        for (size_t i = 0; i < frames.room; i++)
            if (frames.entries[i].key - key < pages)
                drop_frame(frames.entries[i].value, frees, flushed);
    }
}

void memory_discard(uint64_t key, size_t bytes)
{
    drop_frames(key, pages_in(bytes), true);
}

void memory_release(uint64_t key, size_t bytes)
{
    drop_frames(key, pages_in(bytes), !memory_key_is_shared(key));
}

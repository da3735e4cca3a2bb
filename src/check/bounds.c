#include "check/bounds.h"

#include "base/asan.h"
#include "base/error.h"
#include "base/fork.h"
#include "base/memory.h"
#include "base/thread.h"
#include "base/tree.h"
#include "base/valgrind.h"
#include "check/pieces.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Of pieces. */
static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks;

bool bounds_are_known(void)
{
    return asan_watches_program_only() || under_memcheck();
}

/* A forked child, which might find the lock taken, leaves the blocks alone. */
static bool follows_blocks(void)
{
    return bounds_are_known() && !fork_depth();
}

static struct piece *block_at(uintptr_t address)
{
    return tree_find(&blocks, &(struct piece){address, address + 1}, pieces_compare);
}

void bounds_add_block(const void *start, size_t bytes)
{
    struct piece block = {(uintptr_t)start, (uintptr_t)start + bytes};
    if (!follows_blocks() || bytes == 0)
        return;
    pthread_mutex_lock(&blocks_lock);
    tree_insert(&blocks, memory_copy(&block, sizeof block), pieces_compare);
    pthread_mutex_unlock(&blocks_lock);
}

void bounds_remove_block(const void *start)
{
    if (!follows_blocks())
        return;
    pthread_mutex_lock(&blocks_lock);
    struct piece *block = block_at((uintptr_t)start);
    if (block && block->start == (uintptr_t)start) {
        tree_remove(&blocks, block, pieces_compare);
        free(block);
    }
    pthread_mutex_unlock(&blocks_lock);
}

static bool check_block(uintptr_t start, size_t bytes, bool is_write)
{
    pthread_mutex_lock(&blocks_lock);
    const struct piece *found = block_at(start);
    struct piece block = found ? *found : (struct piece){0};
    pthread_mutex_unlock(&blocks_lock);
    if (!found || bytes <= block.end - start)
        return true;
    warn("%s reaches beyond the %" PRIuPTR " bytes at %#" PRIxPTR
         " that MPI_Alloc_mem or MPI_Win_allocate gave; check its count",
         this_thread.call ? this_thread.call : "a receive", block.end - block.start, block.start);
    if (under_memcheck())
        memcheck_report((void *)block.end);
    else
        asan_report((void *)block.end, bytes, is_write);
    return false;
}

static bool is_mapped(uintptr_t address)
{
    unsigned char is_resident;
    return mincore((void *)(address - address % getpagesize()), 1, &is_resident) == 0 ||
           errno != ENOMEM;
}

/* In steps, so that a wild count ends at the first redzone, or where the memory does. */
static bool check_with_asan(uintptr_t start, size_t bytes, bool is_write)
{
    const void *bad = NULL;
    for (size_t done = 0; !bad && done < bytes; done += MIB) {
        const void *step = (const void *)(start + done);
        bad = done > 0 && !is_mapped(start + done)
                  ? step
                  : asan_first_poisoned(step, min64((int64_t)(bytes - done), MIB));
    }
    if (bad)
        asan_report(bad, bytes, is_write);
    return !bad;
}

bool bounds_check_bytes(const void *start, size_t bytes, bool is_write)
{
    if (follows_blocks() && !check_block((uintptr_t)start, bytes, is_write))
        return false;
    if (asan_watches_program_only())
        return check_with_asan((uintptr_t)start, bytes, is_write);
    return !under_memcheck() || memcheck_check(start, bytes);
}

bool bounds_check(const struct payload *payload, bool is_write)
{
    if (!bounds_are_known())
        return true;
    struct piece_walk walk = piece_walk_of(payload, INT64_MAX);
    for (struct piece piece; piece_walk_next(&walk, &piece);)
        if (!bounds_check_bytes((void *)piece.start, piece.end - piece.start, is_write))
            return false;
    return true;
}

/* Without a limit, the main thread's stack is said to reach down to the next mapping. */
enum { DEEPEST_ENDED_FRAME = 64 * MIB };

static _Thread_local struct {
    struct piece whole;
    uintptr_t frame;
} stack __attribute__((tls_model("initial-exec")));

void bounds_note_frame(const void *frame)
{
    stack.frame = (uintptr_t)frame;
}

static struct piece find_own_stack(void)
{
    pthread_attr_t attributes;
    void *start;
    size_t bytes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return (struct piece){1, 1};
    pthread_attr_getstack(&attributes, &start, &bytes);
    pthread_attr_destroy(&attributes);
    return (struct piece){(uintptr_t)start, (uintptr_t)start + bytes};
}

/* A coroutine runs on another stack than its thread's, whose size is unknown. */
bool bounds_is_in_ended_frame(uintptr_t address)
{
    if (address >= stack.frame || stack.frame - address > DEEPEST_ENDED_FRAME)
        return false;
    if (!stack.whole.end)
        stack.whole = find_own_stack();
    return address >= stack.whole.start && stack.frame < stack.whole.end;
}

const char *bounds_why_gone(uintptr_t address)
{
    if (bounds_is_in_ended_frame(address))
        return "in a function that has returned";
    return is_mapped(address) ? NULL : "not allocated";
}

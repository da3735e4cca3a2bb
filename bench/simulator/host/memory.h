/* The kernel's part in memory: mappings, page tables, page faults and NUMA policies.
 *
 * Each process has a fixed region of the host's address space, and really maps its memory there, so
 * addresses are the same in every run. A page's *key* is its address, or if it is shared its place
 * in its file. Anything else, such as the C library's own data, is always in the cache. */
#pragma once

#include "model/cache.h"

#include <sys/types.h>

enum { TLB_ENTRIES = 512 };

struct policy {
    int mode; /* MPOL_ */
    uint64_t nodes;
};

struct address_space {
    struct tlb_entry {
        uintptr_t page;
        struct copy *copy;
    } tlb[TLB_ENTRIES];         /* saves the host's time; a miss costs the process nothing */
    uintptr_t start, image_end; /* the program comes first, and takes no page faults */
    struct mapping {
        uintptr_t start, end;
        uint64_t key; /* of its first page */
    } * mappings;     /* in order */
    int mapping_count;
    struct policy policy;
};

struct process;

void memory_open(struct address_space *space, int rank);
/* Whether the address lies in any process's region. */
bool memory_is_simulated(const void *address);
/* Whether the number could be one of the host's own addresses. */
bool memory_is_hosts(uint64_t number);

/* Like mmap and munmap. */
void *memory_map(struct address_space *space, void *wanted, size_t bytes, int access, int flags,
                 int fd, off_t offset);
int memory_unmap(struct address_space *space, void *start, size_t bytes);
/* Ends the simulation if it fails. */
void *memory_map_private(struct address_space *space, size_t bytes);

/* The key of the address's page, or 0 if that is not mapped. */
uint64_t memory_key_at(const struct address_space *space, uintptr_t address);
uint64_t memory_key_in_file(int fd, off_t offset);
bool memory_key_is_shared(uint64_t key);

/* These charge the current process. The first frees pages, for all that map them; the second only
 * takes them out of its page table. */
void memory_discard(uint64_t key, size_t bytes);
void memory_release(uint64_t key, size_t bytes);
void memory_set_policy(uint64_t key, size_t bytes, struct policy policy);

static inline struct tlb_entry *memory_tlb_entry(struct address_space *space, uintptr_t address)
{
    uintptr_t page = address / PAGE_BYTES;
    return &space->tlb[(page ^ page / TLB_ENTRIES) % TLB_ENTRIES];
}

/* The current core's copy of a page of `owner`'s, after any fault. NULL if the address is
 * outside the model, where it differs from run to run, so that nothing may depend on it. */
struct copy *memory_translate(struct process *owner, uintptr_t address, bool is_write);
/* NULL instead of a fault. */
struct copy *memory_translate_if_present(uintptr_t address);

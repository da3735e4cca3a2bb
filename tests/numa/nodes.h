/* Asking the kernel where things are. Sets of CPUs and nodes are bit masks. */
#ifndef TESTS_NUMA_NODES_H
#define TESTS_NUMA_NODES_H

#include "check.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096, KIB = 1024, MIB = KIB * KIB };

/* The page must be present in this process. */
static inline uint64_t node_bit_of(const void *address)
{
    int node = -1;
    CHECK(syscall(SYS_move_pages, 0, 1UL, &address, NULL, &node, 0) == 0 && node >= 0);
    return UINT64_C(1) << node;
}

/* Writes to the pages that lie wholly in the range, and gives their nodes. */
static inline uint64_t nodes_after_writing(void *base, size_t bytes)
{
    uint64_t nodes = 0;
    for (size_t at = -(uintptr_t)base % PAGE; at + PAGE <= bytes; at += PAGE) {
        ((volatile char *)base)[at] = 1;
        nodes |= node_bit_of((char *)base + at);
    }
    return nodes;
}

/* Small pages, so that a little memory is enough to show interleaving. */
static inline void *private_pages(size_t bytes)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    madvise(pages, bytes, MADV_NOHUGEPAGE);
    return pages;
}

static inline void print_list(uint64_t set)
{
    const char *comma = "";
    for (int first = 0, last; first < 63; first = last + 1) {
        last = first;
        if (!(set >> first & 1))
            continue;
        while (last < 62 && set >> (last + 1) & 1)
            last++;
        last > first ? printf("%s%d-%d", comma, first, last) : printf("%s%d", comma, first);
        comma = ",";
    }
    if (!set)
        printf("none");
}

/* Rank 0 prints a line such as "cpus: 0-3 4-7", with a list for each rank. */
static inline void report(const char *what, uint64_t set)
{
    uint64_t sets[64];
    MPI_Gather(&set, 1, MPI_UINT64_T, sets, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    if (world_rank != 0)
        return;
    printf("%s:", what);
    for (int rank = 0; rank < world_size; rank++) {
        putchar(' ');
        print_list(sets[rank]);
    }
    putchar('\n');
}

#endif

/* For tests that the library hoards no memory. */
#ifndef TESTS_P2P_HEAP_USE_H
#define TESTS_P2P_HEAP_USE_H

#include "../heap_info.h"

enum { MIB = 1 << 20 };

static inline size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

#endif

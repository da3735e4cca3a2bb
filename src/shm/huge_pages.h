/* Huge pages for the program's large blocks, which make random access about twice as quick.
 *
 * Kernels mostly give shared memory none by themselves, and asking for one commits all its 2 MiB.
 * So the trim thread (trim.h) looks at each block now and then, ever more seldom, and has the
 * kernel *collapse* the ranges whose small pages have all been touched. That takes Linux 6.1. */
#ifndef HEARTH_SHM_HUGE_PAGES_H
#define HEARTH_SHM_HUGE_PAGES_H

#include <stddef.h>

struct huge_watch;

/* NULL if the block is too small, or the kernel too old. End the watch before freeing the block. */
struct huge_watch *huge_watch_begin(void *block, size_t bytes);
void huge_watch_end(struct huge_watch *watch);

#endif

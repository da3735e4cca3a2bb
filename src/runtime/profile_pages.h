/* Which NUMA nodes this process's pages lie on, as the kernel reports. */
#ifndef HEARTH_RUNTIME_PROFILE_PAGES_H
#define HEARTH_RUNTIME_PROFILE_PAGES_H

#include "observe/profile.h"

/* Replaces `kept` if the process has more memory now: programs free their arrays before the end. */
void pages_keep_most(struct page_tally kept[MAX_NODES]);

#endif

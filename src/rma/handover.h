/* Copying into shared memory that another process is going to read.
 *
 * Streaming stores (copy/streaming.h) pay if the destination is in a distant cache or in none, and
 * lose if it is still in this core's. That depends on what the target has read since the last put,
 * which only the memory knows. So a large copy times a load of one line of its destination, the
 * *witness*. That line always gets ordinary stores, and so is near again next time unless somebody
 * has taken it. */
#ifndef HEARTH_RMA_HANDOVER_H
#define HEARTH_RMA_HANDOVER_H

#include "rma/update.h"

enum { HANDOVER_LARGE_BYTES = 8 * KIB };

void handover_copy_large(char *to, const char *from, size_t bytes);

ALWAYS_INLINE void handover_copy(void *to, const void *from, size_t bytes)
{
    if (likely(bytes < HANDOVER_LARGE_BYTES))
        update_copy(to, from, bytes);
    else
        handover_copy_large(to, from, bytes);
}

#endif

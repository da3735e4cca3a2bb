#include "rma/latch.h"

void latch_take_contended(struct latch *latch)
{
    struct wait wait = brief_wait();
    while (atomic_load_explicit(&latch->is_held, memory_order_relaxed) || !latch_try(latch))
        progress_wait(&wait);
}

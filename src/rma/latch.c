#include "rma/latch.h"

void latch_take_contended(struct latch *latch)
{
    struct wait wait = brief_wait();
    while (!latch_try_if_free(latch))
        progress_wait(&wait);
}

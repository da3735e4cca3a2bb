#include "rma/gate.h"

void gate_close(const struct win *win, int rank)
{
    struct gate *gate = gate_of(win, rank);
    gate_forget_words(gate);
    atomic_store_explicit(&gate->open_zones, 0, memory_order_seq_cst);
    struct wait wait = brief_wait();
    for (int origin = 0; origin < win->size; origin++) {
        atomic_int *passing = &win->targets[origin].member->passing;
        while (atomic_load_explicit(passing, memory_order_seq_cst) == rank + 1)
            progress_wait(&wait);
    }
}

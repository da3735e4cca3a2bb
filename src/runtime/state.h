/* Opening and closing the library. The world model and each session hold it open. */
#ifndef HEARTH_RUNTIME_STATE_H
#define HEARTH_RUNTIME_STATE_H

#include "base/compiler.h"

#include <stdatomic.h>

extern atomic_int runtime_holders HIDDEN;

static inline bool runtime_is_open(void)
{
    return atomic_load_explicit(&runtime_holders, memory_order_relaxed) > 0;
}

/* The first call joins the job. Every thread level is granted. Returns an error class. */
int runtime_open(int thread_level);
/* The last holder runs what was given to cleanup_add. */
void runtime_close(void);

/* MPI_Init and MPI_Finalize. They return an error class. */
int runtime_init_world(int thread_level);
int runtime_finalize_world(void);

bool runtime_world_is_initialized(void);
bool runtime_world_is_finalized(void);
int runtime_thread_level(void);
/* What MPI_Init provided, which later sessions leave as it is. */
int runtime_world_thread_level(void);
bool runtime_is_main_thread(void);

#endif

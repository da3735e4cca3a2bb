/* A process whose parts were built for different MPI ABIs. The loader binds all their calls to one
 * library, which then gets handles that it cannot know.
 *
 * A part that makes no call does no harm, so a mix is looked for when a call has failed. At start
 * it ends the process only if the calls would go to a library that is not Hearth's. */
#ifndef HEARTH_RUNTIME_ABI_MIX_H
#define HEARTH_RUNTIME_ABI_MIX_H

#include "base/compiler.h"

#include <stdatomic.h>

enum { COMM_WORLD_OF_MPICH = 0x44000000 };

extern _Atomic uintptr_t abi_mix_last_handle HIDDEN;

/* For a handle that names no object. Code that is linked into the program shows no other sign of
 * its ABI. The call may ignore the argument, so this only keeps it for abi_mix_check. */
static inline void abi_mix_note_handle(uintptr_t handle)
{
    atomic_store_explicit(&abi_mix_last_handle, handle, memory_order_relaxed);
}

/* If a mix can explain the error, names its parts and ends the job, whatever the error handler. */
void abi_mix_check(const char *call, int error);

#endif

/* A process whose parts were built for different MPI ABIs. The loader binds all their calls to one
 * library, which then gets handles that it cannot know.
 *
 * A part that makes no call does no harm, so a mix is looked for only when a call has failed. */
#ifndef HEARTH_RUNTIME_ABI_MIX_H
#define HEARTH_RUNTIME_ABI_MIX_H

/* If a mix can explain the error, names its parts and ends the job, whatever the error handler. */
void abi_mix_check(const char *call, int error);

/* Likewise for a bad handle that is one of MPICH's constants. Code in an archive shows no other
 * sign. */
void abi_mix_check_handle(const char *call, const void *handle);

#endif

/* The shared memory that a program gets from MPI_Alloc_mem or with a window, and the info keys that
 * align and place it. With no key, it follows the process's memory policy, as its other memory
 * does; and with no policy it lies on the process's node, whichever rank touches it first.
 *
 * Functions that return an int return an error class. */
#ifndef HEARTH_RMA_USER_MEMORY_H
#define HEARTH_RMA_USER_MEMORY_H

#include "object/info.h"
#include "shm/job.h"
#include "topo/memory_policy.h"

#define HINT_ALIGNMENT "mpi_minimum_memory_alignment"
#define HINT_MEMBIND "hearth_membind"

struct memory_hints {
    int64_t alignment;
    bool has_policy;
    struct memory_policy policy; /* resolved */
};

int memory_hints_read(const struct info *info, struct memory_hints *hints);

/* All zeros is none. */
struct user_memory {
    shared_address start; /* in this process's job */
    shared_address block;
    size_t block_bytes;
    bool has_policy; /* which must not outlive it */
    struct huge_watch *huge_watch;
};

enum user_memory_kind {
    USER_MEMORY_RAW, /* for MPI_Alloc_mem */
    USER_MEMORY_ZEROED,
    USER_MEMORY_JOINT, /* zeroed, for several ranks, which each place their part */
};

int user_memory_allocate(struct user_memory *memory, enum user_memory_kind kind, size_t bytes,
                         const struct memory_hints *hints);
/* Leaves none. */
void user_memory_free(struct user_memory *memory);

/* The caller's part of joint memory in `job`, before anything is stored there. The owner must set
 * `has_policy` if any rank's hints have one. */
int user_memory_place_part(struct job *job, shared_address part, size_t bytes,
                           const struct memory_hints *hints);
/* Memory that the program already has, private or shared. Its contents stay. */
int user_memory_place_existing(void *base, size_t bytes, const struct memory_hints *hints);

#endif

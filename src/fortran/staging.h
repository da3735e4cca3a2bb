/* Contiguous copies of array sections, for the calls in which no datatype can describe a section.
 *
 * A stage is filled from its section before the operation, and delivered to it afterwards. When
 * the operation outlasts the call, its request, window or file holds the stage, and the procedures
 * that complete operations look here. Such a stage delivers only the bytes that changed, since the
 * program may meanwhile use the parts of the section that the operation does not write. */
#ifndef HEARTH_FORTRAN_STAGING_H
#define HEARTH_FORTRAN_STAGING_H

#include "fortran/binding.h"
#include "fortran/section.h"

#include <stdatomic.h>

enum holder {
    HELD_BY_CALL,
    HELD_BY_REQUEST,
    HELD_BY_PERSISTENT_REQUEST,
    HELD_BY_PARTITIONED_REQUEST,
    HELD_BY_WINDOW,
    HELD_BY_FILE,
};

enum { EVERY_TARGET = INT32_MIN, NO_TARGET };

/* Where an operation goes, if it is one-sided. A flush completes it, whatever holds its stage. */
struct one_sided {
    MPI_Fint win;
    int target; /* NO_TARGET for other operations */
};

struct stage;

/* `written` says whether the operation may write to the buffer. */
struct stage *stage_create(const struct section *section, bool written, enum holder holder);
void *stage_data(struct stage *stage);

/* Delivers and frees a stage that nothing holds. */
void stage_finish(struct stage *stage);

/* Gives the stage to the object `handle`. */
void stage_hold(struct stage *stage, MPI_Fint handle, struct one_sided access);

/* Most programs never have a stage held, and pay only for this test. Relaxed order is enough: a
 * thread that uses a request has synchronized with the thread that made it. */
extern _Atomic int stages_held __attribute__((visibility("hidden")));

static inline bool staging_in_use(void)
{
    return __builtin_expect(atomic_load_explicit(&stages_held, memory_order_relaxed), 0);
}

/* These two go around a call that may complete or free requests. The stages are found beforehand,
 * because afterwards another thread may have been given the same handle. */
struct stage *staging_watch(const MPI_Fint *requests, int count);
void staging_settle(struct stage *watched);

/* Before requests are started, or partitions marked ready. */
void staging_refill(enum holder holder, const MPI_Fint *requests, int count);

/* After a partition has arrived. */
void staging_deliver_partitions(MPI_Fint request);

/* These two go around a call that completes a window's operations. The mark, never 0 while a stage
 * is held, leaves out those that other threads start meanwhile. */
uint64_t staging_mark(void);
void staging_complete_window(MPI_Fint win, int target, uint64_t mark);

/* After a split collective has ended. */
void staging_complete_file(MPI_Fint fh);

#endif

/* Contiguous copies of array sections, for the calls in which no datatype can describe a section.
 *
 * A *stage* is filled from its section before the operation, and delivered to it afterwards. One
 * that outlasts its call (staging.h) delivers only the bytes that changed, since the program may
 * meanwhile use the parts of the section that the operation does not write. So it is never wrong to
 * deliver such a stage early, or twice. */
#ifndef HEARTH_FORTRAN_STAGE_H
#define HEARTH_FORTRAN_STAGE_H

#include "fortran/section.h"

struct stage;

/* `written` says whether the operation may write to the buffer. The stage is filled. */
struct stage *stage_create(const struct section *section, bool written, bool outlasts_call);
void *stage_data(struct stage *stage);
bool stage_is_written(const struct stage *stage);

void stage_fill(struct stage *stage);
void stage_deliver(struct stage *stage);

/* Delivers and frees it. */
void stage_finish(struct stage *stage);

#endif

/* Windows. */
#ifndef HEARTH_RMA_WIN_H
#define HEARTH_RMA_WIN_H

#include "object/comm.h"

struct win {
    struct object object;
    struct attribute *attributes;
};

/* If `keyval` is MPI_WIN_BASE, _SIZE, _DISP_UNIT, _CREATE_FLAVOR or _MODEL, gives true, the value
 * as C sees it (the base itself; otherwise a pointer into the window) and as Fortran sees it. */
bool win_predefined_attribute(struct win *win, int keyval, void **for_c, intptr_t *for_fortran);

#endif

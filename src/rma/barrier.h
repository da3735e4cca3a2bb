/* A barrier in the members' records. Unlike a communicator's it needs no setting up, and a rank may
 * free its record as soon as it has passed. */
#ifndef HEARTH_RMA_BARRIER_H
#define HEARTH_RMA_BARRIER_H

#include "rma/win.h"

void barrier_pass(const struct win *win, enum barrier_purpose purpose);

#endif

/* The memory that is attached to a dynamic window. */
#ifndef HEARTH_RMA_REGIONS_H
#define HEARTH_RMA_REGIONS_H

#include "rma/win.h"

struct region {
    uint64_t base, bytes;  /* in the owner's address space */
    shared_address shared; /* in the owner's job, or 0 if the memory is private */
};

/* These return an error class. */
int regions_attach(struct win *win, void *base, int64_t bytes);
int regions_detach(struct win *win, const void *base);

/* Finds the region of `rank` that holds the byte at `address`. Takes no lock. */
bool regions_find(const struct win *win, int rank, uint64_t address, struct region *found);

void regions_free(struct win *win);

#endif

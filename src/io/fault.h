/* Describing what went wrong with a file, and telling the other ranks. */
#ifndef HEARTH_IO_FAULT_H
#define HEARTH_IO_FAULT_H

#include "base/error.h"
#include "object/comm.h"

/* Describes a failed system call, as in "cannot VERB 'NAME': ...", and returns its error class. */
COLD int fault_of_system(int error_number, const char *verb, const char *name);

/* Collective, and a barrier. Every rank returns the error of the lowest rank that has one. */
int fault_agree(struct comm *comm, int error);

/* The same, and MPI_ERR_NOT_SAME unless all ranks pass one `value`, which is called `what`. */
int fault_agree_on(struct comm *comm, int error, int64_t value, const char *what);

#endif

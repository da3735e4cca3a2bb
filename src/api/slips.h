/* Slips: what the standard forbids, but the MPI whose ABI this library has lets pass. Such a call
 * works as it does there, and is a finding under `mpiexec --check`. */
#ifndef HEARTH_API_SLIPS_H
#define HEARTH_API_SLIPS_H

#include "base/own_abi.h"
#include "datatype/op.h"

/* For a call that has made this slip. Posts the finding if it is forgiven. */
bool slip_is_forgiven(enum slip slip);

/* A hot path forgives these two without a call, so only `--check` asks here, to post the finding if
 * there is one. Any argument may be NULL. */
void slip_note_unused_type(const struct datatype *type);
void slip_note_operand(const struct op *op, const struct datatype *type);

#endif

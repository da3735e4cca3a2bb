/* Holding the program's buffers against what AddressSanitizer or Memcheck knows of its memory.
 *
 * Neither sees what other processes and the kernel copy, and the first does not see the library's
 * own loops. So they are asked, in the program's call, and make their own kind of report. */
#ifndef HEARTH_CHECK_BOUNDS_H
#define HEARTH_CHECK_BOUNDS_H

#include "p2p/payload.h"

/* Whether there is a tool to ask. */
bool bounds_are_known(void);

/* Neither tool knows the blocks of shared memory that the library gives the program. A run of bytes
 * that starts in one of these must end in it. */
void bounds_add_block(const void *start, size_t bytes);
void bounds_remove_block(const void *start);

/* These are false after a report, and true if there is no tool. A datatype's gaps are left out. */
bool bounds_check_bytes(const void *start, size_t bytes, bool is_write);
bool bounds_check(const struct payload *payload, bool is_write);

/* The rest needs no tool. */

/* At the start of each call: nothing of the program's lies further down the stack than this. */
void bounds_note_frame(const void *frame);

bool bounds_is_in_ended_frame(uintptr_t address);
/* Why the memory is certainly gone, such as "not allocated"; or NULL. */
const char *bounds_why_gone(uintptr_t address);

#endif

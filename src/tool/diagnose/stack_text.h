#ifndef HEARTH_TOOL_DIAGNOSE_STACK_TEXT_H
#define HEARTH_TOOL_DIAGNOSE_STACK_TEXT_H

#include "tool/symbols/symbols.h"

/* The calls that led to an MPI call, innermost first, inlined ones too. It has neither Hearth's
 * frames nor those that start a program or a thread. The owner frees `items`. */
struct callers {
    const struct symbol **items;
    int count;
};

struct callers callers_of_stack(struct job *job, const struct stack *stack);

/* The lines that show them in a report, or "". The caller frees it.
 *
 *       at H5F_flush+0x5c in libhdf5.so.103
 *       ... 3 more in that library
 *       by H5Fclose+0x2a in libhdf5.so.103
 *       by output.c:30 (write_step)
 *       by solver.c:12 (main) */
char *stack_text(struct job *job, const struct stack *stack);

#endif

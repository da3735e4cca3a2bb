/* Names for code addresses (observe/stack.h), from the symbols and debug information that libdw
 * finds on this machine: in a module's file, or in a separate one as a distribution installs it.
 *
 * Only files are read, so no right to trace a rank is needed, and the rank may have ended. Answers
 * are cached and last as long as the process. For one thread only. */
#ifndef HEARTH_TOOL_SYMBOLS_SYMBOLS_H
#define HEARTH_TOOL_SYMBOLS_SYMBOLS_H

#include "observe/stack.h"

/* What is known of one call. */
struct symbol {
    const char *module;   /* the path of its program or library, or "?" */
    uint64_t offset;      /* in that, as addr2line takes it */
    const char *function; /* as demangle.h writes it; NULL if the module is stripped of it */
    uint64_t offset_in_function;
    const char *source; /* the path of its source file; NULL without debug information */
    int line;
    bool is_in_program;                /* and not in a library; only symbol_in_job knows */
    bool is_stale;                     /* the module's file has gone, or is another build */
    const struct symbol *inlined_into; /* the place of the call of `function`, if it was inlined */
};

/* These never return NULL. `offset` is an address within the call instruction, such as the return
 * address less 1, minus the module's load bias. */
const struct symbol *symbol_in_file(const char *path, uint64_t offset);
/* This also finds the file of a running rank that has another root folder, and refuses one that has
 * been rebuilt since it was loaded. */
const struct symbol *symbol_in_job(struct job *job, code_address address);

/* Whether it is in one of Hearth's libraries, such as the Fortran layer. */
bool symbol_is_hearths(const struct symbol *symbol);

/* "solver.c:12 (main)", "H5Fclose+0x2a in libhdf5.so.103" or "offset 0x11a4 in solver", with no
 * control characters. The caller frees it. */
char *symbol_describe(const struct symbol *symbol);

#endif

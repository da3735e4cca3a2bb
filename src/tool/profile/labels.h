/* What profiles and traces call a site and a scope (observe/profile.h). */
#ifndef HEARTH_TOOL_PROFILE_LABELS_H
#define HEARTH_TOOL_PROFILE_LABELS_H

#include "observe/profile.h"
#include "tool/symbols/symbols.h"

const struct symbol *symbol_of_site(struct job *job, const struct profile_site *site);

/* Such as "solver.c:12 (step)". The caller frees this and the next. */
char *label_of_place(struct job *job, const struct profile_site *site);

/* Its name, or else such as "MPI_Comm_split at solver.c:12 (main)". */
char *label_of_scope(struct job *job, const struct profile_scope *scope);

#endif

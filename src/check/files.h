/* Checking the calls on a file. Sites are NULL without --check. */
#ifndef HEARTH_CHECK_FILES_H
#define HEARTH_CHECK_FILES_H

#include "check/buffers.h"
#include "io/file.h"

/* Collective, for each file that has been opened. */
void files_adopt(struct file *file, const struct site *site);

/* Where the buffers of its requests, or of its split collective, are held. */
struct list *files_scope(struct file *file, bool is_split);

/* The rest is only for --check. */

/* As collectives_check_terms. */
void files_check_collective(struct file *file, const struct site *site, const char *terms,
                            bool blocks);
void files_check_types(const struct file *file, const struct datatype *type, int64_t bytes,
                       const struct site *site);
/* Before a call that wants all of the rank's accesses completed. */
void files_check_idle(struct file *file, const struct site *site);
void files_check_none_is_left(const char *call);

#endif

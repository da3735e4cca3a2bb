/* Info objects: keys and values, in the order that they were first set. */
#ifndef HEARTH_OBJECT_INFO_H
#define HEARTH_OBJECT_INFO_H

#include "base/object.h"

struct info;

struct info *info_create(void);
/* NULL, which stands for MPI_INFO_NULL, reads as empty in all of these. */
struct info *info_copy(const struct info *info);
void info_free(struct info *info);
/* NULL if the key is not set. Valid until the key changes. */
const char *info_get(const struct info *info, const char *key);
/* "true" or "false" in any letter case; `otherwise` for anything else. */
bool info_get_bool(const struct info *info, const char *key, bool otherwise);

void info_set(struct info *info, const char *key, const char *value);
/* False if the key was not set. */
bool info_delete(struct info *info, const char *key);

int info_count(const struct info *info);
const char *info_key_at(const struct info *info, int position);

/* The value of the key mpi_memory_alloc_kinds, on every kind of object. */
#define INFO_MEMORY_KINDS "mpi,system"

#endif

/* Sets of CPU or NUMA node numbers, laid out as the kernel's masks and written as its lists:
 * "0-3,8". */
#ifndef HEARTH_TOPO_ID_SET_H
#define HEARTH_TOPO_ID_SET_H

#include "base/compiler.h"

enum { MAX_IDS = 4096, IDS_PER_WORD = 8 * sizeof(long), ID_LIST_BYTES = 4 * MAX_IDS };

struct id_set {
    unsigned long words[MAX_IDS / IDS_PER_WORD];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `id` is the name of a new variable */
#define FOR_EACH_ID(id, set)                                                                       \
    for (int id = id_set_next(set, -1); (id) >= 0; (id) = id_set_next(set, id))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void id_set_add(struct id_set *set, int id)
{
    set->words[id / IDS_PER_WORD] |= 1UL << id % IDS_PER_WORD;
}

static inline bool id_set_has(const struct id_set *set, int id)
{
    return id >= 0 && id < MAX_IDS && set->words[id / IDS_PER_WORD] >> id % IDS_PER_WORD & 1;
}

/* The least member above `id`, or -1. */
int id_set_next(const struct id_set *set, int id);
int id_set_count(const struct id_set *set);
bool id_set_includes(const struct id_set *set, const struct id_set *part);
bool id_set_equals(const struct id_set *set, const struct id_set *other);
void id_set_unite(struct id_set *set, const struct id_set *other);
void id_set_intersect(struct id_set *set, const struct id_set *other);
void id_set_subtract(struct id_set *set, const struct id_set *other);

/* These give false unless there is a list with at least one member. */
bool id_set_parse(struct id_set *set, const char *text);
bool id_set_read_file(struct id_set *set, const char *path);

/* Returns `text`. ID_LIST_BYTES hold any list; with less room, a long one is cut. */
char *id_set_format(const struct id_set *set, char *text, size_t room);

/* For messages: the list in a buffer that lasts to the end of the enclosing block. */
#define ID_LIST(set) id_set_format(set, (char[120]){0}, 120)

#endif

/* A hash table from numbers to pointers, which only grows. All zeros is an empty one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct table {
    struct table_entry {
        uint64_t key;
        void *value; /* NULL in a free entry */
    } * entries;
    size_t count, room;
};

/* NULL if there is none. */
void *table_find(const struct table *table, uint64_t key);
/* The key is new, and the value is not NULL. */
void table_add(struct table *table, uint64_t key, void *value);

/* Like calloc and realloc, but they end the simulator if there is no memory. */
void *zeroed(size_t count, size_t size);
void *resized(void *array, size_t count, size_t size);

#include "model/table.h"

#include <stdio.h>
#include <stdlib.h>

enum { FIRST_ROOM = 64 };

static void *required(void *memory)
{
    if (!memory) {
        fputs("simulate: out of memory; use fewer ranks or smaller buffers\n", stderr);
        exit(1);
    }
    return memory;
}

void *zeroed(size_t count, size_t size)
{
    return required(calloc(count, size));
}

void *resized(void *array, size_t count, size_t size)
{
    return required(realloc(array, count * size));
}

static struct table_entry *entry_for(const struct table *table, uint64_t key)
{
    size_t at = key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - __builtin_ctzll(table->room));
    while (table->entries[at].value && table->entries[at].key != key)
        at = (at + 1) & (table->room - 1);
    return &table->entries[at];
}

void *table_find(const struct table *table, uint64_t key)
{
    return table->room ? entry_for(table, key)->value : NULL;
}

static void grow(struct table *table)
{
    struct table old = *table;
    table->room = old.room ? 2 * old.room : FIRST_ROOM;
    table->entries = zeroed(table->room, sizeof *table->entries);
    for (size_t i = 0; i < old.room; i++)
        if (old.entries[i].value)
            *entry_for(table, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

void table_add(struct table *table, uint64_t key, void *value)
{
    if (2 * ++table->count > table->room)
        grow(table);
    *entry_for(table, key) = (struct table_entry){key, value};
}

#include "object/info.h"

#include "base/memory.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct info_entry {
    char *key, *value;
};

struct info {
    struct object object;
    int count;
    struct info_entry *entries;
};

/* Empty until the program first looks at it. */
static struct info environment;

__attribute__((constructor)) static void register_environment(void)
{
    object_register_predefined(&environment.object, OBJECT_INFO, MPI_INFO_ENV);
}

struct info *info_create(void)
{
    struct info *info = memory_zeroed(1, sizeof *info);
    object_register(&info->object, OBJECT_INFO);
    return info;
}

static void append(struct info *info, const char *key, const char *value)
{
    info->entries = memory_resize(info->entries, info->count + 1, sizeof *info->entries);
    info->entries[info->count++] =
        (struct info_entry){memory_copy_string(key), memory_copy_string(value)};
}

struct info *info_copy(const struct info *info)
{
    struct info *copy = info_create();
    for (int i = 0; i < info_count(info); i++)
        append(copy, info->entries[i].key, info->entries[i].value);
    return copy;
}

void info_free(struct info *info)
{
    if (!info)
        return;
    object_unregister(&info->object);
    for (int i = 0; i < info->count; i++) {
        free(info->entries[i].key);
        free(info->entries[i].value);
    }
    free(info->entries);
    free(info);
}

static struct info_entry *find(const struct info *info, const char *key)
{
    for (int i = 0; i < info_count(info); i++)
        if (!strcmp(info->entries[i].key, key))
            return &info->entries[i];
    return NULL;
}

const char *info_get(const struct info *info, const char *key)
{
    const struct info_entry *entry = find(info, key);
    return entry ? entry->value : NULL;
}

bool info_get_bool(const struct info *info, const char *key, bool otherwise)
{
    const char *value = info_get(info, key);
    if (value && !strcasecmp(value, "true"))
        return true;
    if (value && !strcasecmp(value, "false"))
        return false;
    return otherwise;
}

void info_set(struct info *info, const char *key, const char *value)
{
    struct info_entry *entry = find(info, key);
    if (!entry) {
        append(info, key, value);
        return;
    }
    char *old = entry->value; /* `value` may be this very string */
    entry->value = memory_copy_string(value);
    free(old);
}

bool info_delete(struct info *info, const char *key)
{
    struct info_entry *entry = find(info, key);
    if (!entry)
        return false;
    free(entry->key);
    free(entry->value);
    info->count--;
    memmove(entry, entry + 1, (info->entries + info->count - entry) * sizeof *entry);
    return true;
}

int info_count(const struct info *info)
{
    return info ? info->count : 0;
}

const char *info_key_at(const struct info *info, int position)
{
    return info->entries[position].key;
}

#include "topo/id_set.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WORDS = MAX_IDS / IDS_PER_WORD };

int id_set_next(const struct id_set *set, int id)
{
    for (id++; id < MAX_IDS; id += IDS_PER_WORD - id % IDS_PER_WORD) {
        unsigned long rest = set->words[id / IDS_PER_WORD] >> id % IDS_PER_WORD;
        if (rest)
            return id + __builtin_ctzl(rest);
    }
    return -1;
}

int id_set_count(const struct id_set *set)
{
    int count = 0;
    for (int i = 0; i < WORDS; i++)
        count += __builtin_popcountl(set->words[i]);
    return count;
}

bool id_set_includes(const struct id_set *set, const struct id_set *part)
{
    for (int i = 0; i < WORDS; i++)
        if (part->words[i] & ~set->words[i])
            return false;
    return true;
}

bool id_set_equals(const struct id_set *set, const struct id_set *other)
{
    return memcmp(set, other, sizeof *set) == 0;
}

void id_set_unite(struct id_set *set, const struct id_set *other)
{
    for (int i = 0; i < WORDS; i++)
        set->words[i] |= other->words[i];
}

void id_set_intersect(struct id_set *set, const struct id_set *other)
{
    for (int i = 0; i < WORDS; i++)
        set->words[i] &= other->words[i];
}

void id_set_subtract(struct id_set *set, const struct id_set *other)
{
    for (int i = 0; i < WORDS; i++)
        set->words[i] &= ~other->words[i];
}

static const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

/* Steps over a number and the spaces around it. Gives -1 if there is none, or it is too large. */
static int take_id(const char **text)
{
    char *end;
    *text = skip_spaces(*text);
    if (!isdigit((unsigned char)**text))
        return -1;
    long id = strtol(*text, &end, 10);
    *text = skip_spaces(end);
    return id < MAX_IDS ? (int)id : -1;
}

bool id_set_parse(struct id_set *set, const char *text)
{
    *set = (struct id_set){0};
    for (;; text++) {
        int first = take_id(&text), last = first;
        if (*text == '-') {
            text++;
            last = take_id(&text);
        }
        if (first < 0 || last < first)
            return false;
        for (int id = first; id <= last; id++)
            id_set_add(set, id);
        if (*text != ',')
            return !*text;
    }
}

bool id_set_read_file(struct id_set *set, const char *path)
{
    char text[ID_LIST_BYTES];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, sizeof text - 1);
    if (fd >= 0)
        close(fd);
    text[max64(length, 0)] = '\0';
    return id_set_parse(set, text);
}

char *id_set_format(const struct id_set *set, char *text, size_t room)
{
    size_t used = 0;
    *text = '\0';
    for (int first = id_set_next(set, -1), last; first >= 0; first = id_set_next(set, last)) {
        for (last = first; id_set_has(set, last + 1);)
            last++;
        const char *comma = used ? "," : "";
        used += last > first ? snprintf(text + used, room - used, "%s%d-%d", comma, first, last)
                             : snprintf(text + used, room - used, "%s%d", comma, first);
        if (used >= room) {
            snprintf(text + room - sizeof "...", sizeof "...", "...");
            break;
        }
    }
    return text;
}

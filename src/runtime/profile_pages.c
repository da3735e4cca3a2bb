#include "runtime/profile_pages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A line is like "7f00 default anon=9 dirty=9 N0=5 N1=4 kernelpagesize_kB=4". The kernel escapes
 * spaces in file names. Code and other mapped files are left out. */
static void add_mapping(const char *line, struct page_tally pages[MAX_NODES])
{
    static const char size_key[] = " kernelpagesize_kB=";
    const char *size = strstr(line, size_key);
    bool is_shared = strstr(line, " file=/memfd:");
    if (!size || !(is_shared || strstr(line, " anon=")))
        return;
    int64_t page_bytes = strtol(size + strlen(size_key), NULL, 10) * KIB;
    for (const char *field = line; (field = strstr(field + 1, " N"));) {
        char *end;
        long node = strtol(field + strlen(" N"), &end, 10);
        if (*end == '=' && node >= 0 && node < MAX_NODES)
            *(is_shared ? &pages[node].shared_bytes : &pages[node].own_bytes) +=
                strtol(end + 1, NULL, 10) * page_bytes;
    }
}

static int64_t total_bytes(const struct page_tally pages[MAX_NODES])
{
    int64_t total = 0;
    for (int node = 0; node < MAX_NODES; node++)
        total += pages[node].own_bytes + pages[node].shared_bytes;
    return total;
}

void pages_keep_most(struct page_tally kept[MAX_NODES])
{
    struct page_tally pages[MAX_NODES] = {0};
    FILE *file = fopen("/proc/self/numa_maps", "re");
    char *line = NULL;
    for (size_t room = 0; file && getline(&line, &room, file) > 0;)
        add_mapping(line, pages);
    free(line);
    if (file)
        fclose(file);
    if (total_bytes(pages) > total_bytes(kept))
        memcpy(kept, pages, sizeof pages);
}

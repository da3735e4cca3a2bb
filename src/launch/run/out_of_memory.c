#include "launch/run/out_of_memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long victims_before = -1;

static long count_victims(void)
{
    static const char key[] = "oom_kill ";
    char line[80];
    long count = -1;
    FILE *file = fopen("/proc/vmstat", "re");
    while (file && count < 0 && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            count = strtol(line + strlen(key), NULL, 10);
    if (file)
        fclose(file);
    return count;
}

void out_of_memory_watch(void)
{
    victims_before = count_victims();
}

bool out_of_memory_has_struck(void)
{
    return victims_before >= 0 && count_victims() > victims_before;
}

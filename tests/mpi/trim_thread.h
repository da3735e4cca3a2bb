/* Whether the library is giving idle memory back. */
#ifndef TESTS_TRIM_THREAD_H
#define TESTS_TRIM_THREAD_H

#include <glob.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline bool has_trim_thread(void)
{
    glob_t threads;
    bool has = false;
    if (glob("/proc/self/task/*/comm", 0, NULL, &threads) != 0)
        abort();
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        char name[32];
        FILE *file = fopen(threads.gl_pathv[i], "r");
        has |= file && fgets(name, sizeof name, file) && strcmp(name, "hearth-trim\n") == 0;
        if (file)
            fclose(file);
    }
    globfree(&threads);
    return has;
}

#endif

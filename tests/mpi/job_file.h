/* How a test sees where data lies in the job's shared memory. */
#ifndef TESTS_JOB_FILE_H
#define TESTS_JOB_FILE_H

#include "observe.h"

#include <fcntl.h>

static inline int job_file(void)
{
    static int file;
    glob_t open_files;
    if (file)
        return file;
    CHECK(glob("/proc/self/fd/*", 0, NULL, &open_files) == 0);
    for (size_t i = 0; i < open_files.gl_pathc && !file; i++)
        if (is_job_file(open_files.gl_pathv[i]))
            file = open(open_files.gl_pathv[i], O_RDWR);
    globfree(&open_files);
    CHECK(file > 0);
    return file;
}

/* The first offset of a word in that file, or -1. It misses one that straddles two pages. */
static inline int64_t find_word(uint64_t wanted)
{
    char page[4 * KIB];
    for (off_t at = 0; (at = lseek(job_file(), at, SEEK_DATA)) >= 0; at += sizeof page) {
        CHECK_EQUAL(pread(job_file(), page, sizeof page, at), sizeof page);
        const char *found = memmem(page, sizeof page, &wanted, sizeof wanted);
        if (found)
            return at + (found - page);
    }
    return -1;
}

#endif

/* How a test sees which path ran and what it left: MPI_T counters, /proc and mincore. */
#ifndef TESTS_OBSERVE_H
#define TESTS_OBSERVE_H

#include "check.h"
#include "trim_thread.h"

#include <glob.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define KIB INT64_C(1024)
#define MIB (KIB * KIB)

/* A sanitizer has threads, memory and page tables of its own. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { IS_SANITIZED = true };
#else
enum { IS_SANITIZED = false };
#endif

/* For what happens in the background. It sleeps outside MPI, for half a minute at the most. */
#define CHECK_SOON(condition)                                                                      \
    for (int naps = 0; !(condition); usleep(10000))                                                \
        if (++naps == 3000)                                                                        \
    test_fail(__FILE__, __LINE__, #condition)

/* A level's value now; for any other kind of variable, what it has counted since the first call. */
static inline int64_t counter(const char *name)
{
    static MPI_T_pvar_session session;
    static MPI_T_pvar_handle handles[64];
    int provided, index = -1, count;
    if (!session) {
        OK(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided));
        OK(MPI_T_pvar_session_create(&session));
    }
    int classes[] = {MPI_T_PVAR_CLASS_LEVEL, MPI_T_PVAR_CLASS_COUNTER, MPI_T_PVAR_CLASS_AGGREGATE};
    for (int i = 0; MPI_T_pvar_get_index(name, classes[i], &index) != MPI_SUCCESS; i++)
        CHECK(i + 1 < LENGTH_OF(classes));
    CHECK(index < LENGTH_OF(handles));
    if (!handles[index]) {
        OK(MPI_T_pvar_handle_alloc(session, index, NULL, &handles[index], &count));
        OK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
    }
    unsigned long long value;
    OK(MPI_T_pvar_read(session, handles[index], &value));
    return (int64_t)value;
}

/* The number after a label, as in ("/proc/self/status", "VmPTE:"). */
static inline int64_t number_in(const char *path, const char *label)
{
    FILE *file = fopen(path, "r");
    CHECK(file);
    int64_t found = -1;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0)
            found = strtoll(line + strlen(label), NULL, 10);
    fclose(file);
    CHECK(found >= 0);
    return found;
}

static inline bool is_job_file(const char *path)
{
    char target[64] = "";
    return readlink(path, target, sizeof target - 1) > 0 && strstr(target, "memfd:hearth");
}

/* The memory in the files of all the jobs that this process has open. */
static inline int64_t job_bytes(void)
{
    glob_t open_files;
    CHECK(glob("/proc/self/fd/*", 0, NULL, &open_files) == 0);
    int64_t bytes = 0;
    for (size_t i = 0; i < open_files.gl_pathc; i++) {
        struct stat file;
        if (is_job_file(open_files.gl_pathv[i]) && stat(open_files.gl_pathv[i], &file) == 0)
            bytes += file.st_blocks * 512;
    }
    globfree(&open_files);
    CHECK(bytes > 0);
    return bytes;
}

/* That, and this process's private memory. */
static inline int64_t held_bytes(void)
{
    return job_bytes() + number_in("/proc/self/status", "RssAnon:") * KIB;
}

/* `start` is that of a page. */
static inline int64_t resident_bytes(void *start, int64_t bytes)
{
    int64_t pages = bytes / getpagesize(), resident = 0;
    unsigned char *present = test_allocate(pages);
    CHECK(mincore(start, pages * getpagesize(), present) == 0);
    while (pages-- > 0)
        resident += present[pages] & 1;
    free(present);
    return resident * getpagesize();
}

/* Collective: whether every rank may use CMA on the next. */
static inline bool kernel_allows_cma(void)
{
    struct {
        pid_t pid;
        void *address;
    } other = {getpid(), &world_size};
    MPI_Sendrecv_replace(&other, sizeof other, MPI_BYTE, (world_rank + world_size - 1) % world_size,
                         0, (world_rank + 1) % world_size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    char byte;
    struct iovec here = {&byte, 1}, there = {other.address, 1};
    int allows = process_vm_readv(other.pid, &here, 1, &there, 1, 0) == 1;
    MPI_Allreduce(MPI_IN_PLACE, &allows, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return allows;
}

static inline bool setting_is(const char *name, const char *value)
{
    return getenv(name) && strcmp(getenv(name), value) == 0;
}

/* Files are signals that pass while a rank stays out of MPI. */
static inline void raise_flag(const char *name)
{
    fclose(fopen(name, "w"));
}

static inline void await_flag(const char *name)
{
    while (access(name, F_OK) != 0)
        usleep(1000);
}

#endif

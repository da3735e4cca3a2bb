/* What the MPI tests share. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#define INTS(...) ((int[]){__VA_ARGS__})

/* Each foreign ABI lets some mistakes pass, as its MPI does: see docs/drop-in.md. */
#if defined(MPI_ABI_VERSION)
enum { HAS_OPENMPI_SLIPS = 0, HAS_MPICH_SLIPS = 0 };
#elif defined(OPEN_MPI)
enum { HAS_OPENMPI_SLIPS = 1, HAS_MPICH_SLIPS = 0 };
#else
enum { HAS_OPENMPI_SLIPS = 0, HAS_MPICH_SLIPS = 1 };
#endif

/* The caller's place in MPI_COMM_WORLD, after test_start. */
static int world_rank, world_size;

static inline _Noreturn void test_fail(const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: rank %d: wrong: %s\n", file, line, world_rank, what);
    exit(1);
}

static inline void test_equal(const char *file, int line, const char *what, long long seen,
                              long long wanted)
{
    if (seen == wanted)
        return;
    fprintf(stderr, "%lld is not %lld\n", seen, wanted);
    test_fail(file, line, what);
}

static inline int error_class_of(int code)
{
    int class_of_code = -1;
    MPI_Error_class(code, &class_of_code);
    return class_of_code;
}

#define CHECK(condition) ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, #condition))
#define CHECK_EQUAL(seen, wanted)                                                                  \
    test_equal(__FILE__, __LINE__, #seen " == " #wanted, (long long)(seen), (long long)(wanted))
#define OK(call) CHECK_EQUAL(call, MPI_SUCCESS)
/* Needs errors to be returned: see test_return_errors. */
#define CHECK_ERROR(call, wanted_class)                                                            \
    test_equal(__FILE__, __LINE__, #call " gives " #wanted_class, error_class_of(call),            \
               wanted_class)

static inline void test_start_threads(int level)
{
    int provided;
    MPI_Init_thread(NULL, NULL, level, &provided);
    CHECK(provided >= level);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
}

static inline void test_start(void)
{
    test_start_threads(MPI_THREAD_SINGLE);
}

static inline void test_return_errors(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

static inline int test_finish(void)
{
    CHECK_EQUAL(MPI_Finalize(), MPI_SUCCESS);
    return 0;
}

/* Ends a test that could not make all of its checks. Every rank returns this from main. */
static inline int test_skip(const char *reason)
{
    enum { STATUS_OF_SKIPPED_TEST = 77 };
    if (world_rank == 0)
        puts(reason);
    test_finish();
    return STATUS_OF_SKIPPED_TEST;
}

static inline void *test_allocate(size_t bytes)
{
    void *memory = calloc(1, bytes ? bytes : 1);
    CHECK(memory);
    return memory;
}

static inline MPI_Info info_with(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

/* The next number of a seeded sequence (SplitMix64). */
static inline uint64_t test_random(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

static inline unsigned char pattern_byte(uint64_t seed, size_t i)
{
    return (unsigned char)((seed * 0x10001 + i + 1) * 0x9e3779b97f4a7c15U >> 56);
}

static inline void pattern_fill(void *buffer, size_t bytes, uint64_t seed)
{
    for (size_t i = 0; i < bytes; i++)
        ((unsigned char *)buffer)[i] = pattern_byte(seed, i);
}

static inline bool pattern_holds(const void *buffer, size_t bytes, uint64_t seed)
{
    for (size_t i = 0; i < bytes; i++)
        if (((const unsigned char *)buffer)[i] != pattern_byte(seed, i))
            return false;
    return true;
}

#endif

/* The linker's names for a Fortran procedure, under each convention that compilers have: with no
 * underscore, with one or two, and in upper case. */
#ifndef HEARTH_FORTRAN_NAMES_H
#define HEARTH_FORTRAN_NAMES_H

#define EXPORT_AS(body, name)                                                                      \
    extern __typeof__(body)(name) __attribute__((alias(#body), visibility("default")))

/* Some of these symbols are macros in mpi.h, so they need another name in C. */
#define EXPORT_SYMBOL(body, identifier, symbol)                                                    \
    extern __typeof__(body)(identifier) __asm__(symbol)                                            \
        __attribute__((alias(#body), visibility("default")))

#define WITH_PROFILING_NAME(body, name)                                                            \
    EXPORT_AS(body, name);                                                                         \
    EXPORT_AS(body, p##name)

#define LOWER_CASE_NAMES(body, name)                                                               \
    WITH_PROFILING_NAME(body, name);                                                               \
    WITH_PROFILING_NAME(body, name##_);                                                            \
    WITH_PROFILING_NAME(body, name##__)

/* Exports the function `body`, given its MPI name in lower and in upper case. */
#define MPIF_NAMES(body, lower, UPPER)                                                             \
    LOWER_CASE_NAMES(body, mpi_##lower);                                                           \
    EXPORT_SYMBOL(body, upper_mpi_##lower, "MPI_" #UPPER);                                         \
    EXPORT_SYMBOL(body, upper_pmpi_##lower, "PMPI_" #UPPER)

#define NO_NAMES _Static_assert(1, "this ABI has no such procedure")

#define SENTINEL_TEST(name, condition)                                                             \
    static inline bool name(const void *argument)                                                  \
    {                                                                                              \
        return condition;                                                                          \
    }

#endif

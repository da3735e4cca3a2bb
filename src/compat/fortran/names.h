/* The linker's names for a procedure of mpif.h, under each convention that compilers have. */
#ifndef HEARTH_COMPAT_FORTRAN_NAMES_H
#define HEARTH_COMPAT_FORTRAN_NAMES_H

/* Some of these symbols are macros in mpi.h, so they need another name in C. */
#define EXPORT_SYMBOL(body, identifier, symbol)                                                    \
    extern __typeof__(body)(identifier) __asm__(symbol)                                            \
        __attribute__((alias(#body), visibility("default")))

#define WITH_PROFILING_NAME(body, name)                                                            \
    EXPORT_AS(body, name);                                                                         \
    EXPORT_AS(body, p##name)

#define MPIF_NAMES(body, lower, UPPER)                                                             \
    WITH_PROFILING_NAME(body, mpi_##lower);                                                        \
    WITH_PROFILING_NAME(body, mpi_##lower##_);                                                     \
    WITH_PROFILING_NAME(body, mpi_##lower##__);                                                    \
    EXPORT_SYMBOL(body, upper_mpi_##lower, "MPI_" #UPPER);                                         \
    EXPORT_SYMBOL(body, upper_pmpi_##lower, "PMPI_" #UPPER)

#define NO_NAMES _Static_assert(1, "this ABI has no such procedure")

#define SENTINEL_TEST(name, condition)                                                             \
    static inline bool name(const void *argument)                                                  \
    {                                                                                              \
        return condition;                                                                          \
    }

#endif

/* What the symbols of another MPI's compiled Fortran modules stand for. The generated modules.c
 * gives these their names, which are gfortran's. */
#ifndef HEARTH_COMPAT_FORTRAN_MODULES_H
#define HEARTH_COMPAT_FORTRAN_MODULES_H

#include "fortran/binding.h"

#include <string.h>

#define MODULE_DATA(type, identifier, symbol)                                                      \
    __attribute__((visibility("default"))) type identifier __asm__(symbol)

static inline int handles_are_equal(const MPI_Fint *one, const MPI_Fint *other)
{
    return *one == *other;
}

static inline int handles_differ(const MPI_Fint *one, const MPI_Fint *other)
{
    return *one != *other;
}

/* A derived type's run-time description, which polymorphic uses of it refer to. */
struct type_table {
    int hash;
    size_t size;
    const void *parent, *default_value;
    void (*copy)(const void *from, void *to);
    const void *finalize, *deallocate;
};

static inline void copy_handle(const void *from, void *to)
{
    memcpy(to, from, sizeof(MPI_Fint));
}

static inline void copy_status(const void *from, void *to)
{
    memcpy(to, from, sizeof(MPI_Status));
}

static inline void convert_status(const void *from, void *to, MPI_Fint *ierror)
{
    copy_status(from, to);
    set_ierror(ierror, MPI_SUCCESS);
}

/* MPI_SIZEOF has a procedure for each type, so the argument says nothing more. */
#define SIZE_PROCEDURE(bytes)                                                                      \
    static inline void size_is_##bytes(const void *x, MPI_Fint *size, MPI_Fint *ierror)            \
    {                                                                                              \
        (void)x;                                                                                   \
        *size = bytes;                                                                             \
        set_ierror(ierror, MPI_SUCCESS);                                                           \
    }

SIZE_PROCEDURE(1)
SIZE_PROCEDURE(2)
SIZE_PROCEDURE(4)
SIZE_PROCEDURE(8)
SIZE_PROCEDURE(16)
SIZE_PROCEDURE(32)

/* The extensions for fault tolerance, by the number of arguments before ierror. */
static inline void refuse_after_1(const MPI_Fint *comm, MPI_Fint *ierror)
{
    raise_error(comm, MPI_ERR_UNSUPPORTED_OPERATION,
                "fault tolerance is a vendor's extension that Hearth does not offer");
    set_ierror(ierror, MPI_ERR_UNSUPPORTED_OPERATION);
}

#define REFUSAL(count, ...)                                                                        \
    static inline void refuse_after_##count(const MPI_Fint *comm, __VA_ARGS__, MPI_Fint *ierror)   \
    {                                                                                              \
        refuse_after_1(comm, ierror);                                                              \
    }
#define IGNORED(name) __attribute__((unused)) const void *name

REFUSAL(2, IGNORED(second))
REFUSAL(3, IGNORED(second), IGNORED(third))

#endif

/* What the two vendors' extensions have in common. */
#ifndef HEARTH_COMPAT_EXTENSIONS_H
#define HEARTH_COMPAT_EXTENSIONS_H

#include "api/call.h"
#include "compat/glue.h"

/* A program that leaves errors fatal checks no result, and would go on with data that never came.
 */
static inline int refuse_extension(const char *name, MPI_Comm comm)
{
    int error = fail(MPI_ERR_UNSUPPORTED_OPERATION,
                     "this is a vendor's extension that Hearth does not offer; build the program "
                     "without it");
    return error_to_foreign(
        call_raise(name, error, (struct error_owner){(uintptr_t)comm, OBJECT_COMM}));
}

/* The arguments are never looked at. */
#define UNSUPPORTED(name)                                                                          \
    static int refuse_##name(void)                                                                 \
    {                                                                                              \
        return refuse_extension("MPIX_" #name, MPI_COMM_WORLD);                                    \
    }                                                                                              \
    FOREIGN_EXPORT_EXTENSION(name, refuse_##name)

/* For one whose first argument is a communicator. */
#define UNSUPPORTED_ON_COMM(name)                                                                  \
    static int refuse_##name(FOREIGN_Comm comm)                                                    \
    {                                                                                              \
        return refuse_extension("MPIX_" #name, comm_to_native(comm));                              \
    }                                                                                              \
    FOREIGN_EXPORT_EXTENSION(name, refuse_##name)

/* For one without which a program's results are the same, so that no error handler need run. */
#define DISPENSABLE(name)                                                                          \
    static int refuse_##name(void)                                                                 \
    {                                                                                              \
        return error_to_foreign(fail(MPI_ERR_UNSUPPORTED_OPERATION,                                \
                                     "%s is a vendor's extension that Hearth does not offer",      \
                                     "MPIX_" #name));                                              \
    }                                                                                              \
    FOREIGN_EXPORT_EXTENSION(name, refuse_##name)

static inline int answer_no(void)
{
    return false;
}

/* For queries whose first argument is an int or a handle. */
static inline int set_flag_to_no(FOREIGN_Comm subject, int *flag)
{
    (void)subject;
    *flag = false;
    return FOREIGN_SUCCESS;
}

/* MPI_COMM_DUP_FN and its kin, which are functions in these ABIs. */
static inline int duplicate_attribute(FOREIGN_Comm owner, int keyval, void *state, void *value,
                                      void **copy, int *flag)
{
    (void)owner, (void)keyval, (void)state;
    *copy = value;
    *flag = true;
    return FOREIGN_SUCCESS;
}

#endif

/* What the two vendors' extensions have in common. */
#ifndef HEARTH_COMPAT_EXTENSIONS_H
#define HEARTH_COMPAT_EXTENSIONS_H

#include "base/error.h"
#include "compat/glue.h"

/* A program probes with these, so no error handler runs. The arguments are never looked at. */
#define UNSUPPORTED(name)                                                                          \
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

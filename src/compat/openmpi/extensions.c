/* What Open MPI's mpi.h and mpi-ext.h declare beyond the standard's functions. */
#include "compat/extensions.h"

static int copy_nothing(FOREIGN_Comm owner, int keyval, void *state, void *value, void *copy,
                        int *flag)
{
    (void)keyval, (void)state, (void)value, (void)copy;
    return set_flag_to_no(owner, flag);
}

static int delete_nothing(void)
{
    return FOREIGN_SUCCESS;
}

#define PREDEFINED_CALLBACKS(prefix)                                                               \
    FOREIGN_ALIAS(prefix##_DUP_FN, duplicate_attribute)                                            \
    FOREIGN_ALIAS(prefix##_NULL_COPY_FN, copy_nothing)                                             \
    FOREIGN_ALIAS(prefix##_NULL_DELETE_FN, delete_nothing)

PREDEFINED_CALLBACKS(OMPI_C_MPI)
PREDEFINED_CALLBACKS(OMPI_C_MPI_COMM)
PREDEFINED_CALLBACKS(OMPI_C_MPI_TYPE)
PREDEFINED_CALLBACKS(OMPI_C_MPI_WIN)

FOREIGN_EXPORT_EXTENSION(Query_cuda_support, answer_no)
FOREIGN_EXPORT_EXTENSION(Query_rocm_support, answer_no)
FOREIGN_EXPORT_EXTENSION(Comm_is_revoked, set_flag_to_no)

UNSUPPORTED_ON_COMM(Comm_ack_failed)
UNSUPPORTED_ON_COMM(Comm_agree)
UNSUPPORTED_ON_COMM(Comm_failure_ack)
UNSUPPORTED_ON_COMM(Comm_failure_get_acked)
UNSUPPORTED_ON_COMM(Comm_get_failed)
UNSUPPORTED_ON_COMM(Comm_iagree)
UNSUPPORTED_ON_COMM(Comm_ishrink)
UNSUPPORTED_ON_COMM(Comm_revoke)
UNSUPPORTED_ON_COMM(Comm_shrink)
DISPENSABLE(Affinity_str)
FOREIGN_ALIAS(OMPI_Affinity_str, refuse_Affinity_str)

/* Open MPI 5 has this from a draft of the standard. */
DISPENSABLE(Session_set_info)
FOREIGN_ALIAS(MPI_Session_set_info, refuse_Session_set_info)
FOREIGN_ALIAS(PMPI_Session_set_info, refuse_Session_set_info)

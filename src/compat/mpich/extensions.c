/* What MPICH's mpi.h declares beyond the standard's functions. */
#include "compat/extensions.h"

FOREIGN_VARIABLE(int *const, MPI_UNWEIGHTED) = FOREIGN_UNWEIGHTED;
FOREIGN_VARIABLE(int *const, MPI_WEIGHTS_EMPTY) = FOREIGN_WEIGHTS_EMPTY;
FOREIGN_VARIABLE(void *const, MPI_T_PVAR_ALL_HANDLES) = FOREIGN_T_PVAR_ALL_HANDLES;

FOREIGN_ALIAS(MPIR_Dup_fn, duplicate_attribute)

FOREIGN_EXPORT_EXTENSION(Query_cuda_support, answer_no)
FOREIGN_EXPORT_EXTENSION(Query_hip_support, answer_no)
FOREIGN_EXPORT_EXTENSION(Query_ze_support, answer_no)
FOREIGN_EXPORT_EXTENSION(GPU_query_support, set_flag_to_no)
FOREIGN_EXPORT_EXTENSION(Comm_test_threadcomm, set_flag_to_no)

static int has_completed(FOREIGN_Request request)
{
    int is_complete = false;
    FOREIGN_Request_get_status(request, &is_complete, FOREIGN_STATUS_IGNORE);
    return is_complete;
}
FOREIGN_EXPORT_EXTENSION(Request_is_complete, has_completed)

UNSUPPORTED(Allreduce_enqueue)
UNSUPPORTED(Allreduce_enqueue_c)
UNSUPPORTED(Async_get_state)
UNSUPPORTED(Async_spawn)
UNSUPPORTED(Async_start)
UNSUPPORTED_ON_COMM(Comm_agree)
UNSUPPORTED_ON_COMM(Comm_failure_ack)
UNSUPPORTED_ON_COMM(Comm_failure_get_acked)
UNSUPPORTED_ON_COMM(Comm_get_failed)
UNSUPPORTED_ON_COMM(Comm_get_stream)
UNSUPPORTED_ON_COMM(Comm_revoke)
UNSUPPORTED_ON_COMM(Comm_shrink)
UNSUPPORTED(Grequest_class_allocate)
UNSUPPORTED(Grequest_class_create)
UNSUPPORTED(Grequest_start)
DISPENSABLE(Info_set_hex)
UNSUPPORTED(Irecv_enqueue)
UNSUPPORTED(Irecv_enqueue_c)
UNSUPPORTED(Isend_enqueue)
UNSUPPORTED(Isend_enqueue_c)
UNSUPPORTED(Recv_enqueue)
UNSUPPORTED(Recv_enqueue_c)
UNSUPPORTED(Send_enqueue)
UNSUPPORTED(Send_enqueue_c)
DISPENSABLE(Start_progress_thread)
DISPENSABLE(Stop_progress_thread)
UNSUPPORTED_ON_COMM(Stream_comm_create)
UNSUPPORTED_ON_COMM(Stream_comm_create_multiplex)
UNSUPPORTED(Stream_create)
UNSUPPORTED(Stream_free)
UNSUPPORTED(Stream_irecv)
UNSUPPORTED(Stream_irecv_c)
UNSUPPORTED(Stream_isend)
UNSUPPORTED(Stream_isend_c)
DISPENSABLE(Stream_progress)
UNSUPPORTED(Stream_recv)
UNSUPPORTED(Stream_recv_c)
UNSUPPORTED(Stream_send)
UNSUPPORTED(Stream_send_c)
UNSUPPORTED(Threadcomm_finish)
UNSUPPORTED(Threadcomm_free)
UNSUPPORTED_ON_COMM(Threadcomm_init)
UNSUPPORTED(Threadcomm_start)
UNSUPPORTED(Type_iov)
UNSUPPORTED(Type_iov_len)
UNSUPPORTED(Wait_enqueue)
UNSUPPORTED(Waitall_enqueue)

/* Intel MPI's */
UNSUPPORTED(Get_notify)
UNSUPPORTED(Get_notify_c)
UNSUPPORTED(Put_notify)
UNSUPPORTED(Put_notify_c)
UNSUPPORTED(Win_create_notify)
UNSUPPORTED(Win_free_notify)
UNSUPPORTED(Win_get_notify)
UNSUPPORTED(Win_get_notify_request)
UNSUPPORTED(Win_set_notify)

/* A handle is a small index already, so converting it to an integer and back is a cast. */
#include "api/call.h"

static MPI_Comm api_comm_fromint(int comm)
{
    return (MPI_Comm)(intptr_t)comm;
}

static int api_comm_toint(MPI_Comm comm)
{
    return (int)(intptr_t)comm;
}

static MPI_Errhandler api_errhandler_fromint(int errhandler)
{
    return (MPI_Errhandler)(intptr_t)errhandler;
}

static int api_errhandler_toint(MPI_Errhandler errhandler)
{
    return (int)(intptr_t)errhandler;
}

static MPI_File api_file_fromint(int file)
{
    return (MPI_File)(intptr_t)file;
}

static int api_file_toint(MPI_File file)
{
    return (int)(intptr_t)file;
}

static MPI_Group api_group_fromint(int group)
{
    return (MPI_Group)(intptr_t)group;
}

static int api_group_toint(MPI_Group group)
{
    return (int)(intptr_t)group;
}

static MPI_Info api_info_fromint(int info)
{
    return (MPI_Info)(intptr_t)info;
}

static int api_info_toint(MPI_Info info)
{
    return (int)(intptr_t)info;
}

static MPI_Message api_message_fromint(int message)
{
    return (MPI_Message)(intptr_t)message;
}

static int api_message_toint(MPI_Message message)
{
    return (int)(intptr_t)message;
}

static MPI_Op api_op_fromint(int op)
{
    return (MPI_Op)(intptr_t)op;
}

static int api_op_toint(MPI_Op op)
{
    return (int)(intptr_t)op;
}

static MPI_Request api_request_fromint(int request)
{
    return (MPI_Request)(intptr_t)request;
}

static int api_request_toint(MPI_Request request)
{
    return (int)(intptr_t)request;
}

static MPI_Session api_session_fromint(int session)
{
    return (MPI_Session)(intptr_t)session;
}

static int api_session_toint(MPI_Session session)
{
    return (int)(intptr_t)session;
}

static MPI_Datatype api_type_fromint(int datatype)
{
    return (MPI_Datatype)(intptr_t)datatype;
}

static int api_type_toint(MPI_Datatype datatype)
{
    return (int)(intptr_t)datatype;
}

static MPI_Win api_win_fromint(int win)
{
    return (MPI_Win)(intptr_t)win;
}

static int api_win_toint(MPI_Win win)
{
    return (int)(intptr_t)win;
}

#include "entries/handle_integers.inc"

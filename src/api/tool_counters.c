/* Performance variables. */
#include "runtime/tool_counters.h"
#include "api/tool.h"

static int api_t_pvar_get_num(int *num_pvar)
{
    return tool_answer(num_pvar, STATISTICS);
}

static int api_t_pvar_get_index(const char *name, int var_class, int *pvar_index)
{
    int index;
    TRY(tool_find(tool_counters, STATISTICS, name, &index));
    return tool_counters[index].variable_class == var_class ? tool_answer(pvar_index, index)
                                                            : MPI_T_ERR_INVALID_NAME;
}

static int api_t_pvar_get_info(int pvar_index, char *name, int *name_len, int *verbosity,
                               int *var_class, MPI_Datatype *datatype, MPI_T_enum *enumtype,
                               char *desc, int *desc_len, int *bind, int *readonly, int *continuous,
                               int *atomic)
{
    TRY(tool_check_index(pvar_index, STATISTICS));
    tool_tell_string(name, name_len, tool_counters[pvar_index].name);
    tool_tell_string(desc, desc_len, tool_counters[pvar_index].description);
    TOOL_TELL(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    TOOL_TELL(var_class, tool_counters[pvar_index].variable_class);
    TOOL_TELL(datatype, MPI_UNSIGNED_LONG_LONG);
    TOOL_TELL(enumtype, MPI_T_ENUM_NULL);
    TOOL_TELL(bind, MPI_T_BIND_NO_OBJECT);
    TOOL_TELL(readonly, statistic_is_level(pvar_index));
    TOOL_TELL(continuous, statistic_is_level(pvar_index));
    TOOL_TELL(atomic, !statistic_is_level(pvar_index));
    return MPI_SUCCESS;
}

static int api_t_pvar_session_create(MPI_T_pvar_session *session)
{
    TRY(tool_check_pointer(session));
    *session = counter_session_create();
    return MPI_SUCCESS;
}

static int api_t_pvar_session_free(MPI_T_pvar_session *session)
{
    TRY(tool_check_pointer(session));
    TRY(counter_session_free(*session));
    *session = MPI_T_PVAR_SESSION_NULL;
    return MPI_SUCCESS;
}

static int api_t_pvar_handle_alloc(MPI_T_pvar_session session, int pvar_index, void *obj_handle,
                                   MPI_T_pvar_handle *handle, int *count)
{
    (void)obj_handle;
    TRY(tool_check_pointer(handle));
    TRY(tool_check_index(pvar_index, STATISTICS));
    TRY(gauge_create(session, pvar_index, handle));
    TOOL_TELL(count, 1);
    return MPI_SUCCESS;
}

static int api_t_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle *handle)
{
    TRY(tool_check_pointer(handle));
    TRY(gauge_do(session, *handle, gauge_free, NULL));
    *handle = MPI_T_PVAR_HANDLE_NULL;
    return MPI_SUCCESS;
}

static int do_one_or_all(MPI_T_pvar_session session, MPI_T_pvar_handle handle, gauge_action *action)
{
    TRY(tool_check_open());
    return handle == MPI_T_PVAR_ALL_HANDLES ? gauge_do_all(session, action)
                                            : gauge_do(session, handle, action, NULL);
}

static int api_t_pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return do_one_or_all(session, handle, gauge_start);
}

static int api_t_pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return do_one_or_all(session, handle, gauge_stop);
}

static int api_t_pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return do_one_or_all(session, handle, gauge_reset);
}

static int api_t_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf)
{
    TRY(tool_check_pointer(buf));
    return gauge_do(session, handle, gauge_read, buf);
}

static int api_t_pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf)
{
    TRY(tool_check_pointer(buf));
    return gauge_do(session, handle, gauge_read_and_reset, buf);
}

static int api_t_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *buf)
{
    TRY(tool_check_pointer(buf));
    return gauge_do(session, handle, gauge_write, (void *)buf);
}

#include "entries/tool_counters.inc"

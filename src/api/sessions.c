/* Sessions and their process sets. */
#include "api/comm_arguments.h"
#include "comm/process_set.h"
#include "object/errhandler.h"
#include "object/info.h"
#include "object/session.h"
#include "runtime/environment.h"

#include <stdio.h>

static int api_session_init(struct info *info, struct errhandler *errhandler,
                            struct session **session)
{
    TRY(errhandler_check_kind(errhandler, OBJECT_SESSION));
    const char *level_name = info_get(info, "thread_level");
    int level = level_name ? thread_level_named(level_name) : MPI_THREAD_MULTIPLE;
    if (level < 0)
        return fail(MPI_ERR_INFO_VALUE,
                    "thread_level is '%.40s'; name a level, such as MPI_THREAD_MULTIPLE",
                    level_name);
    TRY(runtime_open(level));
    *session = session_create(level, errhandler);
    return MPI_SUCCESS;
}

static int api_session_finalize(struct session **session)
{
    session_close(*session);
    *session = NULL;
    runtime_close();
    return MPI_SUCCESS;
}

static int api_session_get_info(struct session *session, struct info **info_used)
{
    *info_used = info_create();
    info_set(*info_used, "thread_level", thread_level_name(session->thread_level));
    info_set(*info_used, "mpi_memory_alloc_kinds", INFO_MEMORY_KINDS);
    return MPI_SUCCESS;
}

static int api_session_get_num_psets(struct session *session, struct info *info, int *npset_names)
{
    (void)session, (void)info;
    *npset_names = process_set_count();
    return MPI_SUCCESS;
}

static int api_session_get_nth_pset(struct session *session, struct info *info, int n,
                                    int *pset_len, char *pset_name)
{
    (void)session, (void)info;
    TRY(check_below(MPI_ERR_ARG, "n", n, process_set_count()));
    TRY(check_not_negative(MPI_ERR_ARG, "pset_len", *pset_len));
    TRY(check_array("pset_name", pset_name, *pset_len));
    char name[PROCESS_SET_NAME_BYTES];
    process_set_name(n, name);
    *pset_len = snprintf(pset_name, *pset_len, "%s", name) + 1;
    return MPI_SUCCESS;
}

static int api_session_get_pset_info(struct session *session, const char *pset_name,
                                     struct info **info)
{
    (void)session;
    struct group *group;
    TRY(process_set_find(pset_name, &group));
    char size[16];
    snprintf(size, sizeof size, "%d", group->size);
    group_release(group);
    *info = info_create();
    info_set(*info, "mpi_size", size);
    return MPI_SUCCESS;
}

static int api_group_from_session_pset(struct session *session, const char *pset_name,
                                       struct group **newgroup)
{
    TRY(process_set_find(pset_name, newgroup));
    group_join_session(*newgroup, session);
    return MPI_SUCCESS;
}

#include "entries/sessions.inc"

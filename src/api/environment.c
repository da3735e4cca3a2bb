/* Starting and ending, and what a program may ask about its surroundings. */
#include "api/call.h"
#include "base/clock.h"
#include "base/version.h"
#include "object/abort.h"
#include "runtime/wtime.h"

#include <stdio.h>
#include <sys/utsname.h>

static int api_init(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    return runtime_init_world(MPI_THREAD_SINGLE);
}

static int api_init_thread(int *argc, char ***argv, int required, int *provided)
{
    (void)argc;
    (void)argv;
    if (required != MPI_THREAD_SINGLE && required != MPI_THREAD_FUNNELED &&
        required != MPI_THREAD_SERIALIZED && required != MPI_THREAD_MULTIPLE)
        return fail(MPI_ERR_ARG, "required is %d; pass one of the MPI_THREAD_ constants", required);
    TRY(runtime_init_world(required));
    *provided = runtime_world_thread_level();
    return MPI_SUCCESS;
}

static int api_finalize(void)
{
    return runtime_finalize_world();
}

static int api_initialized(int *flag)
{
    *flag = runtime_world_is_initialized();
    return MPI_SUCCESS;
}

static int api_finalized(int *flag)
{
    *flag = runtime_world_is_finalized();
    return MPI_SUCCESS;
}

static int api_abort(struct comm *comm, int errorcode)
{
    (void)comm;
    job_abort(errorcode);
}

static int api_query_thread(int *provided)
{
    *provided = runtime_world_thread_level();
    return MPI_SUCCESS;
}

static int api_is_thread_main(int *flag)
{
    *flag = runtime_is_main_thread();
    return MPI_SUCCESS;
}

static int api_get_version(int *version, int *subversion)
{
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return MPI_SUCCESS;
}

static int api_get_library_version(char *version, int *resultlen)
{
    *resultlen = sprintf(version, "Hearth MPI %s", HEARTH_VERSION);
    return MPI_SUCCESS;
}

static int api_get_processor_name(char *name, int *resultlen)
{
    struct utsname machine;
    uname(&machine);
    *resultlen = snprintf(name, MPI_MAX_PROCESSOR_NAME, "%s", machine.nodename);
    return MPI_SUCCESS;
}

static double api_wtime(void)
{
    return wtime_now();
}

static double api_wtick(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC, &tick);
    return (double)tick.tv_sec + (double)tick.tv_nsec / SECOND;
}

#include "entries/environment.inc"

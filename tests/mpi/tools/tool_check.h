/* MPI_T calls return their errors, so each has to be checked. */
#ifndef TESTS_MPI_TOOLS_TOOL_CHECK_H
#define TESTS_MPI_TOOLS_TOOL_CHECK_H

#include "check.h"

static inline void tool_start(void)
{
    int provided;
    OK(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided));
    CHECK_EQUAL(provided, MPI_THREAD_MULTIPLE);
}

#endif

/* Apart from check.h, which must compile with an mpi.h from before MPI_Info_get_string. */
#ifndef TESTS_INFO_CHECK_H
#define TESTS_INFO_CHECK_H

#include "check.h"

/* With NULL for the value, the key must be absent. */
static inline bool info_has(MPI_Info info, const char *key, const char *wanted)
{
    char value[MPI_MAX_INFO_VAL];
    int room = sizeof value, found;
    OK(MPI_Info_get_string(info, key, &room, value, &found));
    return wanted ? found && !strcmp(value, wanted) : !found;
}

#endif

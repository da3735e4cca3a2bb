/* The error codes of spawned processes. Only the root knows how many there are. */
#include "compat/glue.h"

static int translate_codes(int code, int64_t count, int codes[])
{
    for (int64_t i = 0; code != FOREIGN_SUCCESS && codes && i < count; i++)
        if (codes[i] == MPI_ERR_SPAWN)
            codes[i] = FOREIGN_ERR_SPAWN;
    return code;
}

int FOREIGN_Comm_spawn(const char *command, char *argv[], int maxprocs, FOREIGN_Info info, int root,
                       FOREIGN_Comm comm, FOREIGN_Comm *intercomm, int array_of_errcodes[])
{
    NOTE_CALLER();
    int code =
        plain_Comm_spawn(command, argv, maxprocs, info, root, comm, intercomm, array_of_errcodes);
    return translate_codes(code, is_root(root, comm) ? maxprocs : 0, array_of_errcodes);
}
FOREIGN_EXPORT(Comm_spawn)

int FOREIGN_Comm_spawn_multiple(int count, char *array_of_commands[], char **array_of_argv[],
                                const int array_of_maxprocs[], const FOREIGN_Info array_of_info[],
                                int root, FOREIGN_Comm comm, FOREIGN_Comm *intercomm,
                                int array_of_errcodes[])
{
    NOTE_CALLER();
    int code = plain_Comm_spawn_multiple(count, array_of_commands, array_of_argv, array_of_maxprocs,
                                         array_of_info, root, comm, intercomm, array_of_errcodes);
    int64_t processes = 0;
    for (int i = 0; is_root(root, comm) && array_of_maxprocs && i < count; i++)
        processes += array_of_maxprocs[i];
    return translate_codes(code, processes, array_of_errcodes);
}
FOREIGN_EXPORT(Comm_spawn_multiple)

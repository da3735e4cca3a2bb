/* Procedures whose strings do not convert one for one: those that are told a length, and spawn. */
#include "fortran/convert.h"

static void string_info_get(const MPI_Fint *info, const char *key, const MPI_Fint *valuelen,
                            char *value, MPI_Fint *flag, MPI_Fint *ierror, string_length key_length,
                            string_length value_length)
{
    SCRATCH(scratch);
    int wanted = *valuelen < value_length ? *valuelen : value_length;
    char *c_value = scratch_take(&scratch, (int64_t)wanted + 1, 1);
    int error = MPI_Info_get(PMPI_Info_f2c(*info), string_f2c(&scratch, key, key_length), wanted,
                             c_value, flag);
    if (error == MPI_SUCCESS && *flag)
        string_c2f(c_value, value, value_length);
    set_ierror(ierror, error);
}
ALL_NAMES(string_info_get, info_get, INFO_GET);

/* In C these lengths count the terminator. Zero, in both languages, only asks for the length. */
static int room_f2c(MPI_Fint asked, string_length length)
{
    return asked <= 0 ? asked : (asked < length ? asked : length) + 1;
}

static void info_get_string(const MPI_Fint *info, const char *key, MPI_Fint *buflen, char *value,
                            MPI_Fint *flag, MPI_Fint *ierror, string_length key_length,
                            string_length value_length)
{
    SCRATCH(scratch);
    int room = room_f2c(*buflen, value_length);
    char *c_value = scratch_take(&scratch, room, 1);
    int error = MPI_Info_get_string(PMPI_Info_f2c(*info), string_f2c(&scratch, key, key_length),
                                    &room, c_value, flag);
    if (error == MPI_SUCCESS && *flag) {
        if (*buflen > 0)
            string_c2f(c_value, value, value_length);
        *buflen = room - 1;
    }
    set_ierror(ierror, error);
}
ALL_NAMES(info_get_string, info_get_string, INFO_GET_STRING);

static void session_get_nth_pset(const MPI_Fint *session, const MPI_Fint *info, const MPI_Fint *n,
                                 MPI_Fint *pset_len, char *pset_name, MPI_Fint *ierror,
                                 string_length name_length)
{
    SCRATCH(scratch);
    int room = room_f2c(*pset_len, name_length);
    char *name = scratch_take(&scratch, room, 1);
    int error =
        MPI_Session_get_nth_pset(PMPI_Session_f2c(*session), PMPI_Info_f2c(*info), *n, &room, name);
    if (error == MPI_SUCCESS) {
        if (*pset_len > 0)
            string_c2f(name, pset_name, name_length);
        *pset_len = room - 1;
    }
    set_ierror(ierror, error);
}
ALL_NAMES(session_get_nth_pset, session_get_nth_pset, SESSION_GET_NTH_PSET);

/* Only the root's commands and arguments mean anything; the others' may not even end. */
static bool spawn_is_root(MPI_Comm comm, int root)
{
    int rank;
    return comm != MPI_COMM_NULL && PMPI_Comm_rank(comm, &rank) == MPI_SUCCESS && rank == root;
}

static bool is_blank(const char *text, string_length length)
{
    while (length > 0 && text[length - 1] == ' ')
        length--;
    return length == 0;
}

/* The strings lie `step` bytes apart, and the first blank one ends them. */
static char **arguments_f2c(struct scratch *scratch, const char *first, string_length length,
                            size_t step)
{
    int count = 0;
    while (!is_blank(first + count * step, length))
        count++;
    char **arguments = scratch_take(scratch, count + 1, sizeof *arguments);
    for (int i = 0; i < count; i++)
        arguments[i] = string_f2c(scratch, first + i * step, length);
    arguments[count] = NULL;
    return arguments;
}

static int *errcodes_f2c(MPI_Fint *errcodes)
{
    return is_errcodes_ignore(errcodes) ? MPI_ERRCODES_IGNORE : errcodes;
}

static void comm_spawn(const char *command, const char *argv, const MPI_Fint *maxprocs,
                       const MPI_Fint *info, const MPI_Fint *root, const MPI_Fint *comm,
                       MPI_Fint *intercomm, MPI_Fint *errcodes, MPI_Fint *ierror,
                       string_length command_length, string_length argv_length)
{
    SCRATCH(scratch);
    MPI_Comm parents = PMPI_Comm_f2c(*comm), children = MPI_COMM_NULL;
    bool at_root = spawn_is_root(parents, *root);
    char **arguments = at_root && !is_argv_null(argv)
                           ? arguments_f2c(&scratch, argv, argv_length, argv_length)
                           : MPI_ARGV_NULL;
    set_ierror(ierror, MPI_Comm_spawn(string_f2c(&scratch, command, command_length), arguments,
                                      *maxprocs, at_root ? PMPI_Info_f2c(*info) : MPI_INFO_NULL,
                                      *root, parents, &children, errcodes_f2c(errcodes)));
    *intercomm = PMPI_Comm_c2f(children);
}
ALL_NAMES(comm_spawn, comm_spawn, COMM_SPAWN);

static void comm_spawn_multiple(const MPI_Fint *count, const char *commands, const char *argvs,
                                const MPI_Fint *maxprocs, const MPI_Fint *infos,
                                const MPI_Fint *root, const MPI_Fint *comm, MPI_Fint *intercomm,
                                MPI_Fint *errcodes, MPI_Fint *ierror, string_length command_length,
                                string_length argv_length)
{
    SCRATCH(scratch);
    MPI_Comm parents = PMPI_Comm_f2c(*comm), children = MPI_COMM_NULL;
    int64_t known = spawn_is_root(parents, *root) ? *count : 0;
    char **c_commands = scratch_take(&scratch, known, sizeof *c_commands);
    MPI_Info *c_infos = scratch_take(&scratch, known, sizeof *c_infos);
    char ***c_argvs = is_argvs_null(argvs) ? NULL : scratch_take(&scratch, known, sizeof *c_argvs);
    for (int64_t i = 0; i < known; i++) {
        c_commands[i] = string_f2c(&scratch, commands + i * command_length, command_length);
        c_infos[i] = PMPI_Info_f2c(infos[i]);
        if (c_argvs) /* a command's arguments are a row of the array */
            c_argvs[i] =
                arguments_f2c(&scratch, argvs + i * argv_length, argv_length, known * argv_length);
    }
    set_ierror(ierror, MPI_Comm_spawn_multiple(
                           *count, c_commands, c_argvs ? c_argvs : MPI_ARGVS_NULL, maxprocs,
                           c_infos, *root, parents, &children, errcodes_f2c(errcodes)));
    *intercomm = PMPI_Comm_c2f(children);
}
ALL_NAMES(comm_spawn_multiple, comm_spawn_multiple, COMM_SPAWN_MULTIPLE);

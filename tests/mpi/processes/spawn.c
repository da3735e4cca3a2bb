/* Spawning: arguments and hints arrive, and the merged group has collectives and windows. */
/* ranks: 0 3 */
#include "comm/comm_check.h"

#include <unistd.h>

static void work_together(MPI_Comm inter, bool is_child)
{
    MPI_Comm all;
    MPI_Intercomm_merge(inter, is_child, &all);
    int rank = rank_in(all), size = size_of(all), remote_size, sum;
    MPI_Comm_remote_size(inter, &remote_size);
    CHECK_EQUAL(size, world_size + remote_size);
    CHECK_EQUAL(rank, world_rank + (is_child ? remote_size : 0));
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, all);
    CHECK_EQUAL(sum, size * (size - 1) / 2);

    enum { BYTES = 1 << 20 };
    char *ring = test_allocate(BYTES);
    int next = (rank + 1) % size, previous = (rank + size - 1) % size, *slot;
    pattern_fill(ring, BYTES, rank);
    MPI_Sendrecv_replace(ring, BYTES, MPI_BYTE, next, 0, previous, 0, all, MPI_STATUS_IGNORE);
    CHECK(pattern_holds(ring, BYTES, previous));
    free(ring);

    MPI_Win win;
    MPI_Win_allocate(sizeof *slot, 1, MPI_INFO_NULL, all, &slot, &win);
    MPI_Win_fence(0, win);
    MPI_Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK_EQUAL(*slot, previous);
    MPI_Win_free(&win);
    MPI_Comm_disconnect(&all);
}

static void be_child(MPI_Comm parent, int argc, char **argv)
{
    char name[MPI_MAX_OBJECT_NAME], folder[8];
    int length, *appnum, found;
    MPI_Comm_get_name(parent, name, &length);
    CHECK(!strcmp(name, "MPI_COMM_PARENT") && !getenv("HEARTH_PARENT_PORT"));
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &appnum, &found);
    CHECK_EQUAL(*appnum, world_rank > 0);
    int *universe_size, parents;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &universe_size, &found);
    MPI_Comm_remote_size(parent, &parents);
    CHECK(*universe_size >= parents + world_size);
    if (*appnum == 1) {
        MPI_Errhandler handler;
        const char *greeting = getenv("GREETING");
        MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
        CHECK(argc == 4 && !strcmp(argv[1], ":") && !strcmp(argv[2], "-n 2") && !*argv[3]);
        CHECK(getcwd(folder, sizeof folder) && !strcmp(folder, "/"));
        CHECK(greeting && !strcmp(greeting, "a=b c") && handler == MPI_ERRORS_RETURN);
    } else {
        CHECK(argc == 1 && !getenv("GREETING"));
    }
    work_together(parent, true);
    MPI_Comm_disconnect(&parent);
    MPI_Comm_get_parent(&parent);
    CHECK(parent == MPI_COMM_NULL);
}

static void spawn_one(const char *program)
{
    int root = world_size - 1, code = -1;
    MPI_Comm children;
    MPI_Comm_spawn(world_rank == root ? program : NULL, MPI_ARGV_NULL, world_rank == root ? 1 : -1,
                   MPI_INFO_NULL, root, MPI_COMM_WORLD, &children, &code);
    CHECK_EQUAL(code, MPI_SUCCESS);
    work_together(children, false);
    MPI_Comm_disconnect(&children);
}

static void spawn_two_programs(char *program)
{
    MPI_Info info = info_with("wdir", "/");
    MPI_Info_set(info, "env", "OTHER=1\nGREETING=a=b c");
    MPI_Info_set(info, "mpi_initial_errhandler", "mpi_errors_return");
    char **arguments[] = {(char *[]){NULL}, (char *[]){":", "-n 2", "", NULL}};
    MPI_Comm children;
    if (world_rank == 0)
        MPI_Comm_spawn_multiple(2, (char *[]){program, program}, arguments, (int[]){1, 2},
                                (MPI_Info[]){MPI_INFO_NULL, info}, 0, MPI_COMM_WORLD, &children,
                                MPI_ERRCODES_IGNORE);
    else
        MPI_Comm_spawn_multiple(2, NULL, NULL, NULL, NULL, 0, MPI_COMM_WORLD, &children,
                                MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
    work_together(children, false);
    /* The children disconnect, which must not wait for ever on parents that only finalise. */
}

static void check_spawn_fails(const char *command, int processes, MPI_Info info, int error_class)
{
    MPI_Comm children;
    int codes[2] = {0};
    CHECK_ERROR(MPI_Comm_spawn(command, MPI_ARGV_NULL, processes, info, 0, MPI_COMM_WORLD,
                               &children, codes),
                error_class);
    CHECK(children == MPI_COMM_NULL);
    CHECK_EQUAL(error_class_of(codes[1]), processes == 2 ? error_class : MPI_SUCCESS);
}

static void failures(const char *program)
{
    test_return_errors();
    MPI_Info nowhere = info_with("wdir", "no-such-folder");
    check_spawn_fails("./no-such-program", 2, MPI_INFO_NULL, MPI_ERR_SPAWN);
    check_spawn_fails("true", 2, MPI_INFO_NULL, MPI_ERR_SPAWN);
    check_spawn_fails("false", 2, MPI_INFO_NULL, MPI_ERR_SPAWN);
    check_spawn_fails(program, 2, nowhere, MPI_ERR_SPAWN);
    check_spawn_fails(program, 0, MPI_INFO_NULL, MPI_ERR_ARG);
    check_spawn_fails(program, INT32_MAX, MPI_INFO_NULL, MPI_ERR_SPAWN);
    MPI_Comm children;
    CHECK_ERROR(MPI_Comm_spawn_multiple(2, (char *[]){(char *)program, "true"}, MPI_ARGVS_NULL,
                                        (int[]){1, 1}, (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL},
                                        0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE),
                MPI_ERR_SPAWN);
    MPI_Info_free(&nowhere);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

int main(int argc, char **argv)
{
    test_start();
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        be_child(parent, argc, argv);
    } else {
        failures(argv[0]);
        spawn_one(argv[0]);
        spawn_two_programs(argv[0]);
    }
    return test_finish();
}

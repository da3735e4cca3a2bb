/* usage: large away|present [spawn]
 * Sends a large message to rank 1, or to a spawned process, and prints by which path it went.
 * A sender that is away stays out of MPI meanwhile, so only CMA can move it. */
#include "nodes.h"

enum { BYTES = 4 * MIB };

#define RECEIPT "received"

static bool stays_away;

static const char *const paths[] = {"syscall_bytes", "pipeline_bytes"};

static void exchange(MPI_Comm comm, bool sends, int other)
{
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handles[LENGTH_OF(paths)];
    unsigned long long own[LENGTH_OF(paths)], others[LENGTH_OF(paths)];
    MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0});
    MPI_T_pvar_session_create(&session);
    for (int i = 0, index; i < LENGTH_OF(paths); i++) {
        CHECK(MPI_T_pvar_get_index(paths[i], MPI_T_PVAR_CLASS_AGGREGATE, &index) == MPI_SUCCESS);
        MPI_T_pvar_handle_alloc(session, index, NULL, &handles[i], &(int){0});
        MPI_T_pvar_start(session, handles[i]);
    }
    char *buffer = test_allocate(BYTES);
    if (sends) {
        MPI_Request request;
        unlink(RECEIPT);
        pattern_fill(buffer, BYTES, 1);
        MPI_Isend(buffer, BYTES, MPI_BYTE, other, 0, comm, &request);
        while (stays_away && access(RECEIPT, F_OK) != 0)
            usleep(50000);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(buffer, BYTES, MPI_BYTE, other, 0, comm, MPI_STATUS_IGNORE);
        fclose(fopen(RECEIPT, "w"));
    }
    CHECK(pattern_holds(buffer, BYTES, 1));
    free(buffer);
    for (int i = 0; i < LENGTH_OF(paths); i++)
        MPI_T_pvar_read(session, handles[i], &own[i]);
    MPI_Sendrecv(own, sizeof own, MPI_BYTE, other, 1, others, sizeof others, MPI_BYTE, other, 1,
                 comm, MPI_STATUS_IGNORE);
    for (int i = 0; sends && i < LENGTH_OF(paths); i++)
        printf("%s: %llu\n", paths[i], own[i] + others[i]);
    MPI_T_finalize();
}

int main(int argc, char **argv)
{
    MPI_Comm parent, child;
    test_start();
    stays_away = argc > 1 && strcmp(argv[1], "away") == 0;
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        exchange(parent, false, 0);
    } else if (argc > 2) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &child,
                       MPI_ERRCODES_IGNORE);
        exchange(child, true, 0);
    } else {
        exchange(MPI_COMM_WORLD, world_rank == 0, !world_rank);
    }
    return test_finish();
}

/* What is special to the foreign ABIs: values that hide in plain integers, limits, and leftovers.
 * programs.sh compiles this against each real mpi.h. */
#define OMPI_OMIT_MPI1_COMPAT_DECLS 0
#include "check.h"

#include <dlfcn.h>

/* Open MPI's header hides these unless it was configured for MPI-1. */
#ifndef MPI_LB
extern struct ompi_predefined_datatype_t ompi_mpi_lb, ompi_mpi_ub;
#define MPI_LB ((MPI_Datatype)&ompi_mpi_lb)
#define MPI_UB ((MPI_Datatype)&ompi_mpi_ub)
#endif

int MPIX_Query_cuda_support(void);

static void check_statuses(void)
{
    MPI_Status status = {.MPI_ERROR = 12345};
    int value = 0, count, cancelled;
    MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 3, MPI_COMM_WORLD, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
    CHECK_EQUAL(status.MPI_ERROR, 12345);

    MPI_Count large;
    MPI_Status_set_cancelled(&status, 1);
    MPI_Status_set_elements_x(&status, MPI_BYTE, (MPI_Count)5 << 31);
    MPI_Get_elements_x(&status, MPI_BYTE, &large);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(large == (MPI_Count)5 << 31 && cancelled);

    /* More requests than the glue has room for on its stack, the last of them too short. */
    enum { MANY = 300 };
    MPI_Request requests[MANY];
    MPI_Status statuses[MANY];
    int received[MANY], pair[2] = {1, 2};
    for (int i = 0; i < MANY; i++) {
        MPI_Irecv(&received[i], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF,
                  &requests[i]);
        MPI_Send(pair, i == MANY - 1 ? 2 : 1, MPI_INT, 0, i, MPI_COMM_SELF);
    }
    CHECK_EQUAL(MPI_Waitall(MANY, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_EQUAL(statuses[MANY - 1].MPI_ERROR, MPI_ERR_TRUNCATE);
    for (int i = 0; i < MANY - 1; i++) {
        MPI_Get_count(&statuses[i], MPI_INT, &count);
        CHECK(requests[i] == MPI_REQUEST_NULL && statuses[i].MPI_TAG == i && count == 1);
    }
}

static void check_bad_arguments(void)
{
    int size;
    CHECK_EQUAL(MPI_Comm_size(MPI_COMM_NULL, &size), MPI_ERR_COMM);
    CHECK_EQUAL(MPI_Comm_size((MPI_Comm)0x109, &size), MPI_ERR_COMM);
    CHECK_EQUAL(MPI_Comm_size((MPI_Comm)0x7eadbeef, &size), MPI_ERR_COMM);
    CHECK_EQUAL(MPI_Comm_size((MPI_Comm)MPI_INT, &size), MPI_ERR_COMM);
    for (int rank = -6; rank < 0; rank++)
        CHECK_EQUAL(MPI_Send(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD),
                    rank == MPI_PROC_NULL ? MPI_SUCCESS : MPI_ERR_RANK);
    CHECK_EQUAL(MPI_Iprobe(0, -2, MPI_COMM_WORLD, &size, MPI_STATUS_IGNORE), MPI_ERR_TAG);
    int (*revoke)(MPI_Comm) = dlsym(RTLD_DEFAULT, "MPIX_Comm_revoke"); /* not in Open MPI 4 */
    CHECK(revoke && revoke(MPI_COMM_WORLD) == MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK(!MPIX_Query_cuda_support());
}

static int predefined_value(int keyval)
{
    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, keyval, (void *)&value, &found);
    CHECK(found);
    return *value;
}

static int code_seen;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
static void note_error(MPI_Comm *comm, int *code, ...)
{
    CHECK(*comm == MPI_COMM_WORLD);
    code_seen = *code;
}

static void check_error_codes(void)
{
    int added_class, added_code;
    MPI_Add_error_class(&added_class);
    MPI_Add_error_code(added_class, &added_code);
    CHECK(added_class > MPI_ERR_LASTCODE && error_class_of(added_code) == added_class);
    CHECK(predefined_value(MPI_LASTUSEDCODE) >= added_class);
    CHECK_EQUAL(predefined_value(MPI_IO), MPI_ANY_SOURCE);
    CHECK_EQUAL(predefined_value(MPI_HOST), MPI_PROC_NULL);

#ifdef MPIX_ERR_REVOKED
    CHECK_EQUAL(error_class_of(MPIX_ERR_REVOKED), MPIX_ERR_REVOKED);
#endif

    MPI_Errhandler handler;
    MPI_Errhandler_create(note_error, &handler);
    MPI_Errhandler_set(MPI_COMM_WORLD, handler);
    MPI_Comm_call_errhandler(MPI_COMM_WORLD, added_code);
    CHECK_EQUAL(code_seen, added_code);
    MPI_Bcast(NULL, 0, MPI_INT, world_size, MPI_COMM_WORLD);
    CHECK_EQUAL(code_seen, MPI_ERR_ROOT);
    MPI_Errhandler_free(&handler);
    test_return_errors();
}

static void check_string_limits(void)
{
    char long_text[1000] = {0};
    struct {
        char name[MPI_MAX_OBJECT_NAME], after;
    } room = {.after = '!'};
    int length;
    memset(long_text, 'x', sizeof long_text - 1);
    MPI_Comm_set_name(MPI_COMM_SELF, long_text);
    MPI_Comm_get_name(MPI_COMM_SELF, room.name, &length);
    CHECK(length == MPI_MAX_OBJECT_NAME - 1 && !room.name[length] && room.after == '!');

    MPI_Info info;
    MPI_Info_create(&info);
    long_text[MPI_MAX_INFO_KEY] = '\0';
    CHECK_EQUAL(MPI_Info_set(info, long_text, "1"), MPI_ERR_INFO_KEY);
    CHECK_EQUAL(MPI_Info_set(info, long_text + 1, "1"), MPI_SUCCESS);
    MPI_Info_free(&info);

    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(version, &length);
    CHECK(strncmp(version, "Hearth", strlen("Hearth")) == 0);
}

static void check_bound_markers(void)
{
    MPI_Datatype type;
    MPI_Aint lb, ub;
    int size;
    MPI_Type_struct(3, (int[]){1, 2, 1}, (MPI_Aint[]){-4, 0, 20},
                    (MPI_Datatype[]){MPI_LB, MPI_INT, MPI_UB}, &type);
    MPI_Type_lb(type, &lb);
    MPI_Type_ub(type, &ub);
    MPI_Type_size(type, &size);
    CHECK(lb == -4 && ub == 20 && size == 2 * sizeof(int));
    MPI_Type_free(&type);
}

/* 19 is the standard ABI's value of MPI_DISTRIBUTE_DFLT_DARG. */
static void check_distributed_array(void)
{
    enum { RANKS = 2, RANK = 1, BLOCK = 19 };
    const int arguments[] = {RANKS,
                             RANK,
                             2,
                             2 * BLOCK + 2,
                             3,
                             MPI_DISTRIBUTE_CYCLIC,
                             MPI_DISTRIBUTE_BLOCK,
                             BLOCK,
                             MPI_DISTRIBUTE_DFLT_DARG,
                             RANKS,
                             1,
                             MPI_ORDER_FORTRAN};
    int decoded[LENGTH_OF(arguments)], size;
    MPI_Datatype type, element;
    MPI_Type_create_darray(RANKS, RANK, 2, arguments + 3, arguments + 5, arguments + 7,
                           arguments + 9, MPI_ORDER_FORTRAN, MPI_CHAR, &type);
    MPI_Type_size(type, &size);
    CHECK_EQUAL(size, BLOCK * 3);
    MPI_Type_get_contents(type, LENGTH_OF(decoded), 0, 1, decoded, NULL, &element);
    CHECK(memcmp(decoded, arguments, sizeof decoded) == 0 && element == MPI_CHAR);
    MPI_Type_free(&type);
}

static void check_float16(void)
{
#ifdef MPIX_C_FLOAT16
    MPI_Datatype copy, original;
    uint16_t one = 0x3c00, sum = one;
    MPI_Type_dup(MPIX_C_FLOAT16, &copy);
    MPI_Type_get_contents(copy, 0, 0, 1, NULL, NULL, &original);
    MPI_Reduce_local(&one, &sum, 1, MPIX_C_FLOAT16, MPI_SUM);
    CHECK(original == MPIX_C_FLOAT16 && sum == 0x4000);
    MPI_Type_free(&copy);
#endif
}

static void check_split_by_hardware(void)
{
#ifdef OPEN_MPI
    MPI_Comm host;
    int size;
    CHECK_EQUAL(MPI_Comm_split_type(MPI_COMM_WORLD, OMPI_COMM_TYPE_HOST, 0, MPI_INFO_NULL, &host),
                MPI_SUCCESS);
    MPI_Comm_size(host, &size);
    CHECK_EQUAL(size, world_size);
    MPI_Comm_free(&host);
#endif
}

int main(void)
{
    test_start();
    test_return_errors();
    check_statuses();
    check_bad_arguments();
    check_error_codes();
    check_string_limits();
    check_bound_markers();
    check_distributed_array();
    check_float16();
    check_split_by_hardware();
    return test_finish();
}

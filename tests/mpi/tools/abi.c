/* The calls of the ABI chapter. */
/* ranks: 1 */
/* standard ABI only */
#include "check.h"
#include "info_check.h"

/* Predefined handles keep the values that the standard gives them. */
#define CHECK_CONVERTS(Kind, handle, integer)                                                      \
    CHECK(MPI_##Kind##_toint(handle) == (integer) && MPI_##Kind##_fromint(integer) == (handle))

static void test_handles(void)
{
    CHECK_CONVERTS(Comm, MPI_COMM_WORLD, 0x101);
    CHECK_CONVERTS(Errhandler, MPI_ERRORS_RETURN, 0x143);
    CHECK_CONVERTS(File, MPI_FILE_NULL, 0x118);
    CHECK_CONVERTS(Group, MPI_GROUP_EMPTY, 0x109);
    CHECK_CONVERTS(Info, MPI_INFO_ENV, 0x131);
    CHECK_CONVERTS(Message, MPI_MESSAGE_NO_PROC, 0x129);
    CHECK_CONVERTS(Op, MPI_SUM, 0x21);
    CHECK_CONVERTS(Request, MPI_REQUEST_NULL, 0x180);
    CHECK_CONVERTS(Session, MPI_SESSION_NULL, 0x120);
    CHECK_CONVERTS(Type, MPI_INT, 0x209);
    CHECK_CONVERTS(Win, MPI_WIN_NULL, 0x110);
    MPI_Datatype type;
    MPI_Type_dup(MPI_INT, &type);
    CHECK(MPI_Type_toint(type) >= 4096 && MPI_Type_fromint(MPI_Type_toint(type)) == type);
    MPI_Type_free(&type);
}

static void test_queries(void)
{
    int major, minor, is_set;
    MPI_Abi_get_version(&major, &minor);
    CHECK(major == 1 && minor == 0);
    MPI_Info info;
    MPI_Abi_get_info(&info);
    CHECK(info_has(info, "mpi_aint_size", "8") && info_has(info, "mpi_count_size", "8") &&
          info_has(info, "mpi_offset_size", "8"));
    MPI_Info_free(&info);
    MPI_Abi_get_fortran_info(&info);
    CHECK(info_has(info, "mpi_integer_size", "4") &&
          info_has(info, "mpi_real16_supported", "true"));
    MPI_Info_free(&info);
    int64_t yes = -1, no = -1;
    MPI_Abi_get_fortran_booleans(sizeof yes, &yes, &no, &is_set);
    CHECK(is_set && yes == 1 && no == 0);
}

static void test_fortran_facts_are_fixed(void)
{
    int yes = -1, no = 0, is_set;
    CHECK_ERROR(MPI_Abi_set_fortran_info(MPI_INFO_ENV), MPI_ERR_ABI);
    CHECK_ERROR(MPI_Abi_set_fortran_booleans(sizeof yes, &yes, &no), MPI_ERR_ABI);
    CHECK_ERROR(MPI_Abi_get_fortran_booleans(3, &yes, &no, &is_set), MPI_ERR_ARG);
}

int main(void)
{
    test_queries();
    test_start();
    test_return_errors();
    test_queries();
    test_handles();
    test_fortran_facts_are_fixed();
    return test_finish();
}

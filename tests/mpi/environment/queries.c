/* What a program may ask before, during and after MPI, and the memory of MPI_Alloc_mem. */
/* ranks: 0 3 */
#include "check.h"

#include <unistd.h>

static void check_phase(bool initialized, bool finalized)
{
    int flag, version, subversion;
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Initialized(&flag);
    CHECK_EQUAL(flag, initialized);
    MPI_Finalized(&flag);
    CHECK_EQUAL(flag, finalized);
    MPI_Get_version(&version, &subversion);
    CHECK(version * 10 + subversion >= MPI_VERSION * 10 + MPI_SUBVERSION);
#ifdef MPI_ABI_VERSION /* a foreign ABI's header may be older than the library */
    CHECK(version == 5 && subversion == 0);
#endif
    MPI_Get_library_version(text, &flag);
    CHECK(flag == (int)strlen(text) && strstr(text, "Hearth"));
}

static void check_surroundings(void)
{
    char name[MPI_MAX_PROCESSOR_NAME], host[MPI_MAX_PROCESSOR_NAME];
    int value;
    MPI_Get_processor_name(name, &value);
    gethostname(host, sizeof host);
    CHECK(strcmp(name, host) == 0 && value == (int)strlen(host));
    MPI_Query_thread(&value);
    CHECK_EQUAL(value, MPI_THREAD_SINGLE);
    MPI_Is_thread_main(&value);
    CHECK(value);
    double before = MPI_Wtime();
    usleep(100);
    CHECK(MPI_Wtime() > before && MPI_Wtick() > 0);
}

static void check_memory(void)
{
    MPI_Info info;
    char *memory;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "65536");
    MPI_Alloc_mem(100, info, &memory);
    CHECK((uintptr_t)memory % 65536 == 0);
    CHECK_ERROR(MPI_Free_mem(memory + 1), MPI_ERR_BASE);
    CHECK_EQUAL(MPI_Free_mem(memory), MPI_SUCCESS);
    CHECK_ERROR(MPI_Free_mem(memory), MPI_ERR_BASE);
    CHECK_ERROR(MPI_Alloc_mem((MPI_Aint)1 << 50, MPI_INFO_NULL, &memory), MPI_ERR_NO_MEM);
    CHECK_ERROR(MPI_Alloc_mem(-1, MPI_INFO_NULL, &memory), MPI_ERR_ARG);
    MPI_Info_free(&info);
}

int main(int argc, char **argv)
{
    check_phase(false, false);
    MPI_Init(&argc, &argv);
    test_return_errors();
    check_phase(true, false);
    CHECK_ERROR(MPI_Init(&argc, &argv), MPI_ERR_OTHER);
    check_surroundings();
    check_memory();
    MPI_Finalize();
    check_phase(true, true);
    return 0;
}

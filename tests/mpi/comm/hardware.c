/* Splits by hardware, on a made-up machine of two packages with a CPU each. Ranks bind themselves.
 */
/* ranks: 3 */
#include "comm/comm_check.h"
#include "info_check.h"

#include <sched.h>

static bool bind_to(int first, int last)
{
    cpu_set_t wanted, got;
    CPU_ZERO(&wanted);
    for (int cpu = first; cpu <= last; cpu++)
        CPU_SET(cpu, &wanted);
    return sched_setaffinity(0, sizeof wanted, &wanted) == 0 &&
           sched_getaffinity(0, sizeof got, &got) == 0 && CPU_EQUAL(&wanted, &got);
}

static void check_bound_within(const char *type, const char *answer)
{
    MPI_Info resources;
    MPI_Get_hw_resource_info(&resources);
    CHECK(info_has(resources, type, answer));
    MPI_Info_free(&resources);
}

int main(void)
{
    setenv("HWLOC_SYNTHETIC", "package:2 core:1 pu:1", 1);
    test_start();
    int has_both_cpus = bind_to(0, 1);
    MPI_Allreduce(MPI_IN_PLACE, &has_both_cpus, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    if (!has_both_cpus)
        return test_skip("needs CPUs 0 and 1");

    MPI_Comm comm;
    MPI_Info package = info_with("mpi_hw_resource_type", "hwloc://Package"),
             chosen = info_with("a", "b");
    check_bound_within("hwloc://Package", "false");
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, package, &comm);
    CHECK(comm == MPI_COMM_NULL);

    CHECK(bind_to(world_rank % 2, world_rank % 2));
    check_bound_within("hwloc://Package", "true");
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_RESOURCE_GUIDED, 0, package, &comm);
    check_peers_and_free(&comm, world_rank % 2, 2);

    MPI_Comm finer;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_UNGUIDED, 0, chosen, &comm);
    CHECK(info_has(chosen, "mpi_hw_resource_type", "hwloc://Package"));
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_HW_UNGUIDED, 0, MPI_INFO_NULL, &finer);
    CHECK(finer == MPI_COMM_NULL);
    check_peers_and_free(&comm, world_rank % 2, 2);
    MPI_Info_free(&package);
    MPI_Info_free(&chosen);
    return test_finish();
}

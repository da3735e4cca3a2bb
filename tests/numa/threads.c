/* Prints how many OpenMP threads each rank has, and the CPUs that they may run on. */
#include "nodes.h"

int main(void)
{
    test_start();
    uint64_t cpus = 0;
    int threads = 0;
#pragma omp parallel reduction(| : cpus) reduction(+ : threads)
    {
        CHECK(sched_getaffinity(0, sizeof cpus, (cpu_set_t *)&cpus) == 0);
        threads++;
    }
    report("threads", UINT64_C(1) << threads);
    report("cpus", cpus);
    return test_finish();
}

/* Prints the CPUs that each rank may run on. */
#include "nodes.h"

int main(void)
{
    test_start();
    uint64_t cpus = 0;
    CHECK(sched_getaffinity(0, sizeof cpus, (cpu_set_t *)&cpus) == 0);
    report("cpus", cpus);
    return test_finish();
}

/* With no profiling tool, MPI_Pcontrol accepts any level and any further arguments. */
/* ranks: 0 */
#include "check.h"

int main(void)
{
    test_start();
    test_return_errors();
    for (int level = -1; level <= 3; level++)
        CHECK_EQUAL(MPI_Pcontrol(level, "phase", 2.0), MPI_SUCCESS);
    return test_finish();
}

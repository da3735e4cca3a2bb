#include "runtime/debug_tools.h"

#include "base/tsan.h"
#include "base/valgrind.h"
#include "check/bounds.h"
#include "shm/job.h"

bool debug_tools_are_present(void)
{
    return bounds_are_known() || tsan_watches_program_only();
}

/* Once this process has copied uninitialised bytes, such as padding, to a place in shared memory,
 * Memcheck would take whatever others write there later for uninitialised too. */
static void forget_own_writes(void)
{
    if (under_memcheck())
        job_visit_mappings(memcheck_mark_initialised);
}

void debug_tools_enter(void)
{
    tsan_enter_library();
    forget_own_writes();
}

void debug_tools_leave(void)
{
    forget_own_writes();
    tsan_leave_library();
}

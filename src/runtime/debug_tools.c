#include "runtime/debug_tools.h"

#include "base/tsan.h"
#include "base/valgrind.h"
#include "check/bounds.h"
#include "shm/job.h"

atomic_bool debug_tools_are_present;

void debug_tools_look(void)
{
    bool are_present = bounds_are_known() || tsan_watches_program_only();
    atomic_store_explicit(&debug_tools_are_present, are_present, memory_order_relaxed);
}

/* Once this process has copied uninitialised bytes, such as padding, to a place in shared memory,
 * Memcheck would take whatever others write there later for uninitialised too. */
static void forget_own_writes(void)
{
    if (under_memcheck())
        job_visit_mappings(memcheck_mark_initialised);
}

void debug_tools_tell_entry(void)
{
    tsan_enter_library();
    forget_own_writes();
}

void debug_tools_tell_exit(void)
{
    forget_own_writes();
    tsan_leave_library();
}

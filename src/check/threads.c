#include "check/threads.h"

#include "base/thread.h"
#include "check/finding.h"
#include "check/kept_sites.h"

#include <mpi.h>
#include <string.h>

/* Under MPI_THREAD_SERIALIZED, the thread that is in a call. A correct program orders the calls,
 * and so these accesses. */
static _Atomic(const struct thread_locals *) inside;

static void report(const char *call, const char *deed, const char *fault, const char *remedy)
{
    struct finding finding = {0};
    finding_add_actor(&finding, own_peer, -1, site_keep(call), "%s", deed);
    finding_post(&finding, RULE_THREAD_LEVEL, remedy, "%s", fault);
}

static void check_alone(const char *call)
{
    const struct thread_locals *other = NULL;
    if (!atomic_compare_exchange_strong_explicit(&inside, &other, &this_thread,
                                                 memory_order_relaxed, memory_order_relaxed) &&
        other != &this_thread)
        report(call, " is called while another thread is in MPI",
               "two threads are in MPI at once, but the thread level is MPI_THREAD_SERIALIZED",
               "Ask MPI_Init_thread for MPI_THREAD_MULTIPLE, or put the calls under one lock.");
}

void threads_enter(const char *call, int level, bool is_main_thread)
{
    static const char elsewhere[] = " is called in another thread than the one that started MPI";
    if (level == MPI_THREAD_SERIALIZED)
        check_alone(call);
    if (is_main_thread)
        return;
    if (strcmp(call, "MPI_Finalize") == 0)
        report(call, elsewhere, "MPI is ended by another thread than the main one",
               "Call MPI_Finalize in the thread that called MPI_Init or MPI_Init_thread.");
    else if (level < MPI_THREAD_SERIALIZED)
        report(call, elsewhere,
               level == MPI_THREAD_SINGLE
                   ? "a second thread calls MPI, but the thread level is MPI_THREAD_SINGLE"
                   : "a second thread calls MPI, but the thread level is MPI_THREAD_FUNNELED",
               "Ask MPI_Init_thread for MPI_THREAD_SERIALIZED if the threads take turns, or else "
               "for MPI_THREAD_MULTIPLE.");
}

void threads_leave(void)
{
    if (atomic_load_explicit(&inside, memory_order_relaxed) == &this_thread)
        atomic_store_explicit(&inside, NULL, memory_order_relaxed);
}

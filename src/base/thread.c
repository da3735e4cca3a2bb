#include "base/thread.h"

#include "base/error.h"
#include "base/fork.h"
#include "base/memory.h"
#include "base/tsan.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { MODEST_STACK_BYTES = 2 * MIB };

_Thread_local struct thread_locals this_thread;

FORK_SAFE_MUTEX(records_lock);
static struct thread *unused_records;
static pthread_key_t exit_key;
static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;

static void give_up_record(void *record)
{
    struct thread *thread = record;
    this_thread.record = NULL;
    thread->probed = NULL; /* it may have been cancelled in a probe */
    pthread_mutex_lock(&records_lock);
    thread->next_unused = unused_records;
    unused_records = thread;
    pthread_mutex_unlock(&records_lock);
    tsan_step_out(); /* the thread may have been cancelled inside a call */
}

static void create_exit_key(void)
{
    pthread_key_create(&exit_key, give_up_record);
}

struct thread *thread_adopt_record(void)
{
    pthread_once(&exit_key_once, create_exit_key);
    pthread_mutex_lock(&records_lock);
    struct thread *thread = unused_records;
    if (thread)
        unused_records = thread->next_unused;
    else
        thread = memory_aligned(sizeof *thread);
    pthread_mutex_unlock(&records_lock);
    pthread_setspecific(exit_key, thread);
    return this_thread.record = thread;
}

struct start {
    const char *name;
    void *(*run)(void *);
    void *argument;
};

static void *run_inside_library(void *allocated)
{
    tsan_enter_library();
    this_thread.is_internal = true;
    struct start start = *(struct start *)allocated;
    free(allocated);
    /* Naming another thread goes through /proc, which may be of another PID namespace. */
    pthread_setname_np(pthread_self(), start.name);
    void *result = start.run(start.argument);
    tsan_leave_library();
    return result;
}

/* The default stack is as large as `ulimit -s`, which people set to more than the machine has. */
static int create_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    if (pthread_create(thread, NULL, run, argument) == 0)
        return 0;
    pthread_attr_t modest;
    pthread_attr_init(&modest);
    pthread_attr_setstacksize(&modest, MODEST_STACK_BYTES);
    int failure = pthread_create(thread, &modest, run, argument);
    pthread_attr_destroy(&modest);
    return failure;
}

int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    struct start *start = memory_copy(&(struct start){name, run, argument}, sizeof *start);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = create_thread(thread, run_inside_library, start);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        free(start);
        return fail(MPI_ERR_OTHER,
                    "cannot start the thread %s: %s; raise `ulimit -u`, `ulimit -v` or `ulimit -d`",
                    name, strerror(failure));
    }
    return MPI_SUCCESS;
}

#include "runtime/state.h"

#include "base/cleanup.h"
#include "base/error.h"
#include "base/fork.h"
#include "base/settings.h"
#include "check/check.h"
#include "coll/coll.h"
#include "observe/hooks.h"
#include "p2p/buffered.h"
#include "p2p/finalize_drain.h"
#include "p2p/progress.h"
#include "p2p/wait_words.h"
#include "rma/held_locks.h"
#include "runtime/dynamic.h"
#include "runtime/join.h"
#include "runtime/profile.h"
#include "shm/trim.h"

enum world_state { WORLD_UNBORN, WORLD_OPEN, WORLD_FINALIZED };

atomic_int runtime_holders;
static atomic_int world_state;
static atomic_int thread_level; /* the highest that the world or any session asked for */
static int world_thread_level;
static pthread_t main_thread;

/* Serialises opening and closing, which sessions may do in several threads at once. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void set_rank_state(enum rank_state state)
{
    atomic_store_explicit(&own_peer->record->state, state, memory_order_release);
}

static int start_library(void)
{
    if (!own_peer)
        TRY(join_job());
    TRY(check_start());
    main_thread = pthread_self();
    set_rank_state(RANK_RUNNING);
    hooks.list_held_locks = held_locks_list;
    trim_allow();
    profile_open();
    int error = settings.progress_thread ? progress_thread_start() : MPI_SUCCESS;
    if (error)
        profile_close();
    return error;
}

int runtime_open(int level)
{
    pthread_mutex_lock(&lock);
    int error = runtime_is_open() ? MPI_SUCCESS : start_library();
    if (!error) {
        if (level > runtime_thread_level())
            atomic_store_explicit(&thread_level, level, memory_order_relaxed);
        /* Sessions are independent, so threads may use two at once whatever their levels. */
        if (level == MPI_THREAD_MULTIPLE || runtime_is_open()) {
            progress_expect_threads();
            profile_expect_threads();
        }
        if (level == MPI_THREAD_MULTIPLE)
            context_use_all_lanes();
        atomic_fetch_add_explicit(&runtime_holders, 1, memory_order_relaxed);
    }
    pthread_mutex_unlock(&lock);
    return error;
}

static void detach_process_buffer(void)
{
    void *memory;
    int64_t bytes;
    buffered_detach(&buffered_process_holder, &memory, &bytes);
}

static void let_go(bool is_world)
{
    if (fork_depth()) { /* a thread that the child lacks may hold the lock */
        atomic_fetch_sub_explicit(&runtime_holders, 1, memory_order_relaxed);
        return;
    }
    pthread_mutex_lock(&lock);
    if (atomic_load_explicit(&runtime_holders, memory_order_relaxed) == 1) {
        if (settings.check && !is_world)
            check_end_of_last_session();
        finalize_drain_begin();
        detach_process_buffer();
        /* After the world's last barrier, its ranks match no more sends. */
        request_drain_orphans(!is_world);
        finalize_drain_end();
        cleanup_run();
        profile_close();
        trim_finish();
        set_rank_state(RANK_FINALIZED);
    }
    atomic_fetch_sub_explicit(&runtime_holders, 1, memory_order_relaxed);
    pthread_mutex_unlock(&lock);
}

void runtime_close(void)
{
    let_go(false);
}

int runtime_init_world(int level)
{
    if (runtime_world_is_initialized())
        return fail(MPI_ERR_OTHER,
                    "MPI was already initialised; call MPI_Init once, or use sessions");
    TRY(runtime_open(level));
    main_thread = pthread_self();
    world_thread_level = runtime_thread_level();
    comm_open_predefined();
    atomic_store_explicit(&world_state, WORLD_OPEN, memory_order_release);
    return runtime_connect_to_parent();
}

/* The part of MPI_Finalize that other ranks may notice, since callbacks can communicate too. */
static int take_leave(void)
{
    TRY(comm_delete_predefined_attributes());
    if (settings.check && !fork_depth())
        check_end_of_world(atomic_load_explicit(&runtime_holders, memory_order_relaxed) == 1);
    /* Others may still need this rank to move their data, and programs count on the barrier. */
    return fork_depth() ? MPI_SUCCESS : coll_barrier(&comm_world);
}

int runtime_finalize_world(void)
{
    if (atomic_load_explicit(&world_state, memory_order_acquire) != WORLD_OPEN)
        return fail(MPI_ERR_OTHER, "there is no MPI_Init for this MPI_Finalize to end");
    if (!fork_depth() || comm_world.size == 1)
        TRY(take_leave());
    runtime_release_parent();
    if (!fork_depth()) { /* a child's buffered sends are the rank's */
        buffered_detach_all(&comm_self);
        buffered_detach_all(&comm_world);
    }
    comm_close_predefined();
    atomic_store_explicit(&world_state, WORLD_FINALIZED, memory_order_release);
    let_go(true);
    return MPI_SUCCESS;
}

bool runtime_world_is_initialized(void)
{
    return atomic_load_explicit(&world_state, memory_order_acquire) != WORLD_UNBORN;
}

bool runtime_world_is_finalized(void)
{
    return atomic_load_explicit(&world_state, memory_order_acquire) == WORLD_FINALIZED;
}

int runtime_thread_level(void)
{
    return atomic_load_explicit(&thread_level, memory_order_relaxed);
}

int runtime_world_thread_level(void)
{
    return runtime_world_is_initialized() ? world_thread_level : runtime_thread_level();
}

bool runtime_is_main_thread(void)
{
    return pthread_equal(pthread_self(), main_thread);
}

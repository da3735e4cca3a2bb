#include "launch/run/leftovers.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

/* For a process in a session of its own to load MPI, before it is taken for a daemon. */
enum { SETTLING_TIME = SECOND };

enum { ANY_RANK = NO_RANK - 1 };

bool leftovers_may_include_heir(const struct launch_run *run, int rank)
{
    enum rank_state state = run_state(run, rank);
    pid_t program = atomic_load_explicit(&run_record(run, rank)->pid, memory_order_relaxed);
    return !run->ranks[rank].failed_step && state != RANK_ABORTED &&
           program != atomic_load_explicit(&run->ranks[rank].pid, memory_order_relaxed) &&
           (state != RANK_FINALIZED || kill(program, 0) == 0);
}

static bool shares_session(const struct launch_run *run, pid_t pid)
{
    return getsid(pid) == getsid(run->front);
}

/* ANY_RANK if the variables are gone or hidden, as they are for a moment during an exec. */
static int rank_in_environment(const struct launch_run *run, pid_t pid)
{
    char *job = inspect_variable(pid, "HEARTH_JOB="), *text = inspect_variable(pid, "HEARTH_RANK=");
    int rank = ANY_RANK;
    if (job && text &&
        (strcmp(job, run->job_variable) != 0 || !text_to_number(text, 0, run->size - 1, &rank)))
        rank = NO_RANK;
    free(job);
    free(text);
    return rank;
}

static bool is_any_rank_in_mpi(const struct launch_run *run)
{
    for (int rank = 0; rank < run->size; rank++)
        if (run_state(run, rank) != RANK_LAUNCHED)
            return true;
    return false;
}

/* Whether an orphan that has the rank's environment can be its heir. A running rank counts, since
 * the pid in its record may be one from inside a container. */
static bool can_inherit(const struct launch_run *run, int rank, pid_t pid, bool job_uses_mpi)
{
    return run_is_in_limbo(run, rank) && run_state(run, rank) != RANK_FINALIZED &&
           (job_uses_mpi || clock_now() - run->ranks[rank].exited_at < SETTLING_TIME ||
            shares_session(run, pid) || inspect_has_mpi_library(pid));
}

static void offer_as_heir(struct launch_run *run, struct census_member *orphan, bool job_uses_mpi)
{
    int named = rank_in_environment(run, orphan->pid);
    int first = named == ANY_RANK ? 0 : named, end = named == ANY_RANK ? run->size : named + 1;
    for (int rank = first; named != NO_RANK && rank < end; rank++)
        if (can_inherit(run, rank, orphan->pid, job_uses_mpi)) {
            run->ranks[rank].has_heir = true;
            orphan->is_chosen |= run_state(run, rank) == RANK_LAUNCHED;
        }
}

static bool have_all_exited(const struct launch_run *run)
{
    for (int rank = 0; rank < run->size; rank++)
        if (!run->ranks[rank].has_exited)
            return false;
    return true;
}

/* Only ever sets `has_heir`. */
static char *look_for_heirs(struct launch_run *run)
{
    struct census census = census_take(run);
    bool job_uses_mpi = is_any_rank_in_mpi(run);
    FOR_EACH_MEMBER (member, &census)
        if (member->is_rank)
            run->ranks[member->rank].has_heir = true;
        else if (member->rank == NO_RANK)
            offer_as_heir(run, member, job_uses_mpi);
    char *names = job_uses_mpi || have_all_exited(run) ? census_name_chosen(&census) : NULL;
    census_free(&census);
    return names;
}

/* A census misses a process that forks and exits while it is taken, as a daemon does. So here and
 * below it takes two to show that there is none. */
char *leftovers_find_heirs(struct launch_run *run)
{
    for (int rank = 0; rank < run->size; rank++)
        run->ranks[rank].has_heir = false;
    char *names = look_for_heirs(run);
    for (int rank = 0; rank < run->size; rank++)
        if (run_is_in_limbo(run, rank) && !run->ranks[rank].has_heir) {
            free(names);
            return look_for_heirs(run);
        }
    return names;
}

static bool holds_output(const struct launch_run *run, pid_t pid, struct file_set *outputs)
{
    struct file_set written = {0};
    /* One that may not be looked at is suspect until the spawn threads' pipes are closed. */
    bool holds = !inspect_written_files(pid, &written) &&
                 atomic_load_explicit(&run->spawn_threads_relaying, memory_order_relaxed);
    for (int i = 0; i < written.count && !holds; i++)
        holds = file_set_has(outputs, written.items[i]);
    free(written.items);
    return holds;
}

void leftovers_choose_awaited(const struct launch_run *run, struct census *census)
{
    struct file_set outputs = {0};
    for (int rank = 0; rank < run->size; rank++)
        for (size_t i = 0; i < LENGTH_OF(run->ranks[rank].outputs); i++)
            file_set_add(&outputs, run->ranks[rank].outputs[i]);
    FOR_EACH_MEMBER (member, census) {
        member->is_chosen = member->is_rank || holds_output(run, member->pid, &outputs);
        if (member_is_named(member, SUPERVISOR_NAME) && member->parent &&
            shares_session(run, member->parent->pid))
            member->parent->is_chosen = true;
    }
    free(outputs.items);
}

static char *look_for_awaited(const struct launch_run *run)
{
    struct census census = census_take(run);
    leftovers_choose_awaited(run, &census);
    char *names = census_name_chosen(&census);
    census_free(&census);
    return names;
}

char *leftovers_find_awaited(const struct launch_run *run)
{
    char *names = look_for_awaited(run);
    return names ? names : look_for_awaited(run);
}

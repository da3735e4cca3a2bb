#include "launch/run/signals.h"

#include "base/memory.h"
#include "launch/run/witness.h"

#include <stdlib.h>

static bool catches(pid_t pid, int number)
{
    struct disposition disposition = inspect_signal(pid, number);
    return disposition.has_handler || (disposition.is_blocked && !disposition.is_ignored);
}

void signals_pass_warning(const struct launch_run *run, int number)
{
    struct census census = census_take(run);
    pid_t *takers = memory_zeroed(run->size, sizeof *takers);
    for (int rank = 0; rank < run->size; rank++) {
        const struct census_member *program = census_program(&census, run, rank);
        if (program && catches(program->pid, number))
            takers[rank] = program->pid;
    }
    /* The topmost, as a wrapper with a trap passes it on in its own way. */
    FOR_EACH_MEMBER (member, &census)
        if (member->rank != NO_RANK && !takers[member->rank] &&
            inspect_signal(member->pid, number).has_handler)
            takers[member->rank] = member->pid;
    for (int rank = 0; rank < run->size; rank++) {
        const struct census_member *program = census_program(&census, run, rank);
        pid_t pid = takers[rank] || !program ? takers[rank] : program->pid;
        if (!pid && !run->ranks[rank].has_exited)
            pid = atomic_load_explicit(&run->ranks[rank].pid, memory_order_relaxed);
        if (pid > 0)
            kill(pid, number);
    }
    free(takers);
    census_free(&census);
}

/* The launcher of a job within this one passes the signal on by itself. */
static void spare_inner_jobs(struct census *census)
{
    FOR_EACH_MEMBER (member, census)
        if (member_is_named(member, SUPERVISOR_NAME) || member_is_named(member, WITNESS_NAME) ||
            (member->parent && !member->parent->is_chosen))
            member->is_chosen = false;
}

/* A filter would take the program's last output with it, and then kill the program by SIGPIPE. It
 * ends by itself, with its input. Each round spares one more stage of every pipeline. */
static void spare_filters(struct stop *stop)
{
    struct census *census = &stop->census;
    struct file_set fed = {0};
    for (int i = 0; i < census->count; i++)
        if (stop->catches[i])
            inspect_written_files(census->members[i].pid, &fed);
    for (int known = 0; known < fed.count;) {
        struct file_set fed_so_far = {memory_copy(fed.items, fed.count * sizeof *fed.items),
                                      known = fed.count, 0};
        FOR_EACH_MEMBER (member, census)
            if (member->is_chosen && !member->is_rank &&
                file_set_has(&fed_so_far, inspect_input_pipe(member->pid))) {
                member->is_chosen = false;
                inspect_written_files(member->pid, &fed);
            }
        free(fed_so_far.items);
    }
    free(fed.items);
}

/* A wrapper such as unshare blocks the signal only to be rid of it. */
static void exclude_blocking_wrappers(struct stop *stop, const struct launch_run *run)
{
    FOR_EACH_MEMBER (member, &stop->census) {
        const struct census_member *parent = member->parent;
        if (parent && parent->stat.thread_count == 1 &&
            !(parent->is_rank && parent == census_program(&stop->census, run, parent->rank)))
            stop->catches[parent - stop->census.members] =
                inspect_signal(parent->pid, stop->number).has_handler;
    }
}

/* A wrapper that outlives the signal may have work to do after its program, such as a copy. */
static void include_wrappers(struct stop *stop)
{
    for (int i = stop->census.count; i-- > 0;)
        if (stop->catches[i] && stop->census.members[i].parent)
            stop->catches[stop->census.members[i].parent - stop->census.members] = true;
}

struct stop signals_pass_stop(const struct launch_run *run, int number, bool process_group_has_it)
{
    struct stop stop = {.number = number, .census = census_take(run)};
    stop.catches = memory_zeroed(stop.census.count + 1, sizeof *stop.catches);
    for (int i = 0; i < stop.census.count; i++) {
        stop.catches[i] = catches(stop.census.members[i].pid, number);
        stop.census.members[i].is_chosen = true;
    }
    exclude_blocking_wrappers(&stop, run);
    spare_inner_jobs(&stop.census);
    spare_filters(&stop);
    include_wrappers(&stop);
    FOR_EACH_MEMBER (member, &stop.census)
        member->is_chosen =
            member->is_chosen &&
            !(process_group_has_it && getpgid(member->pid) == getpgid(run->front)) &&
            kill(member->pid, number) == 0;
    return stop;
}

void stop_free(struct stop *stop)
{
    census_free(&stop->census);
    free(stop->catches);
}

/* Handlers often reset or ignore their signal, and sigwait hides it from the masks. So it counts
 * both to have caught it at first, and simply to be alive without ignoring it. */
static bool is_handling(struct stop *stop, int index)
{
    struct census_member *member = &stop->census.members[index];
    if (!member_refresh(member))
        return false;
    struct disposition now = inspect_signal(member->pid, stop->number);
    bool is_stopped = member->stat.state == 'T' || member->stat.state == 't';
    return stop->catches[index] ||
           !(is_stopped || now.is_ignored || (now.is_blocked && now.is_pending));
}

bool stop_is_being_handled(struct stop *stop)
{
    while (stop->next_to_watch < stop->census.count && !is_handling(stop, stop->next_to_watch))
        stop->next_to_watch++;
    return stop->next_to_watch < stop->census.count;
}

char *stop_name_handlers(struct stop *stop)
{
    for (int i = 0; i < stop->census.count; i++)
        stop->census.members[i].is_chosen = is_handling(stop, i);
    return census_name_chosen(&stop->census);
}

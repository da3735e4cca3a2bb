#include "launch/run/turns.h"

#include "base/error.h"
#include "base/memory.h"
#include "shm/door.h"

#include <fcntl.h>
#include <stdlib.h>

static struct run_turn *first, **by_rank;

/* The supervisor waits for signals alone, so a caller at the door raises one that it looks around
 * for. Unlike SIGNAL_WAKE, this one cannot overflow a queue. */
static int open_door(const struct job *job)
{
    int door = door_listen(job->header->id);
    if (door >= 0) {
        fcntl(door, F_SETOWN, getpid());
        fcntl(door, F_SETSIG, SIGCHLD);
        fcntl(door, F_SETFL, O_NONBLOCK | O_ASYNC);
    }
    return door;
}

static struct run_turn *new_turn(struct job *job)
{
    return memory_copy(&(struct run_turn){.job = job, .door = open_door(job)},
                       sizeof(struct run_turn));
}

void turns_begin(struct launch_run *run)
{
    first = new_turn(run->job);
    by_rank = memory_zeroed(run->size, sizeof *by_rank);
}

struct run_turn *turns_first(void)
{
    return first;
}

struct run_turn *turn_of_rank(int rank)
{
    return by_rank[rank] ? by_rank[rank] : first;
}

static int add_turn(struct launch_run *run, struct run_turn *last)
{
    struct job *job;
    TRY(job_create(run->size, &job));
    struct job_header *header = job->header, *model = first->job->header;
    header->launcher_pid = model->launcher_pid;
    header->universe_size = model->universe_size;
    header->clock_origin = model->clock_origin;
    plan_write_to_job(run->plan, &run->options->placement, header);
    for (int rank = 0; rank < run->size; rank++)
        header->ranks[rank].appnum = model->ranks[rank].appnum;
    last->next = new_turn(job);
    run->job = job;
    atomic_store_explicit(&model->latest_id, header->id, memory_order_release);
    return MPI_SUCCESS;
}

/* Ranks pass turns in order, so this is the oldest but for the first. */
static void remove_turn(struct run_turn *turn)
{
    first->next = turn->next;
    if (turn->door >= 0)
        close(turn->door);
    job_close(turn->job);
    free(turn);
}

int turns_advance(struct launch_run *run, int rank)
{
    struct run_turn *turn = turn_of_rank(rank);
    if (!turn->next)
        TRY(add_turn(run, turn));
    by_rank[rank] = turn->next;
    if (++turn->ranks_passed == run->size && turn != first)
        remove_turn(turn);
    return MPI_SUCCESS;
}

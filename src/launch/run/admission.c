#include "launch/run/admission.h"

#include "base/error.h"
#include "base/process_stat.h"
#include "launch/run/command.h"
#include "launch/run/turns.h"
#include "shm/door.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    MOST_ANCESTORS = 256,
    MOST_TRACES = 8,
    MOST_CALLERS = 64, /* between two looks at the job */
    REQUEST_MILLISECONDS = 200,
    UNMAPPED_USER = 65534,
};

struct caller {
    struct door_request request;
    bool is_same_user;
    pid_t line[MOST_ANCESTORS]; /* itself, its parent, and so on up to a child of the supervisor */
    int line_length;            /* 0 if it is not this launcher's */
    struct door_answer answer;
    int file; /* to send along, or -1 */
};

/* False if an ancestor has ended meanwhile, so that the line is another now. */
static bool trace_line(const struct launch_run *run, pid_t pid, struct caller *caller)
{
    struct process_stat stat;
    caller->line_length = 0;
    for (int length = 0; pid > 1 && length < MOST_ANCESTORS; pid = stat.parent) {
        if (!process_stat_read(pid, 0, &stat))
            return false;
        if (strcmp(stat.name, SUPERVISOR_NAME) == 0) /* of a job that a rank has started */
            break;
        caller->line[length++] = pid;
        if (stat.parent == run->supervisor) {
            caller->line_length = length;
            break;
        }
    }
    return true;
}

static pid_t process_of(const struct launch_run *run, int rank)
{
    return atomic_load_explicit(&run->ranks[rank].pid, memory_order_relaxed);
}

/* NO_RANK for an orphan or a stranger. */
static int rank_by_descent(const struct launch_run *run, const struct caller *caller)
{
    for (int rank = 0; caller->line_length && rank < run->size; rank++)
        if (process_of(run, rank) == caller->line[caller->line_length - 1] &&
            !run->ranks[rank].has_exited)
            return rank;
    return NO_RANK;
}

static struct rank_record *record_of(int rank)
{
    return &turn_of_rank(rank)->job->header->ranks[rank];
}

/* The rank's latest MPI program, or 0. */
static pid_t holder_of(int rank)
{
    return atomic_load_explicit(&record_of(rank)->pid, memory_order_relaxed);
}

static bool has_finalized(int rank)
{
    return atomic_load_explicit(&record_of(rank)->state, memory_order_acquire) == RANK_FINALIZED;
}

static bool descends_from_holder(const struct caller *caller, int rank)
{
    for (int i = 1; i < caller->line_length; i++)
        if (caller->line[i] == holder_of(rank))
            return true;
    return false;
}

/* Most helpers know what they are from HEARTH_JOB. These got a copy made before MPI_Init. An orphan
 * without the job's file is one too, unless a script may have started it, as in a container. */
static bool is_helper(const struct launch_run *run, const struct caller *caller, int rank)
{
    bool is_orphan = caller->line_length && rank_by_descent(run, caller) == NO_RANK;
    bool may_be_next = holder_of(rank) != process_of(run, rank) && has_finalized(rank);
    return descends_from_holder(caller, rank) ||
           (is_orphan && !caller->request.has_inherited_file && !may_be_next);
}

PRINTF_LIKE(2) static enum door_decision refuse(struct caller *caller, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(caller->answer.text, sizeof caller->answer.text, format, arguments);
    va_end(arguments);
    return DOOR_REFUSED;
}

static enum door_decision give_variables(const struct launch_run *run, struct caller *caller,
                                         int rank)
{
    char **variables = command_environment(run, rank), *text = caller->answer.text;
    size_t used = 0, room = sizeof caller->answer.text - 2;
    for (char **variable = variables; *variable && used < room; variable++)
        if (strncmp(*variable, "HEARTH_", strlen("HEARTH_")) == 0)
            used += snprintf(text + used, room - used, "%s", *variable) + 1;
    free(variables);
    return used < room ? DOOR_GRANTED
                       : refuse(caller, "a wrapper has cleared the environment, and the HEARTH_ "
                                        "variables are too long to restore; pass them on");
}

static bool has_any_rank_joined(const struct launch_run *run)
{
    for (int rank = 0; rank < run->size; rank++)
        if (holder_of(rank))
            return true;
    return false;
}

static enum door_decision identify(const struct launch_run *run, struct caller *caller)
{
    if (!caller->line_length)
        return DOOR_STRANGER;
    int rank = rank_by_descent(run, caller);
    if (rank == NO_RANK ? has_any_rank_joined(run) : descends_from_holder(caller, rank))
        return DOOR_ALONE;
    if (rank != NO_RANK && caller->is_same_user)
        return give_variables(run, caller, rank);
    if (run->size == 1) /* alone, it is the job that was asked for */
        return DOOR_ALONE;
    if (!caller->is_same_user)
        return refuse(caller, "the job is another user's");
    return refuse(caller, "a wrapper has cleared the environment and detached this process, so "
                          "mpiexec cannot tell which rank it is; pass the HEARTH_ variables on, or "
                          "set HEARTH_JOB to nothing for a job of one rank");
}

static enum door_decision admit(struct launch_run *run, struct caller *caller)
{
    int rank = caller->request.rank;
    if (rank < 0 || rank >= run->size)
        return refuse(caller, "the job has no rank %d; pass HEARTH_RANK on unchanged", rank);
    if (holder_of(rank)) {
        if (is_helper(run, caller, rank) || (run->size == 1 && !has_finalized(rank)))
            return DOOR_ALONE;
        if (!has_finalized(rank))
            return refuse(caller,
                          "process %d is rank %d of this job, and has not called MPI_Finalize; run "
                          "a rank's MPI programs one after the other, or unset HEARTH_JOB to run "
                          "this one as a one-rank job",
                          holder_of(rank), rank);
        int error = turns_advance(run, rank);
        if (error)
            return refuse(caller, "%s", error_detail(error));
    }
    caller->file = turn_of_rank(rank)->job->fd;
    caller->answer.is_later_program = turn_of_rank(rank) != turns_first();
    return DOOR_GRANTED;
}

static enum door_decision decide(struct launch_run *run, const struct run_turn *turn,
                                 struct caller *caller)
{
    if (!caller->is_same_user)
        return identify(run, caller);
    if (caller->request.version != SEGMENT_VERSION)
        return refuse(caller,
                      "this Hearth uses layout version %u, but mpiexec uses version %d; take "
                      "mpiexec and the library from the same installation",
                      caller->request.version, SEGMENT_VERSION);
    if (caller->request.wish == DOOR_IDENTIFY)
        return identify(run, caller);
    if (caller->request.wish == DOOR_JOIN && turn == turns_first())
        return admit(run, caller);
    caller->file = turn->job->fd;
    return DOOR_GRANTED;
}

/* A caller sends its request as soon as it has dialled, and dials again if it is hung up on. */
static bool hear_request(int fd, struct door_request *request)
{
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, REQUEST_MILLISECONDS) > 0 &&
           recv(fd, request, sizeof *request, MSG_DONTWAIT) > 0;
}

/* Inside a user namespace, all users that it does not map read as one, and the launcher's own may
 * be among them. The right to send a signal tells them apart. */
static bool is_same_user(const struct ucred *peer)
{
    return peer->uid == geteuid() &&
           (peer->uid != UNMAPPED_USER || (peer->pid > 0 && kill(peer->pid, 0) == 0));
}

/* Another user is not waited for, and learns only whether it may run alone. */
static void answer(struct launch_run *run, const struct run_turn *turn, int fd)
{
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return;
    struct caller caller = {.is_same_user = is_same_user(&peer), .file = -1};
    if (caller.is_same_user && !hear_request(fd, &caller.request))
        return;
    for (int traces = 0; traces < MOST_TRACES && !trace_line(run, peer.pid, &caller); traces++)
        continue;
    caller.answer.decision = decide(run, turn, &caller);
    door_reply(fd, &caller.answer, caller.file);
}

void admission_serve(struct launch_run *run)
{
    for (const struct run_turn *turn = turns_first(); turn; turn = turn->next) {
        int served = 0;
        for (int fd;
             served < MOST_CALLERS && (fd = accept4(turn->door, NULL, NULL, SOCK_CLOEXEC)) >= 0;
             served++) {
            answer(run, turn, fd);
            close(fd);
        }
        if (served == MOST_CALLERS)
            kill(run->supervisor, SIGCHLD);
    }
}

# Jobs that wait long for a good reason are left alone, and can be asked what they are doing.
. "$SOURCE/tests/script.bash"

compile slow <<'END'
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>
#define IS(name) (strcmp(argv[1], name) == 0)
#define W MPI_COMM_WORLD
static void await_release(void)
{
    while (access("release", F_OK) != 0)
        usleep(10000);
}
static void *send_when_released(void *unused)
{
    await_release();
    MPI_Send(NULL, 0, MPI_INT, 0, 0, W);
    return unused;
}
static void *meet_in_session(void *is_late)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    if (is_late)
        await_release();
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "late", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_disconnect(&comm);
    MPI_Session_finalize(&session);
    if (world_size == 1)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, W);
    return NULL;
}
static MPI_Request requests[2];
static void complete_generalized(int signal) { MPI_Grequest_complete(requests[1]); }
static void leave_if_released(int signal)
{
    alarm(1);
    if (access("release", F_OK) == 0)
        MPI_Abort(W, 7);
}
static void sum_when_released(void *in, void *inout, int *count, MPI_Datatype *type)
{
    if (getpid() != syscall(SYS_gettid))
        await_release();
}
static void write_line(const char *name, const char *text)
{
    FILE *file = fopen(name, "w");
    CHECK(file && fprintf(file, "%s\n", text) > 0 && fclose(file) == 0);
}
int main(int argc, char **argv)
{
    pthread_t thread;
    char text[MPI_MAX_PORT_NAME];
    MPI_Comm other;
    MPI_Request request;
    CHECK(argc >= 2);
    test_start_threads(IS("thread") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    if (IS("connect")) {
        MPI_Comm_connect(argv[2], MPI_INFO_NULL, 0, W, &other);
        MPI_Comm_disconnect(&other);
        return test_finish();
    }
    if (IS("operation")) { /* which the progress thread is left to carry out */
        MPI_Op op;
        MPI_Op_create(sum_when_released, 1, &op);
        usleep(world_rank * 200000);
        MPI_Ireduce(text, text + 1, 1, MPI_CHAR, op, 0, W, &request);
        usleep(500000);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (IS("alarm")) {
        signal(SIGALRM, leave_if_released);
        alarm(1);
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, W, MPI_STATUS_IGNORE);
    } else if (world_rank == 0 && IS("session")) {
        pthread_create(&thread, NULL, meet_in_session, text);
        MPI_Recv(NULL, 0, MPI_INT, world_size - 1, 0, W, MPI_STATUS_IGNORE);
        pthread_join(thread, NULL);
    } else if (world_rank == 1 && IS("generalized")) {
        int index;
        MPI_Irecv(NULL, 0, MPI_INT, 1, 1, W, &requests[0]);
        MPI_Grequest_start(NULL, NULL, NULL, NULL, &requests[1]);
        signal(SIGUSR1, complete_generalized);
        sprintf(text, "%d", getpid());
        write_line("generalized", text);
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
        MPI_Cancel(&requests[0]);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        send_when_released(NULL);
    } else if (world_rank == 0 && IS("poll")) {
        MPI_Irecv(NULL, 0, MPI_INT, 1, 0, W, &request);
        for (int done = 0; !done; usleep(10000))
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    } else if (world_rank == 0) {
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, W, MPI_STATUS_IGNORE);
    } else if (IS("thread")) {
        pthread_create(&thread, NULL, send_when_released, NULL);
    } else if (!IS("never")) {
        if (IS("session"))
            meet_in_session(NULL);
        if (IS("input"))
            CHECK(getchar() == 'x');
        if (IS("stopped")) {
            sprintf(text, "%d", getpid());
            write_line("stopped", text);
            raise(SIGSTOP);
        }
        if (IS("accept")) {
            MPI_Open_port(MPI_INFO_NULL, text);
            write_line("port", text);
            MPI_Comm_accept(text, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other);
            MPI_Comm_disconnect(&other);
        }
        send_when_released(NULL);
    }
    MPI_Barrier(W);
    if (world_rank == 1 && IS("thread"))
        pthread_join(thread, NULL);
    return test_finish();
}
END

declare -A job
for reason in thread sleep poll stopped accept session generalized; do
    mpiexec --timeout 100 -n 2 ./slow "$reason" &
    job[$reason]=$!
done
{ until [[ -e release || ! -e slow ]]; do sleep 0.1; done && echo x; } | mpiexec --timeout 100 --stdin 1 -n 2 ./slow input &
job[input]=$!
HEARTH_PROGRESS_THREAD=1 mpiexec --timeout 100 -n 2 ./slow operation &
job[operation]=$!
timeout 100 ./slow session &
job[lone session]=$!
(mpiexec --timeout 100 -n 2 ./slow alarm 2>alarm.err; [[ $? == 7 ]]) &
job[alarm]=$!
# Process 1 has one thread outside the ranks' namespaces, and two in rank 1's.
if unshare -pf --mount-proc true 2>/dev/null; then
    unshare -pf --kill-child --mount-proc sh -c 'mpiexec --timeout 100 -n 2 unshare -pf --kill-child ./slow thread; exit $?' &
    job[namespaces]=$!
else
    leave_out "PID namespaces need root"
fi

HEARTH_DETECT_DEADLOCK=off timeout 60 mpiexec --timeout 4 -n 2 ./slow never 2>timed_out
[[ $? == 110 ]] || fail "with detection off the job should time out: $(cat timed_out)"
contains timed_out 'rank 0: MPI_Recv waits for a message from rank 1'

# shows JOB PATTERN: a rank on a busy machine may be too slow to answer one question.
shows() {
    expect 0 hearth status "${job[$1]}"
    grep -qE -- "$2" out
}
eventually shows sleep 'rank 0: MPI_Recv waits for a message from rank 1'
eventually shows input 'rank 1: asleep outside MPI'
eventually shows poll 'rank 0: MPI_Test polls; the oldest posted receive is for a message from rank 1 with tag 0'
eventually shows stopped 'rank 1: stopped by a signal'
eventually shows accept 'rank 1: MPI_Comm_accept waits'
expect 0 hearth top "${job[stopped]}" --count 1 --interval 0.01
contains out '^ +1 .*\(stopped\)'
expect 1 hearth status $$
contains err 'no such Hearth job'
expect 2 hearth status nonsense
contains err "cannot use 'nonsense'"

touch release
kill -USR1 "$(<generalized)"
kill -CONT "$(<stopped)"
expect 0 ./slow connect "$(<port)"
for reason in "${!job[@]}"; do
    wait "${job[$reason]}" || fail "the job that waits for '$reason' was ended"
done

# Erroneous programs get the right report. They run side by side, since each must first stall.
. "$SOURCE/tests/script.bash"
. "$SOURCE/tests/diagnosis/cases.bash"

compile stuck <<'END'
#include <pthread.h>
#define W MPI_COMM_WORLD
#define IS(name) (strcmp(argv[1], name) == 0)
static int data[1 << 16];
static void *park(void *unused) { pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER; for (;;) pthread_mutex_lock(&m); }
static void *receive_in_thread(void *tag)
{
    MPI_Recv(data, 1, MPI_INT, 0, (int)(intptr_t)tag, W, MPI_STATUS_IGNORE);
    return NULL;
}
int main(int argc, char **argv)
{
    CHECK(argc == 2);
    test_start_threads(IS("threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    int me = world_rank, next = (me + 1) % world_size;
    MPI_Request r[2];
    MPI_Comm other;
    MPI_Win win;
    MPI_Group group;
    MPI_Comm_dup(W, &other);
    MPI_Comm_set_name(other, "my\033comm");
    MPI_Comm_group(W, &group);
    MPI_Win_create(data, 4, 1, MPI_INFO_NULL, W, &win);
    if (IS("ring"))
        MPI_Recv(data, 1, MPI_INT, next, 3, W, MPI_STATUS_IGNORE); /* line 25 */
    if (IS("large"))
        MPI_Send(data, 1 << 16, MPI_INT, next, 0, W);
    if (IS("ssend"))
        MPI_Ssend(data, 1, MPI_INT, next, 0, other);
    if (IS("tag") || IS("comm"))
        MPI_Sendrecv(data, 1, MPI_INT, next, 5, data + 1, 1, MPI_INT, next, IS("tag") ? 6 : 5, IS("tag") ? W : other, MPI_STATUS_IGNORE);
    if (IS("comm")) {
        MPI_Send(data, 1, MPI_INT, next, 5, other);
        MPI_Recv(data, 1, MPI_INT, next, 5, W, MPI_STATUS_IGNORE);
    }
    if (IS("source"))
        MPI_Sendrecv(data, 1, MPI_INT, next, 0, data + 1, 1, MPI_INT, next, 0, W, MPI_STATUS_IGNORE);
    if (IS("any"))
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, W, MPI_STATUS_IGNORE);
    if (IS("waitall") || IS("waitany")) {
        MPI_Irecv(data, 1, MPI_INT, next, 8, W, &r[0]);
        MPI_Irecv(data, 1, MPI_INT, next, 9, W, &r[1]);
        IS("waitall") ? MPI_Waitall(2, r, MPI_STATUSES_IGNORE) : MPI_Waitany(2, r, data, MPI_STATUS_IGNORE);
    }
    if (IS("barrier") && me > 0)
        MPI_Barrier(other);
    if (IS("collectives"))
        me ? MPI_Allreduce(data, data + 1, 1, MPI_INT, MPI_SUM, other) : MPI_Bcast(data, 1, MPI_INT, 1, W);
    if (IS("ibarrier") && me == 0) {
        MPI_Ibarrier(other, &r[0]);
        MPI_Wait(&r[0], MPI_STATUS_IGNORE);
    }
    if (IS("split") && me == 0)
        MPI_Comm_split(other, 0, 0, &other);
    if (IS("finalized") && me == 0)
        MPI_Recv(data, 1, MPI_INT, 1, 0, W, MPI_STATUS_IGNORE);
    if (IS("locks")) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, me, 0, win);
        MPI_Barrier(W);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
    }
    if (IS("fence") && me == 0)
        MPI_Win_fence(0, win);
    if (IS("post")) {
        MPI_Win_post(group, 0, win);
        MPI_Win_wait(win);
    }
    if (IS("threads")) {
        pthread_t thread;
        pthread_create(&thread, NULL, receive_in_thread, (void *)1);
        receive_in_thread((void *)2);
    }
    if (IS("partitions")) {
        MPI_Precv_init(data, 2, 1, MPI_INT, next, 0, W, MPI_INFO_NULL, &r[0]);
        MPI_Start(&r[0]);
        MPI_Wait(&r[0], MPI_STATUS_IGNORE);
    }
    if (IS("tags"))
        MPI_Recv(data, 1, MPI_INT, next, me, W, MPI_STATUS_IGNORE);
    if (IS("absent") && me != 37)
        MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, other);
    if (IS("extra") && me == 0)
        MPI_Barrier(W);
    MPI_Comm a, b;
    if (IS("twins")) {
        MPI_Comm_dup(W, &a);
        MPI_Comm_dup(W, &b);
        MPI_Barrier(me ? a : b);
    }
    if (IS("inter") || IS("leaders")) {
        MPI_Comm_split(W, me % 2, 0, &a);
        MPI_Intercomm_create(a, 0, W, 1 - me % 2, IS("inter") ? 0 : me % 2, &b);
        MPI_Recv(data, 1, MPI_INT, 0, 0, b, MPI_STATUS_IGNORE);
    }
    if (IS("isendrecv")) {
        MPI_Isendrecv(data, 1, MPI_INT, next, 1, data + 1, 1, MPI_INT, next, 2, W, &r[0]);
        MPI_Wait(&r[0], MPI_STATUS_IGNORE);
    }
    if (IS("detach")) {
        void *buffer;
        MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
        MPI_Bsend(data, 1 << 16, MPI_INT, next, 0, W);
        MPI_Buffer_detach(&buffer, data);
    }
    if (IS("file")) {
        MPI_File file;
        MPI_File_open(W, "results", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
        if (me)
            MPI_File_write_ordered(file, data, 1, MPI_INT, MPI_STATUS_IGNORE);
    }
    if (IS("held") || IS("all")) {
        if (me == 0)
            IS("all") ? MPI_Win_lock_all(0, win) : MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, win);
        MPI_Barrier(W);
        if (me == 1)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, win);
        MPI_Barrier(W);
    }
    if (IS("parked") || IS("joined")) {
        pthread_t thread;
        pthread_create(&thread, NULL, IS("parked") ? park : receive_in_thread, (void *)1);
        IS("parked") ? (void)receive_in_thread((void *)1) : (void)pthread_join(thread, NULL);
    }
    while (IS("budget"))
        MPI_Send(data, 1024, MPI_INT, next, 0, W);
    if (IS("start")) {
        MPI_Win_start(group, 0, win);
        MPI_Put(data, 1, MPI_INT, next, 0, 1, MPI_INT, win);
    }
    return test_finish();
}
END

# diagnosis NAME RANKS PATTERN...: with 0 ranks there is no launcher.
diagnosis() {
    local launcher="mpiexec -n $2"
    (($2)) || launcher=
    start_case "$1$2" "$launcher ../stuck $1" deadlock "${@:3}"
}

diagnosis ring 5 'ranks 0-4: MPI_Recv waits for a message from rank 1, rank 2, .* with tag 3 on MPI_COMM_WORLD' \
    'at stuck.c:25 \(main\)' 'cycle: rank 0 -> 1 -> 2 -> 3 -> 4 -> 0'
diagnosis ring 1 'cycle: rank 0 -> 0'
diagnosis ring 0 'MPI_Recv waits for a message from rank 0 with tag 3'
diagnosis large 2 'MPI_Send waits for a receive by' 'cycle: rank 0 -> 1 -> 0'
diagnosis budget 2 'MPI_Send waits for a receive by' 'have used up HEARTH_EAGER_BUDGET'
diagnosis ssend 3 'MPI_Ssend .* on my\?comm'
diagnosis tag 2 'near miss at rank 0: a message from rank 1 with tag 5 is waiting; only its tag differs'
diagnosis comm 2 'only its communicator differs'
diagnosis source 3 'near miss at rank 0: a message from rank 2 .* only its source differs'
diagnosis any 2 'MPI_Probe waits for a message from any rank on'
diagnosis waitall 2 'MPI_Waitall waits .* with tag 8'
diagnosis waitany 2 'MPI_Waitany waits .* with tag 8'
diagnosis barrier 3 'rank 0: MPI_Finalize' 'MPI_Barrier waits'
diagnosis collectives 2 'rank 0: MPI_Bcast' 'rank 1: MPI_Allreduce'
diagnosis ibarrier 2 'rank 0: MPI_Wait waits for the part of rank 1 on my' 'cycle: '
diagnosis split 2 'rank 0: MPI_Comm_split'
diagnosis finalized 2 'rank 0: MPI_Recv waits for a message from rank 1' 'rank 1: MPI_Finalize'
diagnosis locks 2 'ranks 0-1: MPI_Win_lock waits for the lock at rank 1, rank 0' 'cycle: rank 0 -> 1 -> 0'
diagnosis fence 2 'rank 0: MPI_Win_fence'
diagnosis post 2 'MPI_Win_wait'
diagnosis threads 2 'with tags? (2, )*1' 'with tags? (1, )*2'
diagnosis partitions 2 'ranks 0-1: MPI_Wait waits for partitions from rank 1, rank 0'
diagnosis tags 3 'ranks 0-2: MPI_Recv .* with tags 0, 1, 2 on'
diagnosis absent 64 'ranks 0-36,38-63: MPI_Allreduce waits for the part of rank 37 on' 'rank 37: MPI_Finalize'
diagnosis extra 2 'rank 0: MPI_Finalize waits' 'rank 1: past MPI_Finalize' 'mpiexec --check may find'
diagnosis twins 2 'rank 0: MPI_Barrier .* on communicator #[0-9]+ \(size 2\)' 'rank 1: MPI_Barrier'
diagnosis inter 4 'from rank 0 \(world rank 1\).* on intercommunicator #' 'cycle: rank 0 -> 1 -> 0'
diagnosis leaders 4 'MPI_Intercomm_create waits for a message .* with tags 0, 1'
diagnosis isendrecv 2 'MPI_Wait waits for a message .* with tag 2' 'only its tag differs'
diagnosis detach 2 'MPI_Buffer_detach waits for a receive by each rank that it sent to'
diagnosis file 2 'rank 1: MPI_File_write_ordered waits .*on file results'
diagnosis held 3 'rank 1: MPI_Win_lock waits for the lock at rank 2 on window #' 'rank 0 holds the lock that rank 1 wants' 'cycle: '
diagnosis all 3 'rank 0 holds the lock that rank 1 wants'
diagnosis start 2 'ranks 0-1: MPI_Put waits for the epoch of rank 1, rank 0'
diagnosis parked 2 'ranks 0-1: MPI_Recv waits'
diagnosis parked 0 'MPI_Recv waits'
diagnosis joined 2 'ranks 0-1: MPI_Recv waits'
start_case helped "env HEARTH_PROGRESS_THREAD=1 mpiexec -n 2 ../stuck ring" deadlock 'ranks 0-1: MPI_Recv waits'
if unshare -pf true 2>/dev/null; then
    start_case contained "mpiexec -n 2 unshare -pf --kill-child ../stuck threads" deadlock 'with tags? (2, )*1' 'at stuck.c'
else
    leave_out "PID namespaces need root"
fi
await_cases

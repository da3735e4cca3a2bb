# Programs that work by luck pass unchecked, and get the right finding from --check.
. "$SOURCE/tests/script.bash"
. "$SOURCE/tests/diagnosis/cases.bash"

compile lucky -include sys/wait.h -include unistd.h <<'END'
#define W MPI_COMM_WORLD
#define IS(name) (strcmp(argv[1], name) == 0)
#define NONE MPI_STATUS_IGNORE
static int in[64], out[64];
static void never_called(void *a, void *b, int *count, MPI_Datatype *type) { (void)a, (void)b, (void)count, (void)type; }
int main(int argc, char **argv)
{
    CHECK(argc == 2);
    test_start();
    int me = world_rank, next = (me + 1) % world_size, last = world_size - 1;
    int ones[] = {1, 1, 1}, places[] = {0, 4, 8}, counts[] = {1, 1, 2};
    MPI_Request r[2];
    MPI_Comm other;
    MPI_Datatype mixed, swapped;
    MPI_Type_create_struct(2, ones, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_INT, MPI_FLOAT}, &mixed);
    MPI_Type_create_struct(2, ones, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_FLOAT, MPI_INT}, &swapped);
    MPI_Type_commit(&mixed);
    MPI_Type_commit(&swapped);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    if (IS("types") && me == 0)
        MPI_Send(out, 2, MPI_INT, 1, 7, W); /* line 21 */
    if (IS("types") && me == 1)
        MPI_Recv(in, 4, MPI_FLOAT, MPI_ANY_SOURCE, MPI_ANY_TAG, W, NONE); /* line 23 */
    if (IS("bytes"))
        MPI_Sendrecv(out, 1, MPI_INT, next, 0, in, 4, MPI_BYTE, MPI_ANY_SOURCE, 0, W, NONE);
    if (IS("struct"))
        MPI_Sendrecv_replace(in, 2, me ? mixed : swapped, next, 0, next, 0, W, NONE);
    if (IS("persistent")) {
        MPI_Recv_init(in, 1, MPI_UNSIGNED, next, 0, W, &r[0]);
        MPI_Bsend_init(out, 1, MPI_INT, next, 0, W, &r[1]);
        MPI_Startall(2, r);
        MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
    }
    if (IS("matched")) {
        MPI_Message message;
        MPI_Isend(out, 1, MPI_DOUBLE, next, 0, W, &r[0]);
        MPI_Mprobe(next, 0, W, &message, NONE);
        MPI_Mrecv(in, 1, MPI_LONG, &message, NONE);
        MPI_Wait(&r[0], NONE);
    }
    if (IS("buffering")) {
        MPI_Send(out, 0, MPI_INT, next, 0, W);
        MPI_Recv(in, 0, MPI_INT, MPI_ANY_SOURCE, 0, W, NONE);
    }
    if (IS("wait")) {
        MPI_Isend(out, 1, MPI_INT, next, 0, W, &r[0]);
        MPI_Wait(&r[0], NONE);
        MPI_Recv(in, 1, MPI_INT, next, 0, W, NONE);
    }
    if (IS("early")) {
        me ? MPI_Recv(in, 1, MPI_INT, 0, 0, W, NONE) : MPI_Bcast(in, 1, MPI_INT, 0, W);
        me ? MPI_Bcast(in, 1, MPI_INT, 0, W) : MPI_Send(out, 1, MPI_INT, 1, 0, W);
    }
    if (IS("unreceived") && me == 0)
        MPI_Bsend(out, 3, MPI_INT, 1, 4, W);
    if (IS("freed") && me == 0) {
        MPI_Isend(out, 1, MPI_INT, 1, 4, W, &r[0]);
        MPI_Request_free(&r[0]);
    }
    if (IS("receive") && me == 1)
        MPI_Irecv(in, 1, MPI_INT, 0, 9, W, &r[0]);
    if (IS("unwaited") && me == 0)
        MPI_Ibsend(out, 1, MPI_INT, 1, 0, W, &r[0]);
    if (IS("unwaited") && me == 1)
        MPI_Recv(in, 1, MPI_INT, 0, 0, W, NONE);
    if (IS("kind"))
        me ? MPI_Gather(out, 1, MPI_INT, in, 1, MPI_INT, 0, W) : MPI_Gatherv(out, 1, MPI_INT, in, ones, places, MPI_INT, 0, W);
    if (IS("order")) {
        if (me)
            MPI_Barrier(W);
        MPI_Ibarrier(W, &r[0]);
        if (!me)
            MPI_Barrier(W);
        MPI_Wait(&r[0], NONE);
    }
    if (IS("root"))
        MPI_Bcast(in, 0, MPI_INT, me == last, W);
    if (IS("operation"))
        MPI_Allreduce(out, in, 1, MPI_INT, me == last ? MPI_MAX : MPI_SUM, W);
    if (IS("user")) {
        MPI_Op op;
        MPI_Op_create(never_called, 1, &op);
        MPI_Reduce_init(out, in, 1, MPI_INT, me ? op : MPI_SUM, 0, W, MPI_INFO_NULL, &r[0]);
        MPI_Request_free(&r[0]);
    }
    if (IS("reduced")) {
        MPI_Iallreduce(out, in, 1, me ? MPI_INT : MPI_FLOAT, MPI_SUM, W, &r[0]);
        MPI_Wait(&r[0], NONE);
    }
    if (IS("size"))
        MPI_Bcast(in, me ? 3 : 2, MPI_INT, 0, W);
    if (IS("skipped") && me == 0)
        MPI_Bcast(out, 0, MPI_INT, 0, W);
    if (IS("skipped"))
        MPI_Bcast(out, 1, MPI_INT, 0, W);
    if (IS("gatherv"))
        MPI_Gatherv(out, 1, MPI_INT, in, counts, places, MPI_INT, 0, W);
    if (IS("alltoallw")) {
        MPI_Datatype ints[] = {MPI_INT, MPI_INT, MPI_INT}, odd[] = {MPI_INT, MPI_FLOAT, MPI_INT};
        MPI_Ialltoallw(out, ones, places, ints, in, ones, places, me == 2 ? odd : ints, W, &r[0]);
        MPI_Wait(&r[0], NONE);
    }
    if (IS("shares"))
        MPI_Reduce_scatter(out, in, me ? (int[]){1, 2} : (int[]){2, 1}, MPI_INT, MPI_SUM, W);
    if (IS("neighbours")) {
        MPI_Cart_create(W, 1, &world_size, (int[]){0}, 0, &other);
        MPI_Neighbor_allgather(out, 1, me ? MPI_INT : MPI_FLOAT, in, 1, MPI_INT, other);
    }
    if (IS("creation"))
        me ? MPI_Comm_dup(W, &other) : MPI_Comm_dup_with_info(W, MPI_INFO_NULL, &other);
    if (IS("extra") && me == 0)
        MPI_Bcast(in, 0, MPI_INT, 0, W);
    if (IS("inter")) {
        MPI_Comm side;
        MPI_Comm_split(W, me == 0, 0, &side);
        MPI_Intercomm_create(side, 0, W, me == 0, 0, &other);
        MPI_Comm_set_name(other, "my\033bridge");
        MPI_Bcast(in, 0, MPI_INT, me ? MPI_ROOT : 0, other);
    }
    if (IS("probed") && me == 0)
        MPI_Bsend(out, 1, MPI_INT, 1, 6, W);
    if (IS("probed") && me == 1)
        MPI_Mprobe(0, 6, W, &(MPI_Message){0}, NONE);
    if (IS("detach") || IS("flush")) {
        MPI_Bsend(out, 1, MPI_INT, next, 0, W);
        IS("flush") ? MPI_Buffer_flush() : MPI_Buffer_detach(&(void *){0}, &(int){0});
        MPI_Recv(in, 1, MPI_INT, next, 0, W, NONE);
    }
    if (IS("room")) {
        static char room[sizeof out + MPI_BSEND_OVERHEAD];
        MPI_Comm_attach_buffer(W, room, sizeof room);
        for (int i = 0; i < 20; i++)
            MPI_Bsend(out, 64, MPI_INT, me, 0, W);
        for (int i = 0; i < 20; i++)
            MPI_Recv(in, 64, MPI_INT, me, 0, W, NONE);
    }
    if (IS("fork")) { /* correct: the child's copy of the request is not the rank's */
        MPI_Irecv(in, 1, MPI_INT, me, 0, W, &r[0]);
        int child = fork(), status;
        if (child == 0)
            _exit(MPI_Finalize());
        CHECK(waitpid(child, &status, 0) == child && status == 0);
        MPI_Send(out, 1, MPI_INT, me, 0, W);
        MPI_Wait(&r[0], NONE);
    }
    return test_finish();
}
END

# finding NAME RANKS PATTERN...
finding() {
    start_case "$1" "mpiexec --check -n $2 ../lucky $1" "${@:3}"
}

finding types 2 'check failed: a message with tag 7 on MPI_COMM_WORLD is received as other types' \
    'rank 0: MPI_Send sends 2 MPI_INT \(8 bytes\)' 'at lucky.c:21 \(main\)' \
    'rank 1: MPI_Recv receives up to 4 MPI_FLOAT' 'at lucky.c:23 ' 'Give both ends'
finding bytes 3 'MPI_Sendrecv sends 1 MPI_INT' 'up to 4 MPI_BYTE'
finding struct 2 ' 1 MPI_INT, 1 MPI_FLOAT, 1 MPI_INT, \.\.\. \(16 bytes' ' 1 MPI_FLOAT, 1 MPI_INT, 1 MPI_FLOAT'
finding persistent 2 'MPI_Bsend_init sends 1 MPI_INT' 'MPI_Recv_init receives up to 1 MPI_UNSIGNED'
finding matched 2 'MPI_Isend sends 1 MPI_DOUBLE' 'MPI_Mrecv receives up to 1 MPI_LONG'
finding buffering 3 'ranks 0-2: MPI_Send waits for a receive' 'cycle: rank 0 -> 1 -> 2 -> 0' 'no standard send is buffered'
finding wait 2 'ranks 0-1: MPI_Wait waits for a receive' 'no standard send is buffered'
finding early 2 'rank 0: MPI_Bcast waits' 'rank 1: MPI_Recv waits' 'each collective waits'
finding unreceived 2 'rank 1 reached MPI_Finalize without receiving 1 message$' \
    'rank 0: MPI_Bsend sent 3 MPI_INT \(12 bytes\) with tag 4 on MPI_COMM_WORLD' 'at lucky.c:55 '
finding freed 2 'without receiving 1 message' 'rank 0: MPI_Isend sent'
finding receive 2 'rank 1 reached MPI_Finalize with 1 request left' \
    'MPI_Irecv from rank 0 with tag 9 on MPI_COMM_WORLD has not finished' 'at lucky.c:61 '
finding unwaited 2 'rank 0: MPI_Ibsend has finished, but was never waited for'
finding kind 3 'which collective comes next on MPI_COMM_WORLD' 'rank 0: MPI_Gatherv$' 'rank [12]: MPI_Gather$'
finding order 2 'rank 0: MPI_Ibarrier$' 'rank 1: MPI_Barrier$'
finding root 5 'the root of a collective' 'MPI_Bcast with root 0' 'rank 4: MPI_Bcast with root 1'
finding operation 3 'MPI_Allreduce with MPI_SUM' 'rank 2: MPI_Allreduce with MPI_MAX'
finding user 2 'rank 1: MPI_Reduce_init with a user-defined operation'
finding reduced 2 'the datatypes of a collective' 'rank 0: MPI_Iallreduce of 1 MPI_FLOAT'
finding size 2 'the amount of data' 'rank 0: MPI_Bcast sends 2 MPI_INT .* to rank 1' 'rank 1: MPI_Bcast expects 3 MPI_INT .* from rank 0'
finding skipped 2 'the amount of data' 'rank 0: MPI_Bcast sends no data' 'rank 1: MPI_Bcast expects 1 MPI_INT'
finding gatherv 3 'rank 0: MPI_Gatherv expects 2 MPI_INT .* from rank 2' 'rank 2: MPI_Gatherv sends 1 MPI_INT'
finding alltoallw 3 'rank 2: MPI_Ialltoallw expects 1 MPI_FLOAT .* from rank 1'
finding shares 2 'Pass the same recvcounts'
finding neighbours 3 'on communicator #[0-9]+ \(size 3\)' 'rank 0: MPI_Neighbor_allgather sends 1 MPI_FLOAT'
finding creation 2 'rank 0: MPI_Comm_dup_with_info$' 'rank 1: MPI_Comm_dup$'
finding extra 2 'rank 0: MPI_Bcast$' 'rank 1: MPI_Finalize$'
finding inter 3 'on my\?bridge' 'rank 0: MPI_Bcast with root 0' 'rank 2 \(rank 1 in the communicator\): MPI_Bcast with root MPI_ROOT'
finding probed 2 'rank 1 reached MPI_Finalize without receiving 1 message$' 'rank 0: MPI_Bsend sent .* with tag 6'
finding detach 2 'ranks 0-1: MPI_Buffer_detach waits for a receive' 'a buffered or freed send lasts until it is received'
finding flush 2 'ranks 0-1: MPI_Buffer_flush waits for a receive' 'a buffered or freed send lasts until it is received'
await_cases

expect failure mpiexec --check -n 1 ./lucky room
contains err 'under --check each stays until it is received.*MPI_ERR_BUFFER'
expect 0 mpiexec --check -n 1 ./lucky fork
expect failure mpiexec -n 1 env HEARTH_CHECK=on ./lucky none : -n 2 ./lucky none
contains err 'HEARTH_CHECK is on for only some'

for name in types buffering unreceived receive operation skipped probed detach flush room; do
    expect 0 mpiexec -n 2 ./lucky "$name"
done
HEARTH_CHECK=on expect 1 ./lucky bytes
contains err 'rank 0: MPI_Sendrecv receives up to 4 MPI_BYTE'

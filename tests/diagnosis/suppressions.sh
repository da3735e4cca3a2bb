# --check=continue reports each finding once and goes on, and a suppression file skips findings.
. "$SOURCE/tests/script.bash"

cat >store.c <<'END'
#include <mpi.h>
long store_share(int rank)
{
    long word = rank ? 0 : 42;
    MPI_Bcast(&word, rank ? 1 : sizeof word, rank ? MPI_LONG : MPI_CHAR, 0, MPI_COMM_WORLD);
    return word;
}
void store_listen(void) { MPI_Irecv(0, 0, MPI_INT, 0, 99, MPI_COMM_WORLD, &(MPI_Request){0}); }
/* Every rank sends before it receives. */
void store_swap(int *cells, MPI_Datatype type, int partner)
{
    MPI_Send(cells, 1, type, partner, 0, MPI_COMM_WORLD);
    cells[0] = cells[2] = -1;
    MPI_Recv(cells, 1, type, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
void store_visit(void (*visit)(void)) { visit(); }
END
mpicc -shared -fPIC -s store.c -o libstore.so.1.2 || fail "the library does not compile"

compile faulty -include unistd.h "$PWD/libstore.so.1.2" <<'END'
#define W MPI_COMM_WORLD
#define HAS(name) strstr(argv[1], name)
#define TWICE(call) call, call
long store_share(int rank);
void store_listen(void), store_visit(void (*visit)(void)), store_swap(int *cells, MPI_Datatype type, int partner);
static void mix_up(void)
{
    int out = world_rank, in = -1, next = (world_rank + 1) % world_size;
    MPI_Sendrecv(&out, 1, MPI_INT, (world_rank + world_size - 1) % world_size, 7, &in, 1, MPI_UNSIGNED, next, 7, W,
                 MPI_STATUS_IGNORE);
    CHECK(in == next);
}
int main(int argc, char **argv)
{
    CHECK(argc == 2);
    test_start();
    int in[4] = {0}, out[4] = {0}, never;
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (HAS("spawn") && other == MPI_COMM_NULL) {
        MPI_Info info;
        MPI_Info_create(&info);
        MPI_Info_set(info, "wdir", "/");
        MPI_Comm_spawn(argv[0], argv + 1, 2, info, 0, W, &other, MPI_ERRCODES_IGNORE);
        return test_finish();
    }
    for (int i = 0; i < 50; i++) {
        if (HAS("library"))
            CHECK(store_share(world_rank) == 42); /* line 29 */
        if (HAS("own"))
            TWICE(mix_up());
    }
    if (HAS("callback"))
        store_visit(mix_up);
    if (HAS("leak"))
        store_listen();
    if (HAS("forget")) {
        MPI_Irecv(&never, 1, MPI_INT, 0, 9, W, &(MPI_Request){0}); /* line 38 */
        MPI_Isend(out, 1, MPI_INT, 0, 8, W, &(MPI_Request){0});
        MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
        MPI_Bsend(out, 1, MPI_INT, 0, 8, W);
    }
    if (HAS("operation"))
        MPI_Allreduce(out, in, 4, MPI_INT, world_rank ? MPI_MAX : MPI_SUM, W);
    if (HAS("elements"))
        MPI_Allreduce(out, in, world_rank ? 4 : 8, world_rank ? MPI_INT : MPI_SHORT, MPI_SUM, W);
    if (HAS("root"))
        MPI_Bcast(in, 0, MPI_INT, world_rank, W);
    if (HAS("order") && world_rank == 0)
        MPI_Bcast(in, 0, MPI_INT, 0, W);
    while (HAS("linger") && access("enough", F_OK) != 0)
        usleep(1000);
    if (HAS("crash"))
        _exit(3);
    int status = test_finish();
    puts("finished");
    return status;
}
END

compile hasty -include unistd.h -include pthread.h -pthread "$PWD/libstore.so.1.2" <<'END'
#define W MPI_COMM_WORLD
#define HAS(name) strstr(argv[1], name)
void store_swap(int *cells, MPI_Datatype type, int partner);
static void *compute(void *unused) { while (usleep(1000) == 0) {} return unused; }
int main(int argc, char **argv)
{
    CHECK(argc == 2);
    test_start();
    int me = world_rank, word = 0, all[3];
    MPI_Request r;
    MPI_Datatype ends;
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    if (HAS("thread"))
        pthread_create(&(pthread_t){0}, NULL, compute, NULL);
    for (int i = 0; i < 300 && HAS("swap") && me < 2; i++) {
        int cells[] = {2 * i + me, 7, -i};
        store_swap(cells, i % 2 ? ends : MPI_INT, !me);
        CHECK(cells[0] == 2 * i + !me && cells[2] == (i % 2 ? -i : -1));
    }
    if (HAS("swap") && me == 2) /* waits for the others' deadlock, with no part in it */
        MPI_Send(&word, 1, MPI_INT, 0, 1, W);
    if (HAS("swap") && me == 0)
        MPI_Recv(&word, 1, MPI_INT, 2, 1, W, MPI_STATUS_IGNORE);
    if (HAS("persistent")) {
        MPI_Send_init(&word, 1, MPI_INT, me, 2, W, &r);
        for (word = 0; word < 3; word++)
            MPI_Start(&r), MPI_Wait(&r, MPI_STATUS_IGNORE);
        for (int i = 0; i < 3; i++)
            MPI_Recv(&word, 1, MPI_INT, me, 2, W, MPI_STATUS_IGNORE), CHECK(word == i);
        MPI_Request_free(&r);
    }
    for (int i = 0; i < 3 && HAS("early"); i++) {
        if (me == 0)
            MPI_Recv(&word, 1, MPI_INT, 1, 3, W, MPI_STATUS_IGNORE);
        MPI_Gatherv(&i, 1, MPI_INT, all, (int[]){1, 1, 1}, (int[]){0, 1, 2}, MPI_INT, 0, W);
        if (me == 1)
            MPI_Send(&word, 1, MPI_INT, 0, 3, W);
        CHECK(me || (all[1] == i && all[2] == i));
    }
    if (HAS("unreceived") && me == 0)
        MPI_Send(&word, 1, MPI_INT, 1, 4, W);
    if (HAS("synchronous"))
        MPI_Ssend(&word, 1, MPI_INT, me, 5, W);
    int status = test_finish();
    puts("finished");
    return status;
}
END

reported() {
    (($(grep -c 'check failed' err) == $1)) || fail "not $1 findings: $(cat err)"
}

finished() {
    (($(grep -c finished out) == $1)) || fail "not $1 ranks finished: $(cat out err)"
}

# skips TEXT FAULTS: with a file of this text, which printf expands, the job succeeds in silence.
skips() {
    printf '%b' "$1" >known
    expect 0 mpiexec -n 2 --suppressions known ./faulty "$2"
    finished 2
    lacks err . "a suppressed finding was reported"
}

# keeps TEXT FAULTS PATTERN
keeps() {
    printf '%b' "$1" >known
    expect 1 mpiexec -n 2 --suppressions known ./faulty "$2"
    reported 1
    contains err "$3"
}

refuses() {
    printf '%b' "$1" >known
    expect 2 mpiexec -n 2 --suppressions known ./faulty none
    contains err "$2"
    finished 0
}

expect 1 mpiexec -n 5 --check=continue ./faulty library,own,operation,leak,forget
reported 8
finished 5
contains err 'by faulty.c:29 \(main\)'
contains err 'at faulty.c:38 \(main\)'
contains err '^mpiexec: --check reported 8 findings$'
# The lines that the reports suggest skip those findings.
sed -n 's/.*for --suppressions: //p' err >suggested
contains suggested '^collective-type library libstore$'
contains suggested '^message-type function mix_up$'
expect 0 mpiexec -n 5 --check=continue --suppressions suggested ./faulty library,own,operation,leak,forget
expect 0 mpiexec -n 2 --check=continue ./faulty none

expect 1 mpiexec -n 2 --check ./faulty library,own
reported 1
finished 0
for fault in root elements order; do
    expect 1 mpiexec -n 2 --check=continue ./faulty "own,$fault"
    reported 2
    finished 0
    contains err 'ends the job here|cannot go on'
done
expect 3 mpiexec -n 1 --check=continue ./faulty own,crash
reported 1
expect 1 mpiexec -n 2 --check=continue sh -c './faulty none && ./faulty own && ./faulty none'
reported 1
finished 6
HEARTH_CHECK="continue" expect 1 ./faulty callback,leak
reported 2
finished 1
HEARTH_CHECK=yes expect 1 ./faulty own
finished 0

# Hangs that checking causes.
expect 0 mpiexec -n 3 ./hasty swap,persistent,early,unreceived
expect 1 mpiexec -n 3 --check=continue ./hasty swap,persistent,early,unreceived
reported 5
finished 3
contains err 'send-buffering library libstore$'
contains err 'Rule collective-left-early'
contains err 'Rule message-left'
lacks err 'hasty.c:22' "a send that only waited for a deadlock was blamed"
expect 1 mpiexec -n 3 --check ./hasty swap
contains err 'deadlock: every rank waits'
sed -n 's/.*for --suppressions: //p' err >suggested
expect 0 mpiexec -n 3 --suppressions suggested ./hasty swap,thread
expect 1 mpiexec -n 3 --suppressions suggested ./hasty swap,persistent
contains err 'send-buffering function main$'
expect 1 mpiexec -n 3 --check=continue ./hasty synchronous
reported 0
contains err 'deadlock: every rank waits'

# A report does not wait for the job's end.
timeout 60 mpiexec -n 2 --check=continue ./faulty own,linger >out 2>live &
eventually grep -q 'Rule message-type' live
touch enough
wait $! && fail "a job with a finding succeeded"

expect 1 mpiexec -n 1 --check=continue "$PWD/faulty" spawn,own
reported 1
echo message-type >known
expect 0 mpiexec -n 1 --suppressions known "$PWD/faulty" spawn,own
echo '* library libstore' >other
expect 0 mpiexec -n 2 --suppressions known --suppressions other ./faulty own,library
HEARTH_CHECK=on HEARTH_CHECK_SUPPRESSIONS=known expect 0 mpiexec -n 2 ./faulty own
HEARTH_CHECK=on HEARTH_CHECK_SUPPRESSIONS=known expect failure ./faulty own
contains err 'needs the launcher'
expect 0 mpiexec -n 2 --suppressions <(echo message-type) ./faulty own

skips '\xef\xbb\xbf# known\r\n\r\n  Collective-Type\tLIBRARY  "libstore.so"  # since 1.2\r\nrequest-left\xc2\xa0library */libst*' library,leak
skips '* function store_*\n' library,leak
skips 'message-type function void mix_up(void)\n' own
skips 'message-type function store_visit+0x12\n' callback
skips 'collective-root function MPI_Bcast\n' root
keeps '' library 'Rule collective-type'
keeps 'message-type library libstore\n' library 'Rule collective-type'
keeps '* library libsto\n* function store\n' library 'Rule collective-type'
keeps '* library libstore\n' library,own 'Rule message-type'
keeps '* library libstore\n' callback 'Rule message-type'
keeps '* library libstore\n' leak,forget 'at faulty.c:3[89]'
keeps '*\n' order 'cannot be suppressed'

refuses '# known\nmesage_type\n' "known, line 2: there is no rule 'mesage_type'; did you mean message-type"
refuses 'library libstore\n' 'the rule is missing'
refuses 'message-type libstore\n' 'neither library nor function'
refuses 'message-type library # libstore\n' 'the name is missing'
refuses 'message-type library liba, libb\n' 'not one name'
refuses 'message-type library \xe2\x80\x9cliba\xe2\x80\x9d\n' 'typographic'
refuses 'collective-order\n' 'cannot be suppressed'
refuses '\xff\xfem\0e\0' 'UTF-16'
refuses "* function $(printf 'f%.0s' {1..300})\n" 'limit of 300 bytes'
refuses "$(printf '*\\n%.0s' {0..4096})" 'line 4097: the limit is 4096'
expect 2 mpiexec --suppressions absent ./faulty none
contains err 'cannot read the suppression file .*absent'
expect 2 mpiexec --check=all ./faulty none
contains err 'write --check or --check=continue'

while read -r rule; do
    contains "$SOURCE/docs/checking.md" "\`$rule\`"
done < <(sed -n 's/^CHECK_RULE([A-Z_]*, "\([^"]*\)".*/\1/p' "$SOURCE/src/observe/rules.def")

# A profile counts by line and by communicator, window and file, in every thread, and only while MPI_Pcontrol lets it.
. "$SOURCE/tests/profile/profile.bash"

compile sites -O2 -pthread <<'END'
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static char data[4000], more[4000];
static int rank;

static void *exchange(void *tag)
{
    for (int i = 0; i < 500; i++)
        MPI_Sendrecv_replace(&i, 1, MPI_INT, rank ^ 1, *(int *)tag, rank ^ 1, *(int *)tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* threads */
    return NULL;
}

static void use_threads(void)
{
    pthread_t threads[3];
    int tags[3] = {0, 1, 2};
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, exchange, &tags[i]);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static void use_a_file(void)
{
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 1000 * rank, data, 250, MPI_INT, MPI_STATUS_IGNORE); /* writes */
    MPI_File_read_at(file, 1000 * rank, more, 100, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void use_communicators(void)
{
    MPI_Comm half, copy;
    MPI_Request request;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half); /* halves */
    MPI_Allreduce_init(data, more, 10, MPI_INT, MPI_SUM, half, MPI_INFO_NULL, &request);
    for (int i = 0; i < 5; i++) {
        MPI_Start(&request); /* starts */
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    MPI_Comm_free(&half);
    for (int i = 0; i < 50; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &copy); /* copies */
        if (i == 49)
            MPI_Comm_set_name(copy, "last\033<b>");
        MPI_Reduce(data, more, 3, MPI_DOUBLE, MPI_SUM, 0, copy);
        MPI_Comm_free(&copy);
    }
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Pcontrol(0);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Bcast(data, 4000, MPI_CHAR, 0, MPI_COMM_WORLD);
    usleep(100000);
    MPI_Pcontrol(1);
    MPI_Pcontrol(2);
    if (!fork())
        _exit(MPI_Pcontrol(0));
    wait(NULL);
    use_threads();
    use_a_file();
    use_communicators();
    MPI_Pcontrol(0);
    return MPI_Finalize();
}
END

expect 0 mpiexec -n 4 --profile p.json --profile p.txt ./sites
holds p.json <<END
sites = {s["line"]: s for s in d["sites"]}
def figures(line):
    return [sites[line][member] for member in ("call", "count", "bytes", "received_bytes")]
assert figures($(line_of sites.c ' threads \*/')) == ["MPI_Sendrecv_replace", 6000, 24000, 24000]
assert figures($(line_of sites.c ' writes \*/')) == ["MPI_File_write_at_all", 4, 4000, 0]
assert figures($(line_of sites.c ' starts \*/')) == ["MPI_Start", 20, 800, 0]
assert sites[$(line_of sites.c ' starts \*/')]["by_rank"]["count"] == [5] * 4
assert d["bytes_by_kind"] == dict(messages=24000, collectives=0, one_sided=0, reductions=800 + 4800, read=400, written=4000)

assert not {"MPI_Bcast", "MPI_Comm_rank", "MPI_Finalize"} & {s["call"] for s in d["sites"]}
assert all(r["paused_seconds"] >= 0.1 for r in d["ranks"])

halves = "MPI_Comm_split at sites.c:$(line_of sites.c halves) (use_communicators)"
copies = "MPI_Comm_dup at sites.c:$(line_of sites.c copies) (use_communicators)"
scopes = {(c["kind"], c["name"], c["ranks"]): (c["count"], c["bytes"]) for c in d["communicators"]}
assert scopes == {("communicator", "MPI_COMM_WORLD", "0-3"): (6000 + 4 * 52, 24000), ("file", "data", "0-3"): (12, 4400),
                  ("communicator", halves, "0,2"): (26, 400), ("communicator", halves, "1,3"): (26, 400),
                  ("communicator", copies, "0-3"): (4 * 99, 4704), ("communicator", "last\033<b>", "0-3"): (8, 96)}, scopes
END
contains p.txt 'Data .* 5.5 KiB reduced, 400 B read from files, 3.9 KiB written'
contains p.txt ' last\?<b>, ranks 0-3'

compile many <<'END'
int main(int argc, char **argv)
{
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Init(&argc, &argv);
    for (int i = 0; i < 60000; i++) {
        snprintf(name, sizeof name, "%0120d", i);
        MPI_Comm_set_name(MPI_COMM_SELF, name);
        MPI_Barrier(MPI_COMM_SELF);
    }
    return MPI_Finalize();
}
END

# Sites stay whole when names have used up the room.
expect 0 mpiexec -n 1 --profile - ./many
contains out '^  Incomplete '
contains out ' 60000 +-  MPI_Barrier at many.c:8 '
contains out ' 1 +-  MPI_Finalize at many.c:10 '

compile spin -pthread <<'END'
#include <pthread.h>
#include <time.h>

static pthread_barrier_t done;

/* Each thread takes 50 ms of its CPU, and lasts until the rank has ended MPI. */
static void *spin(void *is_helper)
{
    struct timespec used;
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    while (used.tv_nsec < 50000000);
    pthread_barrier_wait(&done);
    if (is_helper)
        pthread_barrier_wait(&done);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[3];
    int helpers = atoi(argv[1]);
    MPI_Init(&argc, &argv);
    pthread_barrier_init(&done, NULL, helpers + 1);
    for (int i = 0; i < helpers; i++)
        pthread_create(&threads[i], NULL, spin, &done);
    spin(NULL);
    MPI_Finalize();
    pthread_barrier_wait(&done);
    for (int i = 0; i < helpers; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
END

[[ -e /proc/self/schedstat ]] || {
    leave_out "the kernel does not tell threads' times"
    exit
}
cpu=$(mpiexec -n 1 --bind-to hwthread --dry-run=csv | sed 1d | cut -d , -f 2)
expect 0 mpiexec -n 1 --cpu-set "$cpu" -x OMP_NUM_THREADS=4 -x KMP_BLOCKTIME=0 --profile p.json --profile - ./spin 3
contains out "Placement +--cpu-set $cpu; .*OMP_NUM_THREADS=4"
contains out "Shared cores +CPU $cpu had .* of rank 0$"
holds p.json <<END
rank, = d["ranks"]
stays = [on for t in rank["threads"] if t["name"] == "spin" for on in t["ran_on"]]
assert [on["cpu"] for on in stays] == [$cpu] * 4 and all(on["seconds"] > 0.02 for on in stays[1:]), stays
assert rank["variables"]["KMP_BLOCKTIME"] == "0" and "PATH" not in rank["variables"]
END
expect 0 mpiexec -n 1 --cpu-set "$cpu" --profile p.json ./spin 0
holds p.json <<<'assert d["shared_cores"] == []'

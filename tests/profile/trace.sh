# mpiexec --trace draws each call on its thread's track, and joins the two ends of each message.
. "$SOURCE/tests/profile/profile.bash"

# Each send has a size of its own, and is received by a call on a line that says that size.
compile traced -pthread <<'END'
#include <pthread.h>
#include <unistd.h>

static char data[3][100000];
static MPI_Comm reversed;

static void *send_from_thread(void *unused)
{
    MPI_Send(data, 10, MPI_CHAR, 1, 7, MPI_COMM_WORLD);
    return unused;
}

static void send_all(void)
{
    MPI_Request request;
    pthread_t thread;
    for (int bytes = 1; bytes <= 2; bytes++)
        MPI_Send(data, bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    MPI_Send(data, 3, MPI_CHAR, 0, 0, reversed);
    MPI_Send(data, 4, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    MPI_Send_init(data, 100000, MPI_CHAR, 1, 5, MPI_COMM_WORLD, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    MPI_Pcontrol(0);
    for (int i = 0; i < 3; i++)
        MPI_Send(data, 5, MPI_CHAR, 1, 6, MPI_COMM_WORLD);
    MPI_Pcontrol(1);
    MPI_Send(data, 6, MPI_CHAR, 1, 6, MPI_COMM_WORLD);
    MPI_Send(data, 7, MPI_CHAR, 1, 6, MPI_COMM_WORLD);
    MPI_Send(data, 8, MPI_CHAR, 1, 6, MPI_COMM_WORLD);
    MPI_Recv(data, 0, MPI_CHAR, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* gets 0 */
    MPI_Send(data, 9, MPI_CHAR, 1, 9, MPI_COMM_WORLD);
    pthread_create(&thread, NULL, send_from_thread, NULL);
    pthread_join(thread, NULL);
    MPI_Send(data, 11, MPI_CHAR, 1, 7, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void receive_all(void)
{
    MPI_Request requests[99];
    MPI_Message message;
    int index, flag = 0;
    for (int i = 0; i < 99; i++)
        requests[i] = MPI_REQUEST_NULL;
    MPI_Irecv(data[0], 9, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &requests[37]);
    MPI_Irecv(data[1], 9, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[1]);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE); /* gets 2 */
    MPI_Waitany(99, requests, &index, MPI_STATUS_IGNORE); /* gets 1 */
    MPI_Recv(data, 9, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* gets 4 */
    MPI_Mprobe(1, 0, reversed, &message, MPI_STATUS_IGNORE); /* gets 3 */
    MPI_Mrecv(data, 9, MPI_CHAR, &message, MPI_STATUS_IGNORE);
    MPI_Recv_init(data, 100000, MPI_CHAR, 0, 5, MPI_COMM_WORLD, &requests[0]);
    MPI_Start(&requests[0]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* gets 100000 */
    MPI_Request_free(&requests[0]);
    for (int i = 0; i < 3; i++)
        MPI_Recv(data, 9, MPI_CHAR, 0, 6, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(data, 9, MPI_CHAR, 0, 6, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* gets 6 */
    MPI_Pcontrol(0);
    MPI_Recv(data, 9, MPI_CHAR, 0, 6, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Pcontrol(1);
    MPI_Recv(data, 9, MPI_CHAR, 0, 6, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* gets 8 */
    MPI_Irecv(data, 9, MPI_CHAR, 0, 9, MPI_COMM_WORLD, &requests[0]);
    for (int i = 0; i < 1000; i++)
        MPI_Testall(1, requests, &flag, MPI_STATUSES_IGNORE);
    MPI_Send(data[2], 0, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
    while (!flag)
        MPI_Test(&requests[0], &flag, MPI_STATUS_IGNORE); /* gets 9 */
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Recv(data, 99, MPI_CHAR, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* gets 10 */
    MPI_Recv(data, 99, MPI_CHAR, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* gets 11 */
}

int main(int argc, char **argv)
{
    int rank, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_set_name(reversed, "\"back\\wards\"");
    if (argc > 1)
        MPI_Probe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    (rank ? receive_all : send_all)();
    MPI_Comm_free(&reversed);
    return MPI_Finalize();
}
END

expect 0 mpiexec -n 2 --trace t.json ./traced
lacks err . "the trace gave a notice"
holds t.json <<'END'
import re
events = d["traceEvents"]
names = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
slices = [e for e in events if e["ph"] == "X"]
assert sorted(names.values()) == ["rank 0", "rank 1"] and d["otherData"]["dropped_events"] == 0
assert len({e["tid"] for e in slices if names[e["pid"]] == "rank 0"}) == 2

def around(point):
    found, = (s for s in slices if s["tid"] == point["tid"] and s["ts"] <= point["ts"] <= s["ts"] + s["dur"])
    return found
ends = {e["id"]: e for e in events if e["ph"] == "f"}
arrows = [(e, ends[e["id"]]) for e in events if e["ph"] == "s"]
assert all(a["ts"] < b["ts"] and a["pid"] != b["pid"] for a, b in arrows)
drawn = sorted((around(a)["args"].get("bytes", 0), around(b)["args"]["at"].split()[0]) for a, b in arrows)
marks = ((re.search(r"gets (\d+)", text), line) for line, text in enumerate(open("traced.c"), 1))
assert drawn == sorted((int(mark[1]), f"traced.c:{line}") for mark, line in marks if mark), drawn

polls = [s["args"].get("calls", 1) for s in slices if s["name"] == "MPI_Testall"]
assert sum(polls) == 1000
assert '"back\\wards"' in {s["args"].get("on") for s in slices}
END

refuses 0 'events were dropped, since a rank keeps 10; raise --trace-events' \
    mpiexec -n 2 --trace t.json --trace-events 10 --profile p.json ./traced
holds t.json <<'END'
marks = [int(e["name"].split()[0]) for e in d["traceEvents"] if e["ph"] == "i"]
assert len(marks) == 2 and sum(marks) == d["otherData"]["dropped_events"]
assert 10 <= sum(e["ph"] == "X" for e in d["traceEvents"]) <= 20
END
holds p.json <<<'assert sum(s["count"] for s in d["sites"] if s["call"] == "MPI_Testall") == 1000'

# The first thread takes all the room. What it sends after the second must not stand in for that.
refuses 0 'events were dropped' mpiexec -n 2 --trace t.json --trace-events 512 ./traced
holds t.json <<'END'
last, = (e for e in d["traceEvents"] if e["ph"] == "X" and e["args"].get("bytes") == 11)
starts = [e["ts"] for e in d["traceEvents"] if e["ph"] == "s" and e["pid"] == last["pid"]]
assert starts and max(starts) < last["ts"]
END

# Calls and arrows are written side by side, and each kind fills several blocks here.
compile many <<'END'
int main(int argc, char **argv)
{
    static char sent[5000], received[5000];
    MPI_Init(&argc, &argv);
    for (int bytes = 1; bytes <= 5000; bytes++)
        MPI_Sendrecv(sent, bytes, MPI_CHAR, 0, 0, received, bytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
END
expect 0 mpiexec -n 1 --trace t.json ./many
holds t.json <<'END'
every = list(range(1, 5001))
assert [e["args"]["bytes"] for e in d["traceEvents"] if e["name"] == "MPI_Sendrecv"] == every
assert all([e["id"] for e in d["traceEvents"] if e["ph"] == end] == every for end in "sf")
END

expect failure mpiexec -n 2 --trace t.json ./traced hang
holds t.json <<<'assert sum(e["name"] == "MPI_Probe" for e in d["traceEvents"]) == 2'

refuses 2 'ends in .json' mpiexec --trace t.html true
refuses 2 'give each its own file' mpiexec --trace t.json --profile t.json true
refuses 2 'give each its own file' mpiexec --trace t.json --profile "$PWD/./t.json" true
refuses 2 'add --trace FILE.json' mpiexec --trace-events 5 true
ln -s /dev/full full.json
rm p.json
refuses 1 'No space' mpiexec -n 2 --trace full.json --profile p.json ./traced
[[ -s p.json ]] || fail "the profile was lost with the trace"

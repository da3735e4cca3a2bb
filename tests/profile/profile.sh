# mpiexec --profile counts what a program is known to do.
. "$SOURCE/tests/profile/profile.bash"

compile known <<'END'
#include <string.h>
#include <unistd.h>

static char data[100000], more[100000];

static void use_persistent_requests(int rank)
{
    MPI_Request request;
    if (rank == 0)
        MPI_Send_init(data, 1000, MPI_CHAR, 2, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Recv_init(data, 1000, MPI_CHAR, rank == 2 ? 0 : MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
    for (int i = 0; i < 3; i++) {
        MPI_Startall(1, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    MPI_Recv_init(data, 1, MPI_CHAR, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

static void use_a_window(int rank)
{
    MPI_Win win;
    MPI_Win_create(more, sizeof more, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    if (rank == 1) {
        MPI_Put(data, 5, MPI_DOUBLE, 2, 0, 5, MPI_DOUBLE, win);
        MPI_Get(data + 100, 7, MPI_CHAR, 2, 100, 7, MPI_CHAR, win);
    }
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
}

/* Rank 0 spends half a second outside MPI, counted from when rank 1 goes on to its next call. */
static void keep_rank_1_waiting(int rank)
{
    if (rank == 1)
        fclose(fopen("arrived", "w"));
    if (rank != 0)
        return;
    while (unlink("arrived") != 0)
        usleep(1000);
    usleep(500000);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Comm reversed;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (!strcmp(argv[1], "hang"))
        MPI_Recv(data, 1, MPI_CHAR, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    char *array = malloc(32 << 20);
    memset(array, 1, 32 << 20);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    keep_rank_1_waiting(rank);
    MPI_Barrier(MPI_COMM_WORLD);
    free(array);
    for (int i = 0; i < 10; i++)
        if (rank == 0)
            MPI_Send(data, 25000, MPI_INT, 1, 0, reversed);
        else if (rank == 1)
            MPI_Recv(data, 25000, MPI_INT, 2, 0, reversed, MPI_STATUS_IGNORE);
    MPI_Send(data, 1, MPI_INT, MPI_PROC_NULL, 0, reversed);
    MPI_Comm_set_errhandler(reversed, MPI_ERRORS_RETURN);
    if (MPI_Send(data, 1, MPI_INT, 99, 0, reversed) != MPI_ERR_RANK)
        return 1;
    use_persistent_requests(rank);
    use_a_window(rank);
    MPI_Gather(data, 16, MPI_CHAR, more, 16, MPI_CHAR, 0, MPI_COMM_WORLD);
    MPI_Comm_free(&reversed);
    MPI_Finalize();
    return !strcmp(argv[1], "late") && MPI_Barrier(MPI_COMM_WORLD);
}
END

cpu=$(mpiexec -n 1 --bind-to hwthread --dry-run=csv | sed 1d | cut -d , -f 2)
expect 0 mpiexec -n 3 --cpu-set "$cpu" --profile p.json --profile p.html ./known '</script><b>' $'\xff"'
holds p.json <<END
import os
assert (d["format"], d["version"], d["exit_status"]) == ("hearth-profile", 1, 0)
assert d["command"] == ["./known", "</script><b>", '?"']
traffic = {(p["from"], p["to"]): (p["messages"], p["bytes"]) for p in d["traffic"]}
assert traffic == {(0, 1): (10, 10**6), (0, 2): (3, 3000), (1, 2): (1, 40), (2, 1): (1, 7),
                   (1, 0): (1, 16), (2, 0): (1, 16)}, traffic
assert {s["up_to_bytes"]: s["messages"] for s in d["message_sizes"]} == {8: 1, 16: 2, 64: 1, 1024: 3, 131072: 10}
assert d["bytes_by_locality"]["same_l3"] + d["bytes_by_locality"]["same_node"] == 1003079
assert d["bytes_by_kind"] == dict(messages=1003000, collectives=32, one_sided=47, reductions=0, read=0, written=0)
calls = [{c["name"]: c for c in r["calls"]} for r in d["ranks"]]
assert [c["MPI_Send"]["count"] for c in calls] == [12, 2, 2] and "MPI_Put" not in calls[0]
assert d["ranks"][0]["compute_seconds"] >= 0.5 and calls[1]["MPI_Barrier"]["wait_seconds"] > 0
for r in d["ranks"]:
    assert r["finalized"] and r["allowed_cpus"] == "$cpu" and [on["cpu"] for on in r["ran_on"]] == [$cpu]
    assert abs(r["compute_seconds"] + r["mpi_seconds"] - r["seconds"]) < 1e-6
if os.path.exists("/proc/self/numa_maps"):
    assert sum(on["own_bytes"] for on in d["ranks"][0]["pages"]) >= 32 << 20
END
contains p.html 'u003c/script>.u003cb>'
lacks p.html '</script><b>|https?:|src=' "the page has the user's markup, or needs another file"

expect 0 env HWLOC_SYNTHETIC='package:2 numa:1 l3:2 core:1 pu:1' mpiexec -n 3 --map-by core --profile p.json ./known x
holds p.json <<<'assert d["bytes_by_locality"] == dict(same_l3=0, same_node=10**6 + 16, cross_node=3063, unknown=0)'

printf 'rank %s=localhost slot=%s\n' 0 0 1 1 2 2 >ranks
expect 0 env HWLOC_SYNTHETIC='package:2 numa:2 l3:1 core:1 pu:1' mpiexec --rankfile ranks --profile p.json ./known x
holds p.json <<'END'
assert [(r["package"], r["numa"]) for r in d["ranks"]] == [(0, 0), (0, 1), (1, 2)]
assert d["bytes_by_distance"] == dict(same_l3=0, same_node=0, same_package=10**6 + 16, cross_package=3063, unknown=0)
assert d["placement_options"] == ["--rankfile", "ranks"]
END

expect failure mpiexec -n 2 --profile p.json ./known hang
holds p.json <<'END'
assert d["exit_status"] != 0
assert all(not r["finalized"] and r["calls"][-1]["name"] == "MPI_Recv" and r["wait_seconds"] > 0 for r in d["ranks"])
END

refuses failure 'after MPI_Finalize' mpiexec -n 3 --profile p.json ./known late
refuses 0 'no rank called MPI_Init' mpiexec -n 1 --profile p.json true
refuses 2 'end it in .txt, .json or .html' mpiexec --profile p.csv true
refuses 2 'cannot write missing/p.json' mpiexec --profile missing/p.json true
refuses 2 'up to 1024 ranks' mpiexec -n 1025 --profile p.json true
ln -s /dev/full full.json
refuses 1 'No space' mpiexec -n 1 --profile full.json true

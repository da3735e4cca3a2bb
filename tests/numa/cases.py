"""usage: cases.py BUILD KERNEL [WORD...]

Checks each placement against what the kernel says, in the machine that guest.py draws. With words, runs only the
commands that contain one.
"""
import json
import re
import sys
from pathlib import Path

import guest

MIB = 1 << 20
KINDS_OF_MEMORY = 5  # in memory.c
CASES = []

# Takes the CPUs and the nodes.
IN_CPUSET = ("mkdir -p /sys/fs/cgroup/some; (cd /sys/fs/cgroup/some; echo {} >cpuset.cpus; echo {} >cpuset.mems; "
             "echo $$ >cgroup.procs)")


def case(command, expected, as_root="", status=0):
    """`expected` is a regular expression for the whole output, or a function that judges it."""
    CASES.append((as_root, command, status, expected))


def cpus(options, expected, before="", **more):
    case(f"{before} mpiexec {options} cpus".strip(), f"cpus: {expected}", **more)


def threads(variables, ranks, counts, expected, warning=""):
    case(f"{variables} mpiexec -n {ranks} threads".strip(), f"{warning}threads: {counts}\ncpus: {expected}")


def memory(launcher, rounds, **more):
    """Each round is a value of the info key, and the nodes that every kind of memory must then be on."""
    case(f"{launcher} memory {' '.join(key for key, _ in rounds)}".strip(),
         "\n".join(f"[^:]*: {nodes}" for _, nodes in rounds for kind in range(KINDS_OF_MEMORY)), **more)


def rings(options, messages, collectives, placement="--map-by package --bind-to core", small=None):
    case(f"mpiexec -n 2 {placement} {options} rings",
         f"small messages: {small or messages}\nmedium messages: {messages}\n"
         f"small collectives: {collectives}\nlarge collectives: {collectives}")


def profile_is_right(output):
    profile = json.loads(output)
    for rank, (cpu, node, far) in zip(profile["ranks"], ((0, 0, 3), (2, 0, 3), (8, 2, 1))):
        own = {on["numa"]: on["own_bytes"] for on in rank["pages"]}
        shared = {on["numa"]: on["shared_bytes"] for on in rank["pages"]}
        if not (16 * MIB <= own.pop(far) < 18 * MIB and sum(own.values()) < MIB
                and 8 * MIB <= shared.pop(1) < 9 * MIB and sum(shared.values()) < MIB
                and (rank["numa"], rank["l3"], rank["allowed_cpus"]) == (node, node, str(cpu))
                and [on["cpu"] for on in rank["ran_on"]] == [cpu]):
            return False
    return profile["bytes_by_locality"] == {"same_l3": 1000, "same_node": 0, "cross_node": 2000, "unknown": 0}


case("id -u; cat /proc/sys/kernel/yama/ptrace_scope /sys/devices/system/node/online", "1000\n1\n0-3")
case("hearth info", r"(?s).*8 usable cores, 16 hardware threads.*numa 3.*NUMA memory policy +yes.*")
case("hearth probe --cpu-set 4 --csv",
     "measure,from,to,value" + "".join(f"\n{measure},1,{node},[0-9.]+"
                                       for measure in ("bandwidth_gb_per_s", "memory_latency_ns") for node in range(4)))

cpus("-n 4", "0-3 4-7 8-11 12-15")
cpus("-n 8", "0-3 0-3 4-7 4-7 8-11 8-11 12-15 12-15")
cpus("-n 1", "0-15")
cpus("-n 2", r"(0-3|4-7|8-11|12-15) \1")
cpus("-n 3", "(0-3 4-7 8-15|0-7 8-11 12-15)")
cpus("-n 5", "0-3 0-3 4-7 8-11 12-15")
case("for job in 1 2 3 4; do mpiexec -n 2 sh -c 'echo $HEARTH_CPUS >>seen; "
     "until [ $(wc -l <seen) = 8 ]; do sleep 1; done' & done; wait; sort -nu seen | xargs", "0-3 4-7 8-11 12-15")
threads("", 2, "8 8", "0-7 8-15")
threads("", 3, "4 4 4", "0-3 4-7 8-11")
threads("OMP_PLACES=cores", 4, "4 4 4 4", "0-3 4-7 8-11 12-15")
threads("OMP_PLACES=cores OMP_NUM_THREADS=1", 6, "1 1 1 1 1 1", "0-1 2-3 4-5 8-9 10-11 12-13")
threads("OMP_PLACES=cores OMP_PROC_BIND=spread OMP_NUM_THREADS=2", 2, "2 2", "0-1,4-5 8-9,12-13")
threads("OMP_NUM_THREADS=9", 2, "9 9", "0-7 8-15", warning=".*18 threads on 16 CPUs.*\n")
cpus("-n 4 --bind-to none", "0-15 0-15 0-15 0-15")
cpus("-n 2", "6-7 8-9", before="taskset -c 6-9")
cpus("-n 3 --map-by hwthread", "0 1 2")
cpus("-n 3 --map-by core", "0-1 2-3 4-5")
cpus("-n 2 --map-by l2cache", "0-1 2-3")
cpus("-n 2 --map-by l3cache", "0-3 4-7")
cpus("-n 5 --map-by numa", "0-3 4-7 8-11 12-15 0-3")
cpus("-n 2 --map-by package", "0-7 8-15")
cpus("-n 3 -map-by socket -bind-to core", "0-1 8-9 2-3")
cpus("-n 3 --map-by socket --bind-to core --rank-by fill", "0-1 2-3 8-9")
cpus("-n 2 --map-by numa --bind-to hwthread", "0 4")
cpus("-n 2 --map-by numa --bind-to l2cache", "0-1 4-5")
cpus("-n 3 --map-by core --bind-to l3cache", "0-3 0-3 4-7")
cpus("-n 3 --map-by package --bind-to numa", "0-3 8-11 4-7")
cpus("-n 3 --map-by numa --bind-to package", "0-7 0-7 8-15")
cpus("--map-by ppr:1:package:PE=3", "0-5 8-13")
cpus("-n 2 --map-by numa:PE=3 --use-hwthread-cpus", "0-2 4-6")
cpus("-n 1 --cpu-set 3,9-10", "3,9-10")
case("mpiexec -n 3 --cpu-set 3,9-10 --bind-to core cpus", ".*--cpu-set takes.*\ncpus: 3 9 10")
cpus("--rankfile ranks", "14-15 8-11 1,6",
     before="printf 'rank %s=localhost %s\\n' 0 slot=7 1 slot=1:0-1 2 cpus=1,6 >ranks;")
cpus("-n 3", "4-7 4-7 8-11", as_root=IN_CPUSET.format("4-11", "1-2"))
cpus("--map-by core", "2-3 4-5 12", as_root=IN_CPUSET.format("2-5,12", "1"))
cpus("-n 2 --map-by numa", "2-3 4-5", as_root=IN_CPUSET.format("2-5,12", "1"))

TWO_RANKS = "mpiexec -n 2 --map-by package --bind-to core"  # on nodes 0 and 2
memory("mpiexec -n 4", [("-", "0 1 2 3")])
memory("mpiexec -n 4 --membind remote", [("-", "3 2 1 0")])
for policy, nodes in (("local", "0 2"), ("interleave", "0-3 0-3"), ("interleave:1,3", "1,3 1,3"), ("bind:3", "3 3"),
                      ("bind:1,3", "[13,]+ [13,]+"), ("preferred:1", "1 1"), ("remote", "3 1"),
                      ("high-capacity", "0 2")):
    memory(f"{TWO_RANKS} --membind {policy}", [("-", nodes)])
memory(TWO_RANKS, [("bind:3", "3 3"), ("-", "0 2"), ("remote", "3 1"), ("bind:3", "3 3"), ("interleave", "0-3 0-3"),
                   ("local", "0 2"), ("preferred:1", "1 1"), ("bind:1,3", "[13] [13]"), ("-", "0 2")])
memory(f"{TWO_RANKS} --membind bind:1", [("local", "0 2"), ("-", "1 1")])
memory(TWO_RANKS, [("high-bandwidth", "0 2")])
memory("taskset -c 4", [("remote", "2"), ("-", "1")])
memory("mpiexec -n 2 --map-by numa --membind interleave", [("-", "1-2 1-2"), ("remote", "2 1")],
       as_root=IN_CPUSET.format("4-11", "1-2"))
memory("mpiexec -n 1 --map-by numa", [("local", "1"), ("-", "1")], as_root=IN_CPUSET.format("0-3", "1-2"))
case("mpiexec -n 1 --membind remote cpus", ".*all memory is remote.*", as_root=IN_CPUSET.format("0-3", "1-2"), status=2)
case("mpiexec -n 1 --membind bind:3 cpus", ".*there are only: 1-2", as_root=IN_CPUSET.format("4-11", "1-2"), status=2)
case("mpiexec -n 1 memory bind:4", "(?s).*there are only: 0-3.*", status=13)

rings("", messages="2 0", collectives="0 2")
rings("--shm-placement receiver --membind bind:1", messages="2 0", collectives="0 2")
rings("sh -c 'taskset -c $((4 + 8 * HEARTH_RANK)) $0'", messages="3 1", collectives="1 3", placement="--bind-to none")
rings("--shm-placement sender", messages="0 2", collectives="0 2")
rings("--shm-placement interleave", messages="0-3 0-3", collectives="0-3 0-3", small=r"\d[-,]\S+ \d[-,]\S+")
rings("--shm-placement node:3", messages="3 3", collectives="3 3")

case("printf 'rank %s=localhost cpus=%s\\n' 0 0 1 2 2 8 >ranks; "
     "mpiexec --rankfile ranks --membind remote --profile profile.json profiled && cat profile.json", profile_is_right)

BY_SYSCALL = r"syscall_bytes: \d{7}\npipeline_bytes: \d+"
BY_PIPELINE = r"syscall_bytes: 0\npipeline_bytes: \d{7}"
case(f"{TWO_RANKS} large away", BY_SYSCALL)
case(f"{TWO_RANKS} sh -c 'large away; exit'", BY_SYSCALL)
case("mpiexec -n 1 large away spawn", BY_SYSCALL)
case("large away spawn", BY_SYSCALL)
case(f"{TWO_RANKS} large present", BY_PIPELINE, as_root="echo 2 >/proc/sys/kernel/yama/ptrace_scope")


def main():
    build, kernel, words = Path(sys.argv[1]).resolve(), sys.argv[2], sys.argv[3:]
    chosen = [one for one in CASES if not words or any(word in one[1] for word in words)]
    failed = 0
    for (status, output), (as_root, command, wanted_status, expected) in zip(
            guest.run(build, kernel, [one[:2] for one in chosen]), chosen):
        is_right = status == wanted_status and (expected(output) if callable(expected)
                                                else re.fullmatch(expected, output))
        print(f"{'ok' if is_right else 'FAILED':8}{command}{' (restricted)' if as_root else ''}", flush=True)
        if not is_right:
            failed += 1
            print(f"{output}\nstatus {status}; expected status {wanted_status} and {expected!r}")
    print(f"{len(chosen) - failed} passed, {failed} failed")
    return 1 if failed or not chosen else 0


if __name__ == "__main__":
    sys.exit(main())

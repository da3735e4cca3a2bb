"""Prints how a rank's costs grow with the job: start-up, memory and instructions per call, and then
the memory that all-pairs traffic leaves behind."""
import argparse
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TIMEOUT = ["--timeout", "600"]
ROUNDS = "6"
PATTERNS = {"once": "Isend, Irecv", "late": "Late receives", "rounds": "Many rounds",
            "alltoallv": "Alltoallv", "alltoall": "Alltoall"}
SIZES = {8: "8 B", 1024: "1 KiB", 16384: "16 KiB", 30000: "30 KB", 100000: "100 KB"}


def run(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def number_after(label: str, text: str) -> int:
    found = re.search(rf"^{label} (\d+)", text, re.MULTILINE)
    if not found:
        sys.exit(f"no '{label}' in:\n{text}")
    return int(found[1])


def start_up_seconds(mpiexec: str, program: str, ranks: int) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        run([mpiexec, *TIMEOUT, "-n", str(ranks), program, "0"])
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def instructions(mpiexec: str, program: str, ranks: int, function: str) -> float:
    """Per call that `function` makes in rank 0, which alone runs under callgrind."""
    job = [program, "1", "count"]
    with tempfile.NamedTemporaryFile("r") as counts:
        callgrind = ["valgrind", "-q", "--tool=callgrind", f"--toggle-collect={function}*",
                     f"--callgrind-out-file={counts.name}"]
        output = run([mpiexec, *TIMEOUT, "-n", "1", *callgrind, *job,
                      ":", "-n", str(ranks - 1), *job])
        return (number_after("summary:", Path(counts.name).read_text())
                / number_after("calls", output))


def print_row(mpiexec: str, program: str, ranks: int) -> None:
    seconds = start_up_seconds(mpiexec, program, ranks)
    memory = run([mpiexec, *TIMEOUT, "-n", str(ranks), program, ROUNDS, "memory"])
    poll = instructions(mpiexec, program, ranks, "counted_polls")
    send = instructions(mpiexec, program, ranks, "counted_sends")
    print(f"| {ranks:,} | {1000 * seconds:,.0f} | {number_after('memory', memory)} "
          f"| {poll:.0f} | {send:.0f} |", flush=True)


def print_costs(mpiexec: str, program: str, rank_counts: list[int]) -> None:
    if not shutil.which("valgrind"):
        sys.exit("counting instructions needs valgrind; install it")
    print("| Ranks | Start to exit, ms | KiB per rank | Instructions per idle poll | Per send |")
    print("|--:|--:|--:|--:|--:|")
    for ranks in rank_counts:
        print_row(mpiexec, program, ranks)
    print()


def memory_left(mpiexec: str, program: str, ranks: int, pattern: str, size: int) -> str:
    output = run([mpiexec, *TIMEOUT, "-n", str(ranks), program, pattern, str(size)])
    return f"{number_after('memory', output):,}"


def print_memory(mpiexec: str, program: str, rank_counts: list[int]) -> None:
    print("KiB per rank after all-pairs traffic and a second's rest: the whole process's share,\n"
          "with the program, the C library and the page tables\n")
    print(f"| Ranks | Per pair | {' | '.join(PATTERNS.values())} |")
    print("|--:" * (2 + len(PATTERNS)) + "|")
    for ranks in rank_counts:
        for size, label in SIZES.items():
            cells = [memory_left(mpiexec, program, ranks, pattern, size) for pattern in PATTERNS]
            print(f"| {ranks:,} | {label} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["costs", "memory"], help="print one of the tables")
    parser.add_argument("mpiexec")
    parser.add_argument("folder", help="with bench/scale.c and bench/all_pairs.c, compiled")
    parser.add_argument("ranks", nargs="*", type=int)
    options = parser.parse_args()
    if any(ranks < 2 for ranks in options.ranks):
        parser.error("a job needs at least 2 ranks")
    if options.only != "memory":
        print_costs(options.mpiexec, f"{options.folder}/scale", options.ranks or [8, 64, 256, 1024])
    if options.only != "costs":
        print_memory(options.mpiexec, f"{options.folder}/all_pairs", options.ranks or [256, 512])


if __name__ == "__main__":
    main()

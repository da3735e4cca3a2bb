"""Prints what a 2-rank job loses beside another on the same 2 CPUs, and under a CPU quota."""
import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

REPEATS = 5
PERIOD = 100000  # microseconds


def wall_seconds(commands: list[list[str]]) -> float:
    """Runs them all at once."""
    start = time.perf_counter()
    jobs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    if any([job.wait() for job in jobs]):
        sys.exit(f"{' '.join(commands[0])} failed")
    return time.perf_counter() - start


def children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


@contextlib.contextmanager
def one_cpu_cgroup() -> Iterator[Path]:
    """Yields the file that admits a process. Raises OSError without the right to make one."""
    root = Path("/sys/fs/cgroup")
    is_version_1 = (root / "cpu/cpu.cfs_quota_us").exists()
    group = (root / "cpu" if is_version_1 else root) / f"hearth-bench-{os.getpid()}"
    group.mkdir()
    try:
        if is_version_1:
            (group / "cpu.cfs_period_us").write_text(str(PERIOD))
            (group / "cpu.cfs_quota_us").write_text(str(PERIOD))
        else:
            (group / "cpu.max").write_text(f"{PERIOD} {PERIOD}")
        yield group / "cgroup.procs"
    finally:
        group.rmdir()


def beside_another(job: list[str]) -> float:
    return wall_seconds([job, job]) / (wall_seconds([job]) + wall_seconds([job]))


def under_quota(job: list[str], procs: Path) -> tuple[float, float]:
    """The wall time over the CPU time of that same run, and over that of a free run."""
    start = children_cpu_seconds()
    wall_seconds([job])
    middle = children_cpu_seconds()
    wall = wall_seconds([["sh", "-c", 'echo $$ >"$0" && exec "$@"', str(procs), *job]])
    return wall / (children_cpu_seconds() - middle), wall / (middle - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mpiexec")
    parser.add_argument("program", nargs=argparse.REMAINDER, help="with its arguments")
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    job = [options.mpiexec, "--timeout", "120", "-n", "2", *options.program]
    together = statistics.median(beside_another(job) for _ in range(REPEATS))
    print(f"Two jobs at once take {together:.2f} times as long as one after the other.")
    try:
        with one_cpu_cgroup() as procs:
            own, free = zip(*[under_quota(job, procs) for _ in range(REPEATS)])
    except OSError as error:
        sys.exit(f"cannot set a CPU quota ({error}); run as root")
    print(f"Under a one-CPU quota a job takes {statistics.median(own):.2f} times its CPU time, "
          f"and {statistics.median(free):.2f} times that of a free run.")


if __name__ == "__main__":
    main()

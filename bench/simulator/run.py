"""Builds the simulator, and runs a program's image in it."""
from __future__ import annotations

import fcntl
import os
import platform
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .report import Report, read_report

SOURCE = Path(__file__).resolve().parents[2]
MACHINES = SOURCE / "bench/simulator/machines"
STAND_IN = "/bin/true"  # mpiexec would refuse the image, as a program with an MPI linked into it


class Refusal(Exception):
    """What the user asked for cannot be done. The text says why, and what to do."""


@dataclass
class Job:
    machine: Path
    options: list[str]  # mpiexec's
    image: Path
    arguments: list[str]
    is_exact: bool = False  # runs every turn of a wait loop


@dataclass
class Outcome:
    status: int
    output: str  # if it was captured
    report: Report


def machine_names() -> list[str]:
    return sorted(path.stem for path in MACHINES.glob("*.machine"))


def find_machine(name: str) -> Path:
    for path in MACHINES / f"{name}.machine", Path(name):
        if path.is_file():
            return path
    raise Refusal(f"there is no machine {name!r}; give a machine file, or one of {', '.join(machine_names())}")


def build_simulator(build: Path) -> None:
    if platform.machine() != "x86_64":
        raise Refusal("the simulator runs only on x86-64")
    build.mkdir(parents=True, exist_ok=True)
    with open(build / "simulated.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
        command = ["make", "--no-print-directory", f"-j{len(os.sched_getaffinity(0))}", "-C", str(SOURCE),
                   f"BUILD={build}", "FC=", "simulator", f"{build}/simulated/workloads"]
        if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, env=environment).returncode:
            raise Refusal("the simulator does not build; see above")


def compile_program(build: Path, image: Path, words: list[str]) -> None:
    if subprocess.run([str(build / "simulated/cc"), str(image), *words]).returncode:
        raise Refusal("the program does not build; see above")


def wait_passing_signals_on(process: subprocess.Popen[str]) -> None:
    """An interrupted simulator still reports where its ranks were."""
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda received, _: process.send_signal(received))
    process.wait()


def simulate(build: Path, job: Job, *, sites: bool, captures: bool) -> Outcome:
    with tempfile.NamedTemporaryFile("r") as report:
        command = [str(build / "simulated/host"), str(job.machine), report.name, "sites" if sites else "counts",
                   "exact" if job.is_exact else "quick", str(job.image), str(build / "simulated/launcher"),
                   *job.options, STAND_IN, *job.arguments]
        with subprocess.Popen(command, text=True, stdout=subprocess.PIPE if captures else None,
                              stderr=subprocess.STDOUT if captures else None) as process:
            output = process.communicate()[0] if captures else ""
            if not captures:
                wait_passing_signals_on(process)
        status = process.returncode if process.returncode >= 0 else 128 - process.returncode
        return Outcome(status, output, read_report(report.read()))

"""Compiles the benchmark programs, and runs a command under a time limit."""
from __future__ import annotations

import contextlib
import hashlib
import os
import signal
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
SOURCES = {"workloads": ["workloads/*.c", "common/*.c"], "floor": ["floor.c", "common/*.c"], "io": ["io.c"]}
# Each MPI's program is linked apart, and a loop that lands across a cache line can take twice as long.
FLAGS = ["-std=gnu11", "-O3", "-falign-functions=64", "-falign-loops=64", "-D_GNU_SOURCE", "-pthread", "-w"]
SECONDS_TO_COMPILE, SECONDS_TO_CLEAN_UP = 120, 3


class Unusable(Exception):
    """An MPI that cannot be built against or launched."""


@dataclass
class Outcome:
    output: str
    seconds: float
    problem: str  # empty after a success


def signal_group(process: subprocess.Popen[bytes], number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, number)


def wait_for(process: subprocess.Popen[bytes], limit: float) -> float:
    """Returns when the process ended. Timers end it: wait(timeout) polls, which blurs a start-up time."""
    timers = [threading.Timer(limit, signal_group, (process, signal.SIGTERM)),
              threading.Timer(limit + SECONDS_TO_CLEAN_UP, signal_group, (process, signal.SIGKILL))]
    try:
        for timer in timers:
            timer.start()
        process.wait()
        return time.monotonic()
    except KeyboardInterrupt:
        signal_group(process, signal.SIGTERM)
        raise
    finally:
        for timer in timers:
            timer.cancel()


def execute(command: list[str], settings: dict[str, str], limit: float) -> Outcome:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.monotonic()
        try:
            process = subprocess.Popen(command, env={**os.environ, **settings}, stdin=subprocess.DEVNULL,
                                       stdout=output, stderr=errors, start_new_session=True)
        except OSError as error:
            return Outcome("", 0, f"{command[0]}: {error.strerror}")
        seconds = wait_for(process, limit) - start
        output.seek(0)
        errors.seek(0)
        said = " ".join(word for word in errors.read().decode(errors="replace").split() if word.strip("-="))
        problem = f"exit status {process.returncode}: {said[:300]}" if process.returncode else ""
        if seconds >= limit:
            problem = f"no result in {limit:.0f} s"
        return Outcome(output.read().decode(errors="replace"), seconds, problem)


def build(name: str, compiler: list[str], folder: Path) -> str:
    """The path of a program, which is kept until its sources, its compiler or its MPI change."""
    sources = [str(path) for pattern in SOURCES[name] for path in sorted(BENCH.glob(pattern))]
    command = [compiler[0], *FLAGS, *sources, *compiler[1:]]
    inputs = [*filter(os.path.isfile, command), *map(str, sorted(BENCH.glob("*/*.h")))]
    digest = hashlib.sha256(repr((command, [os.path.getmtime(path) for path in inputs])).encode())
    program = folder / f"{name}-{digest.hexdigest()[:12]}"
    if not program.exists():
        folder.mkdir(parents=True, exist_ok=True)
        unfinished = f"{program}.{os.getpid()}"
        if problem := execute([*command, "-o", unfinished], {}, SECONDS_TO_COMPILE).problem:
            raise Unusable(f"{name} does not compile: {problem}")
        os.replace(unfinished, program)
    return str(program)

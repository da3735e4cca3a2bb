"""usage: kills.py VICTIM KILLS SEED

Starts the program of victim.c again and again, and each time sends SIGKILL to one process of the job at a random
moment. The job must then end, with a status other than 0, and leave no process and no file.

The seed fixes each job and each delay; the scheduler decides the rest. This process adopts orphans, so whatever
survives stays its descendant. It signals only descendants, through pidfds, which a reused pid cannot mislead.
"""
import contextlib
import ctypes
import mmap
import os
import random
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter, namedtuple
from pathlib import Path

PATIENCE = 30  # seconds
PR_SET_CHILD_SUBREAPER = 36
PHASES = ["start-up", "collective", "large transfer", "awaiting a lock", "holding a lock", "spawning",
          "joined to a job", "finalizing", "finalized"]

# The delay starts when some rank shows the phase `after`, or with None when mpiexec starts.
Moment = namedtuple("Moment", "activity after longest_delay")
MOMENTS = [
    Moment("collectives", None, 0.004),
    Moment("collectives", "collective", 0.02),
    Moment("transfers", "large transfer", 0.02),
    Moment("locks", "holding a lock", 0.02),
    Moment("spawn", "spawning", 0.01),
    Moment("spawn", "joined to a job", 0.005),
    Moment("finalize", "finalizing", 0.01),
    Moment("finalize-joined", "finalizing", 0.01),
]
SETTINGS = [{}, {}, {"HEARTH_CROSS_COPY": "0"}, {"HEARTH_PROGRESS_THREAD": "1"}]
WRAPPERS = [[], [], [], ["sh", "-c", '"$@"; exit', "sh"]]
TARGETS = ["rank", "rank", "rank", "mpiexec", "supervisor"]

Process = namedtuple("Process", "pid parent name")


class Wrong(Exception):
    pass


def read_process(pid):
    """None for one that has ended."""
    try:
        head, _, tail = Path(f"/proc/{pid}/stat").read_text().rpartition(")")
    except OSError:
        return None
    state, parent = tail.split()[:2]
    return None if state in "ZX" else Process(pid, int(parent), head.partition("(")[2])


def children_of(pid):
    children = []
    with contextlib.suppress(OSError):
        for task in os.listdir(f"/proc/{pid}/task"):
            children += map(int, Path(f"/proc/{pid}/task/{task}/children").read_text().split())
    return children


def descendants():
    pids = children_of(os.getpid())
    for pid in pids:
        pids += children_of(pid)
    return [process for process in map(read_process, pids) if process]


def is_descendant(pid):
    process = read_process(pid)
    return bool(process) and (process.parent == os.getpid() or is_descendant(process.parent))


def kill(pid):
    """Returns once it is dead; False if it had ended, or is no descendant."""
    with contextlib.suppress(ProcessLookupError), os.fdopen(os.pidfd_open(pid)) as pidfd:
        if is_descendant(pid):
            signal.pidfd_send_signal(pidfd.fileno(), signal.SIGKILL)
            return bool(select.select([pidfd], [], [], PATIENCE)[0])
    return False


def wait_until(condition, complaint):
    deadline = time.monotonic() + PATIENCE
    pause = 0.0001
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise Wrong(f"{complaint}: {descendants()}")
        time.sleep(pause)
        pause = min(pause * 1.1, 0.01)
    return result


def is_childless():
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return True
    return False


class Board:
    """See victim.c."""

    def __init__(self, path):
        path.write_bytes(bytes(mmap.PAGESIZE))
        with path.open("r+b") as file:
            self.words = memoryview(mmap.mmap(file.fileno(), 0)).cast("i")

    def open_gate(self):
        self.words[0] = 1

    def phases(self):
        return {self.words[2 + 2 * i]: PHASES[self.words[3 + 2 * i]] for i in range(self.words[1])}

    def has_reached(self, phase):
        return any(PHASES.index(seen) >= PHASES.index(phase) for seen in self.phases().values())


def role_of(process, everyone):
    """None for a process that the job can do without: a witness, or the stand-in for a spawned job's mpiexec.
    A new process has its parent's name at first."""
    parent = next((other for other in everyone if other.pid == process.parent), None)
    children = [other for other in everyone if other.parent == process.pid]
    if not parent or (process.name == "mpiexec" and any(child.name == "hearth-keeper" for child in children)):
        return "mpiexec"
    if role_of(parent, everyone) == "mpiexec":
        is_first_child = process == next(other for other in everyone if other.parent == parent.pid)
        return "supervisor" if is_first_child else None
    return "rank" if process.name != "mpiexec" and parent.name in ("hearth-keeper", "sh") else None


def kill_one(target, chance):
    """Returns the pid, or None if the job has no such process yet."""
    everyone = descendants()
    candidates = [process.pid for process in everyone if role_of(process, everyone) == target]
    pid = candidates[int(chance * len(candidates))] if candidates else None
    return pid if pid and kill(pid) else None


def strike(launcher, board, moment, target, delay, chance):
    """Kills, and sees the job out. Returns the phase that was hit, and how long the job took to end."""
    if moment.after:
        wait_until(lambda: board.has_reached(moment.after), "the job did not get going")
    time.sleep(delay)
    own_processes = {launcher.pid}
    pid = wait_until(lambda: own_processes.update(children_of(launcher.pid)) or kill_one(target, chance),
                     "nothing to kill")
    killed_at = time.monotonic()
    phases = board.phases()
    phase = phases.get(pid) or min(phases.values(), key=PHASES.index, default="start-up")
    # Ranks may outlive a rank that had finalized, but never their launcher.
    if pid not in own_processes:
        board.open_gate()
    wait_until(lambda: launcher.poll() is not None, "the job hangs")
    if launcher.returncode == 0:
        raise Wrong("the exit status is 0")
    if pid != launcher.pid and descendants():
        raise Wrong(f"mpiexec has left survivors: {descendants()}")
    wait_until(is_childless, "there are survivors")
    return phase, time.monotonic() - killed_at


def check_report(launcher, report):
    if launcher.returncode != -signal.SIGKILL and "mpiexec: " not in report:
        raise Wrong(f"status {launcher.returncode} came with no explanation")
    if any(words in report for words in ("Segmentation", "Bus error", "Aborted", "wrong:", "deadlock")):
        raise Wrong("the kill has led to a crash or a false report")


def run_trial(victim, moment, draw, folder):
    working, temporary, log = folder / "working", folder / "temporary", folder / "log"
    working.mkdir()
    temporary.mkdir()
    board, shared_files = Board(folder / "board"), set(os.listdir("/dev/shm"))
    settings, target = draw.choice(SETTINGS), draw.choice(TARGETS)
    command = ["mpiexec", "-n", str(draw.randint(2, 5)), *draw.choice(WRAPPERS), victim, str(folder / "board"),
               moment.activity]
    with log.open("w") as output:
        launcher = subprocess.Popen(command, cwd=working, env=os.environ | settings | {"TMPDIR": str(temporary)},
                                    stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        phase, seconds = strike(launcher, board, moment, target, draw.uniform(0, moment.longest_delay), draw.random())
        check_report(launcher, log.read_text())
        if left := [*working.iterdir(), *temporary.iterdir(), *set(os.listdir("/dev/shm")) - shared_files]:
            raise Wrong(f"files are left: {left}")
    except Wrong as wrong:
        raise Wrong(f"{wrong}\nkilled: {target}, in {settings} {command}\nphases: {board.phases()}\n{log.read_text()}")
    finally:
        while not is_childless():
            for process in descendants():
                kill(process.pid)
    return phase, target, seconds


def print_table(hits):
    """A process that shows no phase of its own counts under the earliest phase that any rank was in."""
    targets = list(dict.fromkeys(TARGETS))
    print(f"{'killed in':16}" + "".join(f"{target:>12}" for target in targets))
    for phase in PHASES:
        print(f"{phase:16}" + "".join(f"{hits[phase, target]:12}" for target in targets))


def main():
    victim, kills, seed = os.path.abspath(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    hits, slowest = Counter(), 0.0
    for trial in range(kills):
        with tempfile.TemporaryDirectory(dir=".") as folder:
            try:
                phase, target, seconds = run_trial(victim, MOMENTS[trial % len(MOMENTS)],
                                                   random.Random(f"{seed} {trial}"), Path(folder).resolve())
            except Wrong as wrong:
                sys.exit(f"wrong: kill {trial} of seed {seed}: {wrong}")
        hits[phase, target] += 1
        slowest = max(slowest, seconds)
    print_table(hits)
    print(f"{kills} kills, seed {seed}: no hang, no survivor, no file left, no zero status; "
          f"the slowest job took {slowest:.2f} s to end")


if __name__ == "__main__":
    main()

"""Types at a shell on a pseudo-terminal, for terminal.sh."""
import os
import pty
import select
import sys
import time
from pathlib import Path

shell, terminal = pty.fork()
if shell == 0:
    os.execvpe("env", ["env", "--default-signal", "bash", "--norc", "--noediting", "-i"],
               os.environ | {"PS1": "ready> ", "HISTFILE": "", "LC_ALL": "C"})


def converse(typed, *answers):
    os.write(terminal, typed.encode())
    seen = ""
    while not all(answer in seen for answer in answers):
        if not select.select([terminal], [], [], 30)[0]:
            sys.exit(f"after {typed!r} came {seen!r}, not {answers}")
        seen += os.read(terminal, 4096).decode()


def states_of_job():
    """The states of the processes on the shell's terminal, but for the shell."""
    states = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, session = path.read_text(errors="replace").rpartition(")")[2].split()[:4]
        except (OSError, ValueError):
            continue
        if int(session) == shell and int(path.parent.name) != shell:
            states.append(state)
    return states


def await_stop():
    """The shell waits only for mpiexec. A reader that has yet to stop would take what is typed next."""
    for _ in range(3000):
        if set(states_of_job()) == {"T"}:
            return
        time.sleep(0.01)
    sys.exit(f"after Ctrl-Z the job's processes are in states {states_of_job()}")


converse("", "ready> ")
converse("mpiexec -n 2 ./ask\n", "number? ", "rank 1 is here\r\n")
converse("21\n", "twice is 42\r\n", "number? ")
converse("\x1a", "Stopped", "ready> ")
await_stop()
converse("fg\n", "./ask")
converse("4\n", "twice is 8\r\n")
converse("\x03", "signal 2", "ready> ")
converse("echo status $?\n", "status 130")
converse("exit\n")
os.waitpid(shell, 0)

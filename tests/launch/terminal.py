"""Types at a shell on a pseudo-terminal, for terminal.sh."""
import os
import pty
import select
import sys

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


converse("", "ready> ")
converse("mpiexec -n 2 ./ask\n", "number? ", "rank 1 is here\r\n")
converse("21\n", "twice is 42\r\n", "number? ")
converse("\x1a", "Stopped", "ready> ")
converse("fg\n", "./ask")
converse("4\n", "twice is 8\r\n")
converse("\x03", "signal 2", "ready> ")
converse("echo status $?\n", "status 130")
converse("exit\n")
os.waitpid(shell, 0)

"""Compares how long two installations of Hearth take to start and end a job, in alternating runs."""
import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCE = "#include <mpi.h>\nint main(void) { MPI_Init(0, 0); return MPI_Finalize(); }\n"


def seconds(prefix: Path, ranks: int, program: Path) -> float:
    command = [str(prefix / "bin/mpiexec"), "--timeout", "60", "-n", str(ranks), str(program)]
    start = time.perf_counter()
    if os.waitpid(os.posix_spawn(command[0], command, os.environ), 0)[1]:
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", type=Path, nargs=2, help="the earlier and the later, each with bin/mpiexec")
    parser.add_argument("--ranks", type=int, nargs="+", default=[2, 64])
    parser.add_argument("--runs", type=int, default=101)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        programs = [Path(folder, name) for name in ("earlier", "later")]
        for prefix, program in zip(options.prefixes, programs):
            subprocess.run([prefix / "bin/mpicc", "-x", "c", "-", "-o", program], input=SOURCE, text=True, check=True)
        for ranks in options.ranks:
            runs = [[seconds(prefix, ranks, program) for prefix, program in zip(options.prefixes, programs)]
                    for _ in range(options.runs)]
            earlier, later = (statistics.median(run[side] for run in runs) for side in (0, 1))
            print(f"{ranks} ranks: {1e3 * earlier:.2f} ms, then {1e3 * later:.2f} ms, {later / earlier:.2f} times")


if __name__ == "__main__":
    main()

"""Runs prebuilt packages on Hearth and on their own MPI, compares the results, and prints the table of docs/drop-in.md.

A package that is not installed is reported with the way to get it."""
import argparse
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from jobs import CONDA_ENVIRONMENTS, JOBS

# These keep the other MPIs on shared memory and loopback, and let them run more ranks than there are cores.
OPEN_MPI = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_btl": "self,vader", "OMPI_MCA_osc": "^ucx"}
OWN_MPI_SETTINGS = {
    "Debian's Open MPI": OPEN_MPI | {"OMPI_MCA_oob_tcp_if_include": "lo", "OMPI_MCA_rmaps_base_oversubscribe": "1"},
    "conda-forge's Open MPI": OPEN_MPI | {"PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"},
    "Debian's MPICH": {"UCX_TLS": "self,sm", "ARMCI_USE_WIN_ALLOCATE": "0"},
    "conda-forge's MPICH": {"UCX_TLS": "self,sm", "MPIR_CVAR_ENABLE_HEAVY_YIELD": "1"},
    "Intel MPI": {"I_MPI_FABRICS": "shm", "I_MPI_THREAD_YIELD": "2"},
}
# Open MPI 5 uses loopback only where there is no other interface, so it gets a network of its own.
OWN_MPI_WRAPPERS = {"conda-forge's Open MPI": ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]}
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def read_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="Hearth's build folder or installation")
    parser.add_argument("only", nargs="*", help="run the jobs whose names contain one of these words")
    parser.add_argument("--ranks", type=int, nargs="+", default=[2, 8])
    parser.add_argument("--patience", type=float, default=30, help="seconds allowed to a package's own MPI")
    parser.add_argument("--conda", type=Path, default=Path.home() / ".cache/hearth-drop-in",
                        help="where the conda-forge environments are, or are to be made with micromamba")
    return parser.parse_intermixed_args()


def prefix_of(job, options):
    if job.source == "debian":
        return Path("/usr")
    prefix = options.conda / job.source
    if not prefix.exists() and shutil.which("micromamba"):
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge",
                        *CONDA_ENVIRONMENTS[job.source]], stdout=sys.stderr, check=False)
    return prefix


def end(process):
    process.terminate()
    try:
        process.wait(5)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def run(job, prefix, launcher, ranks, settings, seconds):
    """Gives the wall time and the job's results, or None and the reason why there are none."""
    environment = os.environ | ONE_THREAD | job.settings | settings | {"PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        job.prepare(folder, ranks)
        with open(folder / "output", "w") as output:
            began = time.monotonic()
            process = subprocess.Popen([*launcher, "-n", str(ranks), prefix / job.command[0], *job.command[1:]],
                                       cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=output,
                                       stderr=output, start_new_session=True)
            try:
                status = process.wait(seconds)
            except subprocess.TimeoutExpired:
                end(process)
                return None, f"over {seconds:g}"
        elapsed = time.monotonic() - began
        text = (folder / job.output).read_text(errors="replace") if (folder / job.output).exists() else ""
        results = job.results(text, ranks)
        if status == 0 and results:
            return elapsed, results
        ending = (folder / "output").read_text(errors="replace")[-2000:]
        print(f"{job.name} under {launcher[-1]}: status {status}\n{ending}", file=sys.stderr)
        return None, "failed"


def agree(ours, theirs):
    return len(ours) == len(theirs) and all(math.isclose(a, b, rel_tol=1e-7) for a, b in zip(ours, theirs))


def compare(job, options):
    """Prints the job's row, and says whether it passed, which takes at least one comparison.

    Where its own MPI gives no result, that of an earlier rank count serves."""
    prefix = prefix_of(job, options)
    if not (prefix / job.command[0]).exists() or not (prefix / job.launcher).exists():
        how = f"apt install {job.name}" if job.source == "debian" else "install micromamba"
        print(f"| {job.name} | {job.built_for} | not installed: {how} |")
        return False
    own_launcher = [*OWN_MPI_WRAPPERS.get(job.built_for, []), prefix / job.launcher]
    own_settings = OWN_MPI_SETTINGS[job.built_for] | {"I_MPI_ROOT": str(prefix)}
    cells, reference, verdicts = [], None, []
    for ranks in options.ranks:
        own_time, own = run(job, prefix, own_launcher, ranks, own_settings, options.patience)
        our_time, ours = run(job, prefix, [options.build.resolve() / "bin/mpiexec"], ranks, {}, 300)
        reference = own if own_time else reference
        cells += [f"{our_time:.1f}" if our_time else ours, f"{own_time:.1f}" if own_time else own]
        verdicts.append("FAILED" if not our_time else "not compared" if not reference
                        else "same" if agree(ours, reference) else f"DIFFERENT: {ours} against {reference}")
    row = [job.name, job.built_for, job.title, ", ".join(dict.fromkeys(verdicts)), *cells]
    print(f"| {' | '.join(row)} |", flush=True)
    return "same" in verdicts and set(verdicts) <= {"same", "not compared"}


def main():
    options = read_options()
    jobs = [job for job in JOBS if not options.only or any(word in f"{job.source} {job.name}" for word in options.only)]
    if not jobs:
        sys.exit(f"No job has such a name. They are: {', '.join(dict.fromkeys(job.name for job in JOBS))}")
    times = [f"{mpi}, {ranks} ranks" for ranks in options.ranks for mpi in ("Hearth", "Own MPI")]
    print(f"| Package | Built for | Job | Results | {' | '.join(times)} |\n|---|---|---|---|{'--:|' * len(times)}")
    return 0 if all([compare(job, options) for job in jobs]) else 1


if __name__ == "__main__":
    sys.exit(main())

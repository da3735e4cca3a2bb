"""The job that each prebuilt package runs. Results are numbers that do not depend on the rank count."""
import math
import re
import subprocess
import sysconfig
from dataclasses import dataclass, field
from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "inputs"
LIBRARIES = f"lib/{sysconfig.get_config_var('MULTIARCH')}"
CONDA_ENVIRONMENTS = {
    "conda-mpich": ["mpich", "mpi4py", "h5py=*=mpi_mpich*", "petsc4py"],
    "conda-openmpi": ["openmpi", "mpi4py"],
    "conda-impi": ["impi_rt"],
}
MPIS = {
    "Debian's Open MPI": ("debian", "bin/mpiexec.openmpi"), "Debian's MPICH": ("debian", "bin/mpiexec.mpich"),
    "conda-forge's MPICH": ("conda-mpich", "bin/mpiexec"), "conda-forge's Open MPI": ("conda-openmpi", "bin/mpiexec"),
    "Intel MPI": ("conda-impi", "bin/mpiexec"),
}


@dataclass
class Job:
    name: str
    built_for: str
    title: str
    command: list  # its first word is relative to the installation
    ranks_pattern: str  # finds the number of ranks that the program saw, unless its input demands them
    result_patterns: list
    inputs: list = field(default_factory=list)
    settings: dict = field(default_factory=dict)
    output: str = "output"

    @property
    def source(self):
        return MPIS[self.built_for][0]

    @property
    def launcher(self):
        return MPIS[self.built_for][1]

    def prepare(self, folder, ranks):
        """Inputs may name the process grid as @ROWS@ and @COLUMNS@."""
        rows = max(n for n in range(1, math.isqrt(ranks) + 1) if ranks % n == 0)
        for name in self.inputs:
            text = (INPUTS / name).read_text()
            (folder / name).write_text(text.replace("@ROWS@", str(rows)).replace("@COLUMNS@", str(ranks // rows)))

    def results(self, text, ranks):
        found = [re.findall(pattern, text, re.MULTILINE) for pattern in self.result_patterns]
        saw_all_ranks = not self.ranks_pattern or str(ranks) in re.findall(self.ranks_pattern, text, re.MULTILINE)
        if not saw_all_ranks or not all(found):
            return None
        return [float(number) for matches in found for match in matches for number in match.split()]


class Espresso(Job):
    def prepare(self, folder, ranks):
        super().prepare(folder, ranks)
        subprocess.run(["ld1.x", "-in", "silicon-atom.in"], cwd=folder, capture_output=True, timeout=60, check=True)


class Benchmarks(Job):
    """They compute nothing, so the result is how many kinds ran before the end."""

    def results(self, text, ranks):
        kinds = set(re.findall(r"^# Benchmarking (\S+)", text, re.MULTILINE))
        return None if super().results(text, ranks) is None else [len(kinds)]


def python_job(name, built_for, title, script, **settings):
    return Job(name, built_for, title, ["bin/python3", INPUTS / script], r"^ranks (\d+)", [r"^result (.*)"],
               settings=settings)


def intel_job(name):
    return Benchmarks(name, "Intel MPI", "every benchmark, up to 64 KiB",
                      [f"bin/{name}", "-npmin", "1024", "-iter", "10", "-msglog", "14:16"], r"#processes = (\d+)",
                      [r"All processes entering MPI_Finalize()"])


JOBS = [
    Job("lammps", "Debian's Open MPI", "melt of 32,000 atoms, 100 steps", ["bin/lmp", "-in", "melt.in"],
        r"on (\d+) procs", [r"^result (.*)"], ["melt.in"]),
    # RandomAccess's error count is left out. Above 4 ranks it varies on any MPI, because the program stops at the
    # last "finished" message although MPI_Waitany may not yet have shown it every earlier one.
    Job("hpcc", "Debian's Open MPI", "all tests, N = 1000", ["bin/hpcc"], r"^CommWorldProcs=(\d+)",
        [r"^(?:Success|HPL_Anorm1|HPL_Xnorm1|PTRANS_residual)=(.*)"], ["hpccinf.txt"],
        output="hpccoutf.txt"),
    Espresso("quantum-espresso", "Debian's Open MPI", "silicon, SCF", ["bin/pw.x", "-in", "silicon.in"],
             r"running on +(\d+) processor", [r"^! +total energy += +(\S+)"], ["silicon.in", "silicon-atom.in"]),
    python_job("python3-h5py-mpi", "Debian's Open MPI", "collective write and read", "use_h5py.py"),
    python_job("python3-petsc4py", "Debian's Open MPI", "Poisson problem by CG", "use_petsc4py.py",
               PETSC_DIR=str(max(Path("/usr/lib/petscdir").glob("*/*-real"), default=""))),
    Job("scalapack-mpi-test", "Debian's MPICH", "LU tests", [f"{LIBRARIES}/scalapack/mpich-tests/xdlu"], "",
        [r"(\d+) tests (?:completed and passed|completed and failed|skipped)"], ["LU.dat"]),
    Job("nwchem-mpich", "Debian's MPICH", "water, SCF and DFT", ["bin/nwchem.mpich", "water.nw"],
        r"nproc += +(\d+)", [r"Total (?:SCF|DFT) energy = +(\S+)"], ["water.nw"]),
    python_job("mpi4py", "conda-forge's MPICH", "a little of every chapter", "use_mpi4py.py"),
    python_job("h5py", "conda-forge's MPICH", "collective write and read", "use_h5py.py"),
    python_job("petsc4py", "conda-forge's MPICH", "Poisson problem by CG", "use_petsc4py.py"),
    python_job("mpi4py", "conda-forge's Open MPI", "a little of every chapter", "use_mpi4py.py"),
    *map(intel_job, ["IMB-MPI1", "IMB-NBC", "IMB-RMA"]),
]

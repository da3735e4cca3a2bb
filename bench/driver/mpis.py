"""The MPIs that take part: where each is found, and how it is built against and launched.

Every peer is held to shared memory and loopback, and is told to yield when it is oversubscribed.
"""
from __future__ import annotations

import os
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

HEARTH, FLOOR = "hearth", "floor"
PEER_NAMES = ("openmpi", "openmpi-ucx", "mpich", "impi")


@dataclass(frozen=True)
class Mpi:
    name: str
    compiler: list[str]  # the program, then flags that follow the sources
    launcher: list[str]
    pinned: list[str] = field(default_factory=lambda: ["--bind-to", "core"])
    unpinned: list[str] = field(default_factory=lambda: ["--bind-to", "none"])
    settings: dict[str, str] = field(default_factory=dict)
    yield_settings: dict[str, str] = field(default_factory=dict)
    only_group: str = ""


def c_compiler() -> str:
    return os.environ.get("CC", "cc")


def hearth_and_variants(prefix: Path) -> list[Mpi]:
    """Hearth on its defaults, which alone earns a lead, and under the settings that a user may choose."""
    hearth = Mpi(HEARTH, [f"{prefix}/bin/mpicc"], [f"{prefix}/bin/mpiexec"])
    variants = (("direct", "threads", {"HEARTH_THREAD_MODEL": "direct"}),
                ("handoff", "threads", {"HEARTH_THREAD_MODEL": "handoff"}),
                ("progress", "overlap", {"HEARTH_PROGRESS_THREAD": "on"}))
    return [hearth, *(replace(hearth, name=f"{HEARTH}-{name}", only_group=group, settings=settings)
                      for name, group, settings in variants)]


def locate(family: str, root: Path) -> tuple[list[str], str] | None:
    """The compiler and launcher of a conda environment, or else of the distribution's package."""
    home = root / family
    if (home / "bin/mpiexec").exists():
        # Conda's wrappers want conda's compiler. Intel's runtime has no header, but has MPICH's ABI.
        headers = home if (home / "include/mpi.h").exists() or family != "impi" else root / "mpich"
        return ([c_compiler(), f"-I{headers}/include", f"{home}/lib/libmpi.so", f"-Wl,-rpath,{home}/lib",
                 "-Wl,--allow-shlib-undefined"], f"{home}/bin/mpiexec")
    compiler, launcher = shutil.which(f"mpicc.{family}"), shutil.which(f"mpiexec.{family}")
    return ([compiler], launcher) if compiler and launcher else None


def open_mpi(compiler: list[str], launcher: str) -> list[Mpi]:
    own = Mpi("openmpi", compiler, [launcher, "--allow-run-as-root", "--oversubscribe"],
              pinned=["--map-by", "core", "--bind-to", "core"],
              settings={"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "^tcp,openib,ofi,uct,usnic", "OMPI_MCA_osc": "^ucx",
                        "OMPI_MCA_oob_tcp_if_include": "lo", "PRTE_MCA_oob_tcp_if_include": "lo"},
              yield_settings={"OMPI_MCA_mpi_yield_when_idle": "1"})
    ucx = {"OMPI_MCA_pml": "ucx", "OMPI_MCA_pml_ucx_tls": "any", "OMPI_MCA_pml_ucx_devices": "any",
           "UCX_TLS": "self,sm"}
    return [own, replace(own, name="openmpi-ucx", settings={**own.settings, **ucx})]


def mpich(compiler: list[str], launcher: str) -> Mpi:
    return Mpi("mpich", compiler, [launcher, "-iface", "lo"], settings={"UCX_TLS": "self,sm"},
               yield_settings={"MPIR_CVAR_ENABLE_HEAVY_YIELD": "1"})


def intel_mpi(compiler: list[str], launcher: str, cpus: list[int]) -> Mpi:
    programs = Path(launcher).parent
    return Mpi("impi", compiler, [launcher, "-iface", "lo"],
               pinned=["-genv", "I_MPI_PIN_PROCESSOR_LIST", ",".join(map(str, cpus))],
               unpinned=["-genv", "I_MPI_PIN", "0"],
               settings={"I_MPI_FABRICS": "shm", "I_MPI_ROOT": str(programs.parent),
                         "PATH": f"{programs}:{os.environ['PATH']}"},
               yield_settings={"I_MPI_THREAD_YIELD": "2", "I_MPI_SPIN_COUNT": "1"})


def find_peers(root: Path, cpus: list[int]) -> list[Mpi]:
    peers = []
    if found := locate("openmpi", root):
        peers += open_mpi(*found)
    if found := locate("mpich", root):
        peers.append(mpich(*found))
    if found := locate("impi", root):
        peers.append(intel_mpi(*found, cpus))
    return peers

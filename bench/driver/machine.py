"""The hardware and system that a result comes from. Nothing here names the host or the user."""
from __future__ import annotations

import os
import platform
import re
from pathlib import Path

CPUS = Path("/sys/devices/system/cpu")


def read(path: Path | str) -> str:
    try:
        return Path(path).read_text().strip()
    except OSError:
        return ""


def field(path: str, label: str) -> str:
    found = re.search(rf"^{label}\s*[:=]\s*(.*)$", read(path), re.MULTILINE)
    return found[1].strip('"') if found else ""


def one_cpu_per_core() -> list[int]:
    """The first hardware thread of each core that this process may use."""
    cores: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        cores.setdefault(read(CPUS / f"cpu{cpu}/topology/thread_siblings_list") or str(cpu), cpu)
    return list(cores.values())


def describe() -> dict[str, str]:
    caches = (f"L{read(cache / 'level')} {read(cache / 'type')} {read(cache / 'size')} "
              f"(CPUs {read(cache / 'shared_cpu_list')})" for cache in sorted(CPUS.glob("cpu0/cache/index*")))
    return {
        "processor": field("/proc/cpuinfo", "model name") or platform.machine(),
        "architecture": platform.machine(),
        "hardware threads": str(len(os.sched_getaffinity(0))),
        "sockets": str(len({read(path) for path in CPUS.glob("cpu*/topology/physical_package_id")})),
        "NUMA nodes": str(len(list(Path("/sys/devices/system/node").glob("node[0-9]*")))),
        "caches": "; ".join(caches),
        "memory": field("/proc/meminfo", "MemTotal"),
        "virtual": "yes" if "hypervisor" in field("/proc/cpuinfo", "flags").split() else "not detected",
        "governor": read(CPUS / "cpu0/cpufreq/scaling_governor"),
        "CPU quota": read("/sys/fs/cgroup/cpu.max"),
        "shared huge pages": read("/sys/kernel/mm/transparent_hugepage/shmem_enabled"),
        "ptrace scope": read("/proc/sys/kernel/yama/ptrace_scope"),
        "system": field("/etc/os-release", "PRETTY_NAME"),
        "kernel": platform.release(),
        "libc": " ".join(platform.libc_ver()),
        "load at start": f"{os.getloadavg()[0]:.2f}",
    }

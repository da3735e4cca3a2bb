"""Runs shell commands in an emulated machine with four NUMA nodes, as an ordinary user.

    package       0                       1
    node, L3      0           1           2           3
    core, L2      0     1     2     3     4     5     6     7
    CPUs          0-1   2-3   4-5   6-7   8-9   10-11 12-13 14-15

The guest has no disk and no network. Its files are BusyBox, the build and the libraries that they need, under
the same paths as here. It writes its answers to a second serial port.
"""
import re
import shlex
import shutil
import subprocess
import sys

NODES, CPUS_PER_NODE, MIB_PER_NODE = 4, 4, 256
DISTANCES = {(0, 1): 12, (0, 2): 20, (0, 3): 30, (1, 2): 30, (1, 3): 20, (2, 3): 12}
SECONDS_PER_COMMAND, SECONDS_TO_BOOT = 300, 600

# Without NUMA balancing, pages stay where they were put. On a busy host the check of the timer would panic.
KERNEL_OPTIONS = ("console=ttyS0 quiet panic=-1 mitigations=off numa_balancing=disable cryptomgr.notests lpj=1000000 "
                  "no_timer_check")

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH={build}/bin:{build}/tests/numa:/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t cgroup2 cgroup2 /sys/fs/cgroup
echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
echo 1 >/proc/sys/kernel/yama/ptrace_scope
echo tester:x:1000:1000::/home:/bin/sh >/etc/passwd
chown 1000 /home
cd /home
exec >/dev/ttyS1 2>&1
run() {{
    sh -ec "$1"'; exec su tester -c "$0"' "PATH=$PATH; $2" </dev/null >/output 2>&1
    status=$?
    cat /output; rm /output  # a process that was left behind keeps the old file
    printf '\\n@@ status %s\\n' $status
}}
{runs}
stty -F /dev/ttyS1 sane  # waits until all has been sent
reboot -f
"""


def libraries_of(programs):
    listing = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    return re.findall(r"(/\S+) \(0x", listing)


def hwloc_library():
    folder = subprocess.check_output(["pkg-config", "--variable=libdir", "hwloc"], text=True).strip()
    return f"{folder}/libhwloc.so.15"


def make_initramfs(build, commands):
    root, busybox = build / "guest/root", build / "guest/busybox"
    shutil.rmtree(root, ignore_errors=True)
    for folder in ("bin", "dev", "etc", "home", "proc", "sys"):
        (root / folder).mkdir(parents=True)
    shutil.copy(busybox, root / "bin")
    programs = [build / "bin/mpiexec", build / "bin/hearth", *(build / "tests/numa").iterdir(), hwloc_library()]
    for path in {*map(str, programs), *libraries_of(programs)}:
        copy = root / path.lstrip("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    runs = [shlex.join(["run", as_root or ":", shlex.join(["timeout", str(SECONDS_PER_COMMAND), "sh", "-c", command])])
            for as_root, command in commands]
    (root / "init").write_text(INIT.format(build=shlex.quote(str(build)), runs="\n".join(runs)))
    paths = [root, *sorted(root.rglob("*"))]
    for path in paths:
        path.chmod(0o755)
    archive = build / "guest/initramfs"
    with open(archive, "wb") as out:
        subprocess.run([busybox, "cpio", "-o", "-H", "newc", "-R", "0:0"], cwd=root, stdout=out, check=True,
                       input="\n".join(str(path.relative_to(root)) for path in paths).encode())
    return archive


def machine_options():
    options = ["-accel", "tcg,thread=single", "-cpu", "Nehalem", "-smp", "sockets=2,dies=2,cores=2,threads=2",
               "-m", f"{NODES * MIB_PER_NODE}M"]
    for node in range(NODES):
        first = node * CPUS_PER_NODE
        options += ["-object", f"memory-backend-ram,id=memory{node},size={MIB_PER_NODE}M",
                    "-numa", f"node,nodeid={node},memdev=memory{node},cpus={first}-{first + CPUS_PER_NODE - 1}"]
    for (one, other), distance in DISTANCES.items():
        options += ["-numa", f"dist,src={one},dst={other},val={distance}"]
    return options


def run(build, kernel, commands):
    """Each command is a pair: what root does first, in the same process, and what the user does.
    Yields the exit status and the output of each."""
    console = build / "guest/console.log"
    emulator = ["timeout", "--foreground", str(SECONDS_TO_BOOT + 10 * len(commands) + SECONDS_PER_COMMAND),
                "qemu-system-x86_64", "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot",
                *machine_options(), "-kernel", kernel, "-initrd", make_initramfs(build, commands),
                "-append", KERNEL_OPTIONS, "-serial", f"file:{console}", "-serial", "stdio"]
    answered, output = 0, ""
    with subprocess.Popen(emulator, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
                          errors="replace") as guest:
        for line in guest.stdout:
            if line.startswith("@@ status "):
                yield int(line.split()[-1]), output.strip()
                answered, output = answered + 1, ""
            else:
                output += line
    if answered < len(commands):
        sys.exit(f"{output}The guest stopped after {answered} of {len(commands)} commands; see {console}")

"""usage: run.py BUILD TEST...

Runs tests, two at a time, and ends with "N passed, N failed". There are three kinds:

  tests/unit/FOLDER/NAME.c   a cmocka program
  tests/mpi/FOLDER/NAME.c    an MPI program. It runs under mpiexec once for each number in its line
                             "/* ranks: 1 2 5 */", and again at each for every line such as
                             "/* settings: HEARTH_A=1 HEARTH_B=2 */". Rank count 0 means no launcher.
  any NAME.sh                a bash script, with the build's bin/ first on PATH, and with BUILD and SOURCE
                             naming the build folder and the checkout. See tests/script.bash.

Each runs in an empty folder of its own. Exit status 77 means that a test was skipped. The environment may set:

  TEST_JOBS         how many run at a time
  TEST_TIMEOUT      the seconds that each may take
  TEST_RUNS         a regular expression: only the runs with such a title, as in "mpi/p2p/sizes -n 2 A=1"
  TEST_MOST_RANKS   leaves out the runs of MPI programs with more ranks
  TEST_WRAPPER      a command to put before each unit test and each rank, such as valgrind
  TEST_MPIEXEC      the launcher for MPI programs, if not the build's own
  TEST_FORBIDDEN    a regular expression for output that fails a test, such as a sanitizer's report
"""
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
SECONDS_ALLOWED = int(os.environ.get("TEST_TIMEOUT", 120))
MOST_RANKS = float(os.environ.get("TEST_MOST_RANKS", "inf"))
WRAPPER = shlex.split(os.environ.get("TEST_WRAPPER", ""))
WANTED_RUNS = os.environ.get("TEST_RUNS", "")
FORBIDDEN = os.environ.get("TEST_FORBIDDEN")
SKIPPED = 77


def comments(test, key):
    text = (SOURCE / test).read_text()
    found = re.findall(rf"^/\* {key}: (.*?) \*/$", text, re.MULTILINE)
    if len(found) != text.count(f"/* {key}:"):
        sys.exit(f"{test}: each /* {key}: ... */ needs one whole line; keep clang-format from wrapping it")
    return found


def runs_of(build, test):
    """Yields the title, the command and the added environment of each run of one test."""
    name = str(test.relative_to("tests").with_suffix(""))
    program = [*WRAPPER, str(build / test.with_suffix(""))]
    if test.suffix == ".sh":
        yield name, ["bash", str(SOURCE / test)], {}
    elif name.startswith("unit/"):
        yield name, program, {}
    else:
        mpiexec = os.environ.get("TEST_MPIEXEC", str(build / "bin/mpiexec"))
        counts = " ".join(comments(test, "ranks")).split()
        if not counts:
            sys.exit(f"{test} needs a line such as /* ranks: 2 3 */")
        for settings in ["", *comments(test, "settings")]:
            for ranks in (count for count in counts if int(count) <= MOST_RANKS):
                launcher = [mpiexec, "-n", ranks] if ranks != "0" else []
                yield (f"{name} -n {ranks} {settings}".strip(), [*launcher, *program],
                       dict(word.split("=", 1) for word in settings.split()))


def execute(command, environment):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, cwd=folder, env=environment | {"PWD": folder}, stdin=subprocess.DEVNULL,
                                   stdout=log, stderr=log, start_new_session=True)
        try:
            status = process.wait(SECONDS_ALLOWED)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            status = f"no result in {SECONDS_ALLOWED} s"
        log.seek(0)
        return status, log.read().decode(errors="replace")


def run(build, title, command, added):
    environment = os.environ | added | {"BUILD": str(build), "SOURCE": str(SOURCE),
                                        "PATH": f"{build}/bin:{build}/tests/bin:{os.environ['PATH']}"}
    for inherited in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS"):
        environment.pop(inherited, None)
    began = time.monotonic()
    status, output = execute(command, environment)
    if FORBIDDEN and re.search(FORBIDDEN, output):
        status = f"{status}, with output that matches {FORBIDDEN}"
    verdict = {0: "ok", SKIPPED: "skipped"}.get(status, "FAILED")
    report = f"{verdict:8}{title} ({time.monotonic() - began:.1f} s)"
    if status:
        report += "".join(f"\n        {line}" for line in [*output.splitlines()[-40:], f"status: {status}"])
    print(report, flush=True)
    return verdict, title


def offer_own_python(build):
    """Scripts run `python3`, and the system's may be too old."""
    script = build / "tests/bin/python3"
    text = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n'
    if not script.exists() or script.read_text() != text:
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text(text)
        script.chmod(0o755)


def main():
    build = Path(sys.argv[1]).resolve()
    offer_own_python(build)
    runs = [one for test in sys.argv[2:] for one in runs_of(build, Path(test)) if re.search(WANTED_RUNS, one[0])]
    with ThreadPoolExecutor(int(os.environ.get("TEST_JOBS", 2))) as pool:
        results = list(pool.map(lambda one: run(build, *one), runs))
    passed, failed, skipped = ([t for v, t in results if v == verdict] for verdict in ("ok", "FAILED", "skipped"))
    for title in failed:
        print(f"failed: {title}")
    print(f"{len(passed)} passed, {len(failed)} failed" + (f", {len(skipped)} skipped" if skipped else ""))
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())

"""usage: run.py MODEL...

Checks SPIN models, two at a time, and ends with "N passed, N failed".

A model must hold in a complete search: as it is, and with the switch of each line such as
"/* variant: NAME */". Each switch FAULT_* that it mentions plants a fault, which must break an
assertion or end in deadlock. A search that runs out of depth or memory proves nothing, and fails.

To watch a fault:  spin -DFAULT_NAME -search MODEL && spin -DFAULT_NAME -t -p MODEL
"""
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "src"
COMPILER = shlex.split(os.environ.get("CC", "cc"))
MEGABYTES, DEPTH, SECONDS = 1024, 100000, 600
INCOMPLETE = r"max search depth too small|reached -DMEMLIM|out of memory|VECTORSZ"
CAUGHT = r"^pan:1: (assertion violated(?! *- invalid array index)|invalid end state)"


def switches_of(model):
    text = model.read_text()
    faults = sorted(set(re.findall(r"\bFAULT_\w+", text)))
    if not faults:
        sys.exit(f"{model} needs a planted fault, to show that its checks can fail")
    return ["", *re.findall(r"^/\* variant: (\w+) \*/$", text, re.MULTILINE), *faults]


def check_names(model):
    """Notices a model that the code has left behind, if only by the names in its header."""
    mirrors = re.search(r"Mirrors(.*?)\n \*\n", model.read_text(), re.DOTALL)[1]
    files = [file for path in re.findall(r"\w+/\w+\.(?:\[ch\]|c|h)", mirrors) for file in SOURCES.glob(path)]
    code = "".join(file.read_text() for file in files)
    for name in re.findall(r"(?<![/\w])[a-z]+_\w+", mirrors):
        if f"{name}(" not in code:
            sys.exit(f"{model} mirrors {name}, which is no longer in those files; bring the model up to date")


def search(model, switch):
    """What the verifier printed. A fault is found sooner than an optimiser would finish."""
    commands = [["spin", *([f"-D{switch}"] if switch else []), "-a", model.resolve()],
                [*COMPILER, "-w", "-O0" if switch.startswith("FAULT_") else "-O1", "-DSAFETY", "-DNOFAIR",
                 f"-DMEMLIM={MEGABYTES}", "pan.c", "-o", "pan"],
                ["./pan", "-n", "-w22", f"-m{DEPTH}"]]
    with tempfile.TemporaryDirectory() as folder:
        for command in commands:
            run = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                 text=True, timeout=SECONDS)
            if run.returncode != 0:
                return f"{command[0]} failed:\n{run.stdout}"
    return run.stdout


def finding(switch, output):
    """What a run showed, or None if that is not what it must."""
    states = re.search(r"^ *(\S+) states, stored", output, re.MULTILINE)
    if not states or re.search(INCOMPLETE, output):
        return None
    if switch.startswith("FAULT_"):
        caught = re.search(CAUGHT, output, re.MULTILINE)
        return caught and f"caught, {caught[1].replace('invalid end state', 'deadlock')}"
    holds = re.search(r"errors: 0$", output, re.MULTILINE) and "Search not completed" not in output
    return f"holds in {int(float(states[1])):,} states" if holds else None


def passes(run):
    model, switch = run
    output = search(model, switch)
    found = finding(switch, output)
    title = f"{model.stem} {switch}".strip()
    print(f"ok    {title}: {found}\n" if found else f"FAIL  {title}\n{output}", end="", flush=True)
    return bool(found)


def main():
    models = [Path(name) for name in sys.argv[1:]]
    if not models:
        sys.exit("No model was selected; see tests/model/ for their names.")
    for model in models:
        check_names(model)
    runs = [(model, switch) for model in models for switch in switches_of(model)]
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(passes, runs))
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()

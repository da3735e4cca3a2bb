"""usage: bench/simulate --machine NAME [-n RANKS] [OPTION...] PROGRAM.c [MORE.c...] [--] [ARGUMENT...]

Builds a single-threaded MPI program, and runs it in virtual time on a simulated machine. Its output and exit
status are the program's. The figures go to stderr. docs/simulator.md describes the model.

  --machine NAME   a machine file, or one of: {machines}
  --sites COUNT    also list that many source lines that waited longest for memory
  --exact          run every turn of a wait loop, which takes several times as long
  --cflags FLAGS   for compiling the program
  --build FOLDER   the build folder; by default $BUILD, or build

Other options go to mpiexec, whose placement and environment options apply."""
from __future__ import annotations

import argparse
import itertools
import os
import shlex
import sys
import tempfile
from pathlib import Path

from simulator.report import describe_counts, describe_sites, describe_stacks
from simulator.run import SOURCE, Job, Refusal, build_simulator, compile_program, find_machine, machine_names, simulate

OWN_OPTIONS = ("--machine", "--sites", "--cflags", "--build")


def split_words(words: list[str]) -> tuple[list[str], list[str], list[str]]:
    """Returns the options, the source files and the program's arguments."""
    options = list(itertools.takewhile(lambda word: not word.endswith(".c"), words))
    sources = list(itertools.takewhile(lambda word: word.endswith(".c"), words[len(options):]))
    arguments = words[len(options) + len(sources):]
    return options, sources, arguments[arguments[:1] == ["--"]:]


def read_options(words: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """Returns the simulator's options and mpiexec's."""
    parser = argparse.ArgumentParser("simulate", usage=argparse.SUPPRESS, add_help=False)
    parser.add_argument("--machine", required=True)
    parser.add_argument("--sites", type=int, default=0)
    parser.add_argument("--exact", action="store_true")
    parser.add_argument("--cflags", type=shlex.split, default=[])
    parser.add_argument("--build", type=Path, default=os.environ.get("BUILD", SOURCE / "build"))
    own: list[str] = []
    others: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word.partition("=")[0] in OWN_OPTIONS:
            own.append(word if "=" in word else f"{word}={next(remaining, '')}")
        else:
            (own if word == "--exact" else others).append(word)
    return parser.parse_args(own), others


def run(words: list[str]) -> int:
    option_words, sources, arguments = split_words(words)
    if not words or {"-h", "--help"} & set(option_words):
        print(str(__doc__).format(machines=", ".join(machine_names())))
        return 0 if words else 2
    options, mpiexec_options = read_options(option_words)
    machine, build = find_machine(options.machine), options.build.resolve()
    if not sources:
        raise Refusal("name the program's source file, which ends in .c")
    build_simulator(build)
    with tempfile.TemporaryDirectory(dir=build / "simulated") as folder:
        image = Path(folder) / Path(sources[0]).stem
        compile_program(build, image, [*options.cflags, *sources])
        job = Job(machine, mpiexec_options, image, arguments, options.exact)
        outcome = simulate(build, job, sites=options.sites > 0, captures=False)
        lines = describe_stacks(outcome.report, image) if outcome.report.stacks else []
        if outcome.report.microseconds is not None:
            lines += describe_counts(outcome.report)
            lines += describe_sites(outcome.report, image, options.sites) if options.sites > 0 else []
    sys.stderr.writelines(f"{line}\n" for line in lines)
    return outcome.status


if __name__ == "__main__":
    try:
        sys.exit(run(sys.argv[1:]))
    except Refusal as refusal:
        print(f"simulate: {refusal}", file=sys.stderr)
        sys.exit(2)

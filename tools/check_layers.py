"""Checks that each folder of src/ includes only the folders below it, and that the core calls no MPI_ function."""
import re
import sys
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "src"
CORE = ["base", "queues", "topo", "shm", "observe", "wait", "copy", "datatype", "object", "p2p", "coll",
        "comm", "rma", "io", "check", "runtime"]
ALLOWED = {layer: CORE[:position + 1] for position, layer in enumerate(CORE)} | {
    "api": [*CORE, "api"],
    "compat": [*CORE, "api", "fortran", "compat"],
    "fortran": ["fortran"],  # public calls alone, so that it runs on any MPI with the standard ABI
    "launch": [*CORE[:CORE.index("copy") + 1], "launch"],
    "tool": [*CORE[:CORE.index("copy") + 1], "launch", "tool"],
}
EXCEPTIONS = {
    "fortran": {"api/watched_call.h", "base/list.h"},  # these need nothing of the library's
    "tool": {"p2p/plan.h"},  # a pure function, which `hearth info` prints
}
INCLUDE = re.compile(r'^#include "((\w+)/.*)"', re.MULTILINE)
COMMENT_OR_STRING = re.compile(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
MPI_CALL = re.compile(r"\bP?MPI_[A-Z][a-z]\w*(?<!_function)(?<!_function_c)\(")


def faults(path: Path) -> list[str]:
    layer, text = path.relative_to(SOURCES).parts[0], path.read_text()
    if layer not in ALLOWED:
        return [f"{path}: the folder {layer} has no place in {Path(__file__).name}"]
    found = [f"{path}: {layer} may not include {other}" for header, other in INCLUDE.findall(text)
             if other in ALLOWED and other not in ALLOWED[layer]
             and header not in EXCEPTIONS.get(layer, ())]
    if layer in CORE:
        found += [f"{path}: the core may not call {call})"
                  for call in MPI_CALL.findall(COMMENT_OR_STRING.sub("", text))]
    return found


def main() -> int:
    found = [fault for path in sorted(SOURCES.rglob("*.[ch]")) for fault in faults(path)]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

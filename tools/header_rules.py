"""usage: header_rules.py BUILD

Prints the rules in the build folder's .d files, for make, with a semicolon for each line's end.

Make knows a file only by its spelling, and a .d file spells the build folder as it was given when the compiler ran.
Here it is spelled as BUILD, so that `build` and `$PWD/build` have the same dependencies.
"""
import os
import sys
from collections.abc import Iterator


def rules(build: str, inside: str) -> Iterator[str]:
    """`inside` is the path of a .d file from the build folder on, with a leading slash."""
    with open(build + inside, encoding="utf-8", errors="surrogateescape") as file:
        text = file.read().replace("\\\n", "")
    target, own_object = text.partition(":")[0], inside.removesuffix(".d") + ".o"
    former = target.removesuffix(own_object) if target.endswith(own_object) else build
    for line in text.splitlines():
        yield f" {line}".replace(f" {former}/", f" {build}/")


def main(build: str) -> None:
    lines: dict[str, None] = {}  # most headers have the same empty rule in many files
    for folder, _, names in os.walk(f"{build}/obj"):
        for name in names:
            if name.endswith(".d"):
                lines |= dict.fromkeys(rules(build, f"{folder.removeprefix(build)}/{name}"))
    sys.stdout.buffer.write(";".join(lines).encode("utf-8", "surrogateescape"))


if __name__ == "__main__":
    main(sys.argv[1])

"""usage: COMMAND --help | python3 -m tools.generator.manual COMMAND VERSION SUMMARY

Prints a man page made from a command's own help, so that the two cannot disagree. In the help, a line
ending in a colon is a heading, and an indented line is a term with its meaning two spaces further on."""
import re
import sys

USAGE = re.compile(r"^usage:[ \n]", re.IGNORECASE)
ENTRY = re.compile(r" {2,4}(\S.*?)(?: {2,}(.*))?")
PAGES = ("mpicc", "mpiexec", "hearth")


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq").replace("`", "\\(ga")


def body_line(line: str) -> list[str]:
    if not line:
        return [".PP"]
    if entry := ENTRY.fullmatch(line):
        return [".TP", f"\\fB{roff(entry[1])}\\fR", *([roff(entry[2])] if entry[2] else [])]
    return [".SS", roff(line[:-1])] if line.endswith(":") and line[0] != " " else [roff(line.strip())]


def main() -> None:
    command, version, summary = sys.argv[1:]
    synopsis, _, body = sys.stdin.read().strip().partition("\n\n")
    if not synopsis:
        raise SystemExit(f"{command} printed no help")
    print("\n".join([
        f'.TH {command.upper()} 1 "" "Hearth MPI {version}" "Hearth MPI"',
        ".SH NAME", f"{command} \\- {summary}",
        ".SH SYNOPSIS", *(out for line in USAGE.sub("", synopsis).splitlines() for out in body_line(line)),
        ".SH DESCRIPTION", *(out for line in body.splitlines() for out in body_line(line)),
        ".SH SEE ALSO", ", ".join(f"\\fB{page}\\fR(1)" for page in PAGES if page != command),
        ".PP", "The manual is in share/doc/hearth/docs under the installation's prefix."]))


if __name__ == "__main__":
    main()

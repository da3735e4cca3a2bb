"""usage: run.py SECONDS FUZZER...

Runs each fuzzer for that long, one at a time, and ends with "N passed, N failed". The inputs that it
finds are kept beside it for the next run. An input that fails is saved there too; name it as the
fuzzer's argument to see the failure again.
"""
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent.parent
LIMITS = ["-max_len=4096", "-len_control=20", "-timeout=20", "-malloc_limit_mb=256"]


def dictionary(harness):
    """The words in the string literals of the sources that the harness names."""
    patterns = " ".join(re.findall(r"^/\* words: (.*) \*/$", harness.read_text(), re.MULTILINE)).split()
    if gone := [pattern for pattern in patterns if not any(SOURCE.glob(pattern))]:
        sys.exit(f"{harness} takes words from {', '.join(gone)}, which no longer exists; name today's sources")
    text = "".join(file.read_text() for pattern in patterns for file in SOURCE.glob(pattern))
    literals = " ".join(re.findall(r'"(?:[^"\\\n]|\\.)*"', text))
    return sorted({"0-4095", "16384", "2147483648", *re.findall(r"[-+\w]{2,40}", literals)})


def passes(fuzzer, seconds):
    found, words = fuzzer.with_suffix(".found"), fuzzer.with_suffix(".words")
    found.mkdir(exist_ok=True)
    words.write_text("".join(f'"{word}"\n' for word in dictionary(HERE / f"{fuzzer.name}.c")))
    run = subprocess.run([fuzzer, found, HERE / "seeds" / fuzzer.name, *LIMITS, f"-dict={words}",
                          f"-max_total_time={seconds}", f"-artifact_prefix={fuzzer}.", "-close_fd_mask=2"],
                         stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, errors="replace")
    done = re.search(r"^#(\d+)\s+DONE\s+cov: (\d+)", run.stderr, re.MULTILINE)
    if run.returncode == 0 and done:
        print(f"ok    {fuzzer.name}: {int(done[1]):,} inputs, {done[2]} edges", flush=True)
        return True
    report = [line for line in run.stderr.splitlines() if not line.startswith(("#", "INFO:"))]
    print(f"FAIL  {fuzzer.name}", *report, sep="\n", flush=True)
    return False


def main():
    if len(sys.argv) < 3 or not re.fullmatch(r"[1-9]\d{0,6}", sys.argv[1]):
        sys.exit("Give SECONDS from 1 to 9999999, and an ONLY that selects a fuzzer.")
    results = [passes(Path(fuzzer), sys.argv[1]) for fuzzer in sys.argv[2:]]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()

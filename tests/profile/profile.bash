# What the tests of profiles and sweeps share.
. "$SOURCE/tests/launch/launch.bash"

# holds FILE: the Python statements on stdin pass, with `d` as the JSON file's content.
holds() {
    python3 -c 'import json, sys; d = json.load(open(sys.argv[1])); exec(sys.stdin.read())' "$1" ||
        fail "$1 is not as expected"
}

# line_of FILE MARK: the number of the line that has the mark.
line_of() {
    grep -n -- "$2" "$1" | cut -d : -f 1
}

# What the tests of profiles and sweeps share.
. "$SOURCE/tests/launch/launch.bash"

# holds FILE: the Python statements on stdin pass, with `d` as the JSON file's content.
holds() {
    python3 -c 'import json, sys; d = json.load(open(sys.argv[1])); exec(sys.stdin.read())' "$1" ||
        fail "$1 is not as expected"
}

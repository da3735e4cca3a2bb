# What test scripts share. A script starts with: . "$SOURCE/tests/script.bash"
set -u

fail() {
    echo "wrong: $*" >&2
    exit 1
}

skip() {
    echo "$*"
    exit 77
}

# leave_out REASON: the script goes on without some check, and counts as skipped unless it fails.
leave_out() {
    echo "left out: $*"
    trap '(($?)) || exit 77' EXIT
}

# compile NAME [FLAG...]: builds the MPI program on stdin as ./NAME, with tests/mpi/check.h included.
compile() {
    local name=$1
    shift
    cat >"$name.c"
    mpicc -D_GNU_SOURCE -g -include "$SOURCE/tests/mpi/check.h" "$name.c" -o "$name" "$@" ||
        fail "$name does not compile"
}

# expect STATUS COMMAND...: runs the command with its output in ./out and ./err. STATUS may be "failure".
expect() {
    local wanted=$1 status=0 began=$SECONDS
    shift
    timeout -k 2 60 "$@" >out 2>err || status=$?
    # A command that hangs and ignores SIGTERM is killed, which must not pass for its own failure.
    ((status != 137 || SECONDS - began < 60)) || status=124
    [[ $status == "$wanted" || ($wanted == failure && $status != 0 && $status != 124) ]] ||
        fail "'$*' gave status $status, not $wanted: $(tail -n 20 out err)"
    if [[ -n ${TEST_FORBIDDEN-} ]] && grep -qE -- "$TEST_FORBIDDEN" err; then
        fail "'$*' gave forbidden output: $(head -n 30 err)"
    fi
}

# contains FILE PATTERN: the extended regular expression matches a line of the file.
contains() {
    grep -qE -- "$2" "$1" || fail "'$2' is not in $1: $(head -n 40 "$1")"
}

# lacks FILE PATTERN COMPLAINT: the file can be read, and the extended regular expression matches no line of it.
lacks() {
    grep -m 10 -E -- "$2" "$1" >&2
    case $? in
    0) fail "$3" ;;
    1) ;;
    *) fail "cannot search $1 for '$2'" ;;
    esac
}

# eventually COMMAND...: repeats the command until it succeeds, for up to 30 seconds.
eventually() {
    local deadline=$((SECONDS + 30))
    until "$@"; do
        ((SECONDS < deadline)) || fail "never true: $*"
        sleep 0.02
    done
}

# What the launcher's test scripts share.
. "$SOURCE/tests/script.bash"

# same FILE TEXT: the file holds exactly these lines.
same() {
    [[ $(<"$1") == "$2" ]] || fail "$1 holds '$(head -n 20 "$1")', not '$2'"
}

# prints TEXT COMMAND...: the command succeeds, and its sorted output is the text, joined by '|'.
prints() {
    local wanted=$1
    shift
    expect 0 "$@"
    LC_ALL=C sort out | paste -sd '|' >sorted
    same sorted "$wanted"
}

# refuses STATUS PATTERN COMMAND...
refuses() {
    expect "$1" "${@:3}"
    contains err "$2"
}

# has_lines FILE COUNT
has_lines() {
    [[ -e $1 && $(wc -l <"$1") == "$2" ]]
}

# all_in_state PATTERN FILE: each process listed in the file has such a state, or X if it has gone.
all_in_state() {
    local pid stat
    while read -r pid; do
        stat=$(cat "/proc/$pid/stat" 2>/dev/null) || stat=") X"
        [[ ${stat##*) } =~ ^$1 ]] || return 1
    done <"$2"
}

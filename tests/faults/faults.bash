# What the tests of faults share.
. "$SOURCE/tests/launch/launch.bash"
ulimit -c 0

compile_from_source() {
    compile "$1" -O1 -I"$SOURCE/tests/mpi" <"$SOURCE/tests/faults/$1.c"
}

skip_if_sanitized() {
    ! ldd "$BUILD/lib/libmpi_abi.so" | grep -q 'lib[at]san' || skip "a sanitizer needs more than these limits allow"
}

# steps LEAST MOST: whole numbers from one to the other, with STEPS of them to each doubling.
steps() {
    awk -v least="$1" -v most="$2" -v steps="${STEPS:-1}" \
        'BEGIN { for (n = least; n < most; n *= 2 ^ (1 / steps)) printf "%d\n", n; print most }' | uniq
}

# under_ulimit OPTION VALUE COMMAND...
under_ulimit() {
    # shellcheck disable=SC2016 # the inner shell expands these
    timeout -k 2 60 bash -c 'ulimit "$1" "$2" && exec "${@:3}"' bash "$@"
}

# sweep TITLE REMEDY VALUES COMMAND...: runs the command with each of the values in place of the word LIMIT. It must
# complete the tour, or else fail with the pattern REMEDY and without a crash. The last value must be enough,
# and some other must be refused. With an empty REMEDY, every value must be enough.
sweep() {
    local title=$1 remedy=$2 value status refused=0 worked=0
    for value in $3; do
        status=0
        local command=("${@:4}")
        "${command[@]/#LIMIT/$value}" >out 2>err || status=$?
        if [[ $status == 0 ]]; then
            same out 'tour complete'
            worked=$((worked + 1))
        elif [[ $status == 124 || -z $remedy ]] || ! grep -qE -- "$remedy" err ||
            grep -qE 'SIG(SEGV|BUS|XFSZ|ABRT)|wrong:|deadlock' err; then
            fail "$title $value gave status $status: $(head -n 20 err)"
        else
            refused=$((refused + 1))
        fi
        rm -f data
    done
    [[ $status == 0 ]] || fail "$title $value should be enough: $(head -n 20 err)"
    [[ -z $remedy ]] || ((refused > 0)) || fail "$title: no value was refused, so the remedy went untested"
    echo "$title: $refused refused with the remedy, $worked worked"
}

# sweep_jobs TITLE REMEDY VALUES COMMAND...: the command is given a job under mpiexec, and then one with no launcher
# that uses every thread of the library's.
sweep_jobs() {
    sweep "$1, 3 ranks" "${@:2}" mpiexec -n 3 ./tour
    HEARTH_PROGRESS_THREAD=1 HEARTH_CROSS_COPY=0 sweep "$1, no launcher" "${@:2}" ./tour
}

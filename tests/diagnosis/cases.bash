# Failing jobs take seconds each, mostly asleep, so they run side by side.

cases=()

# start_case FOLDER COMMAND PATTERN...: in a new folder, the command's words must end with status 1
# and print every pattern on stderr.
start_case() {
    local folder=$1 command pattern
    read -ra command <<<"$2"
    shift 2
    mkdir "$folder"
    (
        cd "$folder" || exit
        expect 1 "${command[@]}"
        for pattern; do contains err "$pattern"; done
    ) &
    cases+=($!)
}

await_cases() {
    local pid
    for pid in "${cases[@]}"; do
        wait "$pid" || exit 1
    done
}

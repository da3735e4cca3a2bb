# In a cgroup with little memory or a CPU quota, a job works, or fails with the remedy. Each job gets a new cgroup
# below the test's own, whose limits therefore still hold.
. "$SOURCE/tests/faults/faults.bash"
skip_if_sanitized
compile_from_source tour

# own_cgroup CONTROLLER: its folder in version 1 if that has the controller, or else in version 2.
own_cgroup() {
    local path
    path=$(sed -nE "s/^[0-9]+:([^:]*,)?$1(,[^:]*)?://p" /proc/self/cgroup)
    [[ $path ]] && echo "/sys/fs/cgroup/$1$path" || echo "/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)"
}

# set_first CGROUP VALUE FILE...: writes the first of the files that this version of cgroups has.
set_first() {
    local file
    for file in "${@:3}"; do
        [[ ! -e $1/$file ]] || { echo "$2" >"$1/$file"; return; }
    done
    return 1
}

limit_memory() {
    set_first "$1" "$2K" memory.max memory.limit_in_bytes && { set_first "$1" 0 memory.swap.max memory.swappiness || true; }
}

limit_cpu() {
    set_first "$1" $(($2 * 1000)) cpu.max cpu.cfs_quota_us
}

# in_cgroup memory KIB COMMAND... or in_cgroup cpu PERCENT COMMAND...
in_cgroup() {
    local cgroup status=0
    cgroup=$(own_cgroup "$1")/hearth-test-$$
    mkdir "$cgroup" || return
    # shellcheck disable=SC2016 # the inner shell expands these
    "limit_$1" "$cgroup" "$2" && timeout -k 2 60 sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$cgroup" "${@:3}" ||
        status=$?
    eventually rmdir "$cgroup" 2>/dev/null
    return $status
}

{ in_cgroup memory 65536 true && in_cgroup cpu 50 true; } 2>err ||
    skip "needs the right to make memory and CPU cgroups below its own: $(cat err)"

sweep 'memory cgroup, 3 ranks' 'out of memory|cgroup has only' "$(steps 4096 131072)" in_cgroup memory LIMIT mpiexec -n 3 ./tour
sweep 'CPU quota, 3 ranks' '' "$(steps 10 150)" in_cgroup cpu LIMIT mpiexec -n 3 ./tour

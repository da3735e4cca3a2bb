# A kill for want of memory is named. A file stands in for the kernel's count of such kills.
. "$SOURCE/tests/launch/launch.bash"

echo 'oom_kill 7' >vmstat
pretend=(unshare -rm sh -c 'mount --bind vmstat /proc/vmstat && exec "$@"' sh)
"${pretend[@]}" true 2>/dev/null || skip "needs a mount namespace"

refuses 137 'SIGKILL' "${pretend[@]}" mpiexec -n 1 sh -c 'kill -KILL $$'
lacks err memory "a plain SIGKILL was blamed on memory"
refuses 137 'rank 0 .*out of memory' "${pretend[@]}" mpiexec -n 1 sh -c 'echo oom_kill 8 >vmstat; kill -KILL $$'

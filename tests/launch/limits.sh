# Large jobs under small limits.
. "$SOURCE/tests/launch/launch.bash"

(($(ulimit -u | sed 's/unlimited/99999/') > 2000)) || skip "needs 2000 processes"
expect 0 bash -c 'ulimit -n 64 && exec mpiexec -n 600 printenv HEARTH_RANK'
sort -n out | cmp - <(seq 0 599) || fail "ranks are missing"

expect 0 bash -c 'ulimit -Sn 50 && exec mpiexec -n 20 bash -c "ulimit -Sn"'
[[ $(sort -u out) == 50 ]] || fail "ranks should get the launcher's limit back"
refuses failure 'ulimit -n' bash -c 'ulimit -n 6 && exec mpiexec -n 2 true'
refuses failure 'ulimit -f' bash -c 'ulimit -f 100 && exec mpiexec -n 2 true'

# Large jobs under small limits.
# shellcheck disable=SC2016 # the ranks' shells expand these
. "$SOURCE/tests/launch/launch.bash"

(($(ulimit -u | sed 's/unlimited/99999/') > 2000)) || skip "needs 2000 processes"
expect 0 bash -c 'ulimit -n 64 && exec mpiexec -n 600 printenv HEARTH_RANK'
sort -n out | cmp - <(seq 0 599) || fail "ranks are missing"

expect 0 bash -c 'ulimit -Sn 50 && exec mpiexec -n 20 bash -c "ulimit -Sn"'
[[ $(sort -u out) == 50 ]] || fail "ranks should get the launcher's limit back"
refuses failure 'ulimit -n' bash -c 'ulimit -n 6 && exec mpiexec -n 2 true'
refuses failure 'ulimit -f' bash -c 'ulimit -f 100 && exec mpiexec -n 2 true'

# A rank that a limit kills cannot say why, so the launcher does.
ulimit -c 0
refuses 153 'ulimit -f. is 4096' bash -c 'ulimit -f 4096 && exec mpiexec -n 2 truncate -s 5M big'
refuses 139 'ulimit -s. is 256' bash -c 'ulimit -s 256 && exec mpiexec -n 1 bash -c "f() { f; }; f"'
refuses 139 'SIGSEGV' mpiexec -n 1 sh -c 'kill -SEGV $$'
lacks err 'ulimit -s' "an ordinary crash was blamed on the stack"
ldd "$BUILD/bin/mpiexec" 2>&1 | grep -q 'lib[at]san' && skip "a sanitizer needs more than the limits on memory allow"
echo 'char huge[1 << 30]; int main(void) { return huge[0]; }' | cc -x c - -o huge
refuses failure 'ulimit -v' bash -c 'ulimit -v 500000 && exec mpiexec -n 2 ./huge'
refuses failure 'ulimit -d' bash -c 'ulimit -d 500000 && exec mpiexec -n 2 ./huge'

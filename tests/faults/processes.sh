# Under any limit on processes and threads, a job works, or fails with the remedy.
. "$SOURCE/tests/faults/faults.bash"
skip_if_sanitized
compile_from_source tour

# The limit does not bind root. In a new user namespace, it counts the job's processes alone.
unprivileged=(unshare -r)
if ((EUID == 0)); then
    unprivileged=(setpriv --reuid 65534 --regid 65534 --clear-groups unshare -r)
    mkdir bin lib
    cp "$BUILD"/bin/{mpiexec,hearth} bin
    cp -P "$BUILD"/lib/libmpi_abi.so* lib
    chmod -R a+rwX .
    export PATH=$PWD/bin:$PATH LD_LIBRARY_PATH=$PWD/lib
fi
"${unprivileged[@]}" test -x "$PWD/tour" 2>err ||
    skip "needs an unprivileged user who has a user namespace and can reach $PWD: $(cat err)"

# shellcheck disable=SC2016 # the inner shell expands these
sweep_jobs processes 'ulimit -u' "$(seq 1 16) 64" timeout -k 2 60 "${unprivileged[@]}" \
    bash -c 'ulimit -u "$0" && exec "$@"' LIMIT

# Compiling against Debian's MPICH and Open MPI, for the tests that need a real foreign program.
. "$SOURCE/tests/script.bash"

[[ -e $BUILD/lib/hearth/libredirect.so ]] || skip "built with DROP_IN=no"
for needed in mpicc.mpich mpicc.openmpi; do
    command -v "$needed" >/dev/null || skip "needs libmpich-dev and libopenmpi-dev"
done

# build_for ABI WRAPPER ARGUMENT...: runs that MPI's compiler wrapper, for a program that binds
# every symbol at its start, as distributions' programs do.
build_for() {
    local abi=$1 wrapper=$2
    shift 2
    "$wrapper.$abi" -w -D_GNU_SOURCE -I"$SOURCE/tests/mpi" "$@" -Wl,-z,now
}

# on_own_mpi ABI PROGRAM: runs it on 3 ranks of Debian's MPI itself, with no network but loopback.
on_own_mpi() {
    local system options=(--allow-run-as-root --oversubscribe)
    system=/usr/lib/$(cc -print-multiarch)
    # Debian has renamed MPICH's libraries.
    mkdir -p own-mpi
    ln -sf "$system/libmpich.so.12" own-mpi/libmpi.so.12
    ln -sf "$system/libmpichfort.so.12" own-mpi/libmpifort.so.12
    [[ $1 == openmpi ]] || options=(-launcher fork -hosts 127.0.0.1)
    local in_isolation=(unshare -rn sh -c 'ip link set lo up && exec "$@"' sh)
    "${in_isolation[@]}" true || { leave_out "running another MPI needs a network namespace" && return; }
    expect 0 env LD_LIBRARY_PATH="$PWD/own-mpi:$system" ldd "$2"
    lacks out "$BUILD" "$2 still loads Hearth"
    expect 0 env LD_LIBRARY_PATH="$PWD/own-mpi:$system" UCX_TLS=self,sm "${in_isolation[@]}" \
        "mpiexec.$1" "${options[@]}" -n 3 "$2"
}

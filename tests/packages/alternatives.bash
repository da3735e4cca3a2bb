#!/usr/bin/env bash
# usage: alternatives.bash PACKAGE.deb
#
# Installs the package, chooses Hearth as Debian's MPI, and uses Debian's FFTW by the plain names.
# It needs root, but changes only a private overlay of the system.
SOURCE=$(readlink -f "$(dirname "$0")/../..") package=$(readlink -f "$1")
. "$SOURCE/tests/script.bash"
shopt -s extglob
if [[ ! ${2-} ]]; then
    work=$(mktemp -d)
    trap 'rmdir "$work"' EXIT
    unshare -m "$0" "$1" "$work"
    exit
fi

mount -t tmpfs work "$2" && cd "$2" || exit
for folder in etc usr var; do
    mkdir "$folder"{,.work}
    mount -t overlay overlay -o "lowerdir=/$folder,upperdir=$PWD/$folder,workdir=$PWD/$folder.work" "/$folder" || exit
done
PATH=/usr/sbin:/usr/bin:/sbin:/bin
multiarch=$(cc -print-multiarch) prefix=/usr/lib/hearth-mpi/lib/hearth/openmpi
before=$(readlink -f /usr/bin/mpicc "/usr/lib/$multiarch"/libmpi.so{,.40})

expect 0 dpkg-deb --field "$package" Depends
lacks out mpi "the package depends on another MPI"
expect 0 dpkg --no-triggers --install "$package"
[[ $(readlink -f /usr/bin/mpicc) == "${before%%$'\n'*}" ]] || fail "installing took the plain names"
expect 0 find /usr/lib/hearth-mpi -name '*.so*' -type f -exec readelf -S {} +
lacks out '\.debug_' "a library has debug information"

expect 0 update-alternatives --set mpi /usr/bin/mpicc.hearth
expect 0 update-alternatives --set mpirun /usr/bin/mpirun.hearth
expect 0 update-alternatives --set "mpi-$multiarch" $prefix/include
expect 0 ldconfig

# transforms COMPILER FLAG...
transforms() {
    expect 0 "$1" "$SOURCE/tests/libraries/transform.c" "${@:2}" -lfftw3_mpi -lfftw3 -lm -o transform
    lacks err . "a warning"
    expect 0 mpiexec --timeout 60 -n 3 ./transform
    contains out '^passed$'
}

transforms mpicc
expect 0 ldd transform
contains out "libmpi.so.40 => $prefix/"
read -r -a flags < <(pkg-config --cflags --libs mpi-c)
[[ ${flags[0]} == -I$prefix/include ]] || fail "pkg-config gives ${flags[*]}"
transforms cc "${flags[@]}"
transforms cc -I"/usr/include/$multiarch/mpi" -lmpi
contains "/usr/include/$multiarch/mpi/mpi.h" HEARTH_MPI
[[ /usr/lib/$multiarch/libmpi.so -ef $prefix/libmpi.so.40 ]] || fail "-lmpi is not Hearth's"

expect 0 mpif90 "$SOURCE/tests/install/project/sum.f90" -o sum
expect 0 mpirun -n 3 ./sum
contains out '^3 ranks sum to 3$'

for name in mpicc mpiexec mpirun.hearth; do
    expect 0 bash -c ". /usr/share/bash-completion/completions/$name && complete -p"
    [[ $(<out) == "complete -o default -F _hearth_"+([a-z])" $name" ]] || fail "completion for $name: $(<out)"
done

expect 0 dpkg --no-triggers --purge hearth-mpi
[[ $(readlink -f /usr/bin/mpicc "/usr/lib/$multiarch"/libmpi.so{,.40}) == "$before" ]] ||
    fail "removing did not restore the other MPI"
echo "ok      Debian's alternatives"

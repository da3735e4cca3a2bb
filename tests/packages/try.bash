#!/usr/bin/env bash
# Installs Hearth from its tarball, from a clone and from its Debian package, deletes each build tree,
# and has an unprivileged user compile and run the examples. `make test-packages` runs it.
#
# The Debian package is only unpacked, unless INSTALL_DEB=1 lets root install and then remove it.
SOURCE=$(readlink -f "$(dirname "$0")/../..")
. "$SOURCE/tests/script.bash"
set -e
unset MAKEFLAGS MAKELEVEL BUILD

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
cd "$work"

as_user=()
((EUID != 0)) || as_user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)

quiet_make() {
    make -s -j "${JOBS:-$(nproc)}" "$@" >make.log 2>&1 || fail "make $*: $(tail -n 20 make.log)"
}

# try_examples BIN_FOLDER SUFFIX EXAMPLES_FOLDER
try_examples() {
    local example compiler home tried=0
    home=$(mktemp -d -p "$work")
    chmod 777 "$home"
    for example in "$3"/*.c "$3"/*.f90; do
        compiler=$1/mpicc$2
        [[ $example == *.c ]] || compiler=$1/mpifort$2
        [[ -e $compiler ]] || continue
        expect 0 "${as_user[@]}" env -i -C "$home" PATH=/usr/bin:/bin "$compiler" -O2 "$example" -o example -lm
        expect 0 "${as_user[@]}" env -i -C "$home" PATH=/usr/bin:/bin "$1/mpiexec$2" -n 3 ./example
        tried=$((tried + 1))
    done
    ((tried > 0)) || fail "no example in $3"
}

try_deb() {
    local file root=$work/unpacked
    while IFS= read -r file; do
        ! dpkg-query --search "${file#.}" 2>/dev/null | grep -v '^hearth-mpi:' || fail "another package has $file"
    done < <(dpkg-deb --fsys-tarfile "$1" | tar -t | grep -v '/$\|^./usr/lib/hearth-mpi/')
    if [[ ${INSTALL_DEB:-} ]]; then
        root=
        trap 'dpkg --purge hearth-mpi >/dev/null; rm -rf "$work"' EXIT
        expect 0 dpkg --install "$1"
    else
        dpkg-deb --extract "$1" "$root"
    fi
    try_examples "$root/usr/bin" .hearth "$root/usr/share/doc/hearth-mpi/examples"
}

quiet_make -C "$SOURCE" dist BUILD="$work"
tar -xf hearth-mpi-*.tar.gz
quiet_make -C hearth-mpi-*/ install PREFIX="$work/from-tarball"
if command -v dpkg-shlibdeps >/dev/null; then
    quiet_make -C hearth-mpi-*/ deb
    mv hearth-mpi-*/build/*.deb package.deb
fi
rm -r hearth-mpi-*
try_examples "$work/from-tarball/bin" '' "$work/from-tarball/share/doc/hearth/examples"
echo "ok      tarball"

if [[ -e package.deb ]]; then
    try_deb package.deb
    echo "ok      Debian package"
    if ((EUID == 0)) && [[ ! ${INSTALL_DEB:-} ]] && dpkg-query -s libfftw3-{,mpi-}dev &>/dev/null; then
        "$SOURCE/tests/packages/alternatives.bash" package.deb
    else
        echo "skipped Debian's alternatives: they need root, FFTW and no INSTALL_DEB"
    fi
else
    echo "skipped Debian package: dpkg-dev is not installed"
fi

if command -v rattler-build >/dev/null && command -v micromamba >/dev/null; then
    quiet_make -C "$SOURCE" conda BUILD="$work"
    "$SOURCE/tests/packages/conda.bash" conda
else
    echo "skipped conda: it needs rattler-build and micromamba"
fi

if [[ -e $SOURCE/.git ]]; then
    git clone -q "file://$SOURCE" clone
    quiet_make -C clone install PREFIX="$work/from-clone"
    rm -rf clone
    try_examples "$work/from-clone/bin" '' "$work/from-clone/share/doc/hearth/examples"
    echo "ok      clone"
else
    echo "skipped clone: this is not a git checkout"
fi

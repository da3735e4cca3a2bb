#!/usr/bin/env bash
# usage: build.bash ROOT PREFIX VERSION OUTPUT_FOLDER
#
# Makes the Debian package from a tree installed under ROOT. Everything stays in the private PREFIX;
# the shared folders get only links whose names no other MPI uses. Those lead to Open MPI's ABI,
# which the distribution's own libraries have.
set -euo pipefail
umask 022

here=$(dirname "$(readlink -f "$0")")
root=$(readlink -f "$1") prefix=$2 version=$3 output=$4
tree=$root$prefix
architecture=$(dpkg --print-architecture)
multiarch=$(dpkg-architecture -qDEB_HOST_MULTIARCH)
abi_prefix=$prefix/lib/hearth/openmpi
[[ -d $root$abi_prefix ]] || abi_prefix=$prefix

# Some plain commands may be another MPI's, so a file serves only the name that it is loaded by.
completion() {
    local file=$tree/share/bash-completion/completions/$1 command
    # shellcheck disable=SC1090
    command=$(. "$file" && complete -p "$1")
    grep -v '^complete ' "$file"
    echo "${command% *} \"\${BASH_SOURCE[0]##*/}\""
}

link_commands() {
    local command name public
    mkdir -p "$root"/usr/{bin,share/man/man1,share/bash-completion/completions,share/doc}
    for command in "$tree"/bin/*; do
        name=${command##*/} public=${command##*/}.hearth
        [[ $name != hearth ]] || public=hearth
        ln -s "..${abi_prefix#/usr}/bin/$name" "$root/usr/bin/$public"
        gzip -9n <"$tree/share/man/man1/$name.1" >"$root/usr/share/man/man1/$public.1.gz"
        completion "$name" >"$root/usr/share/bash-completion/completions/$public"
    done
    ln -s "../..${prefix#/usr}/share/doc/hearth" "$root/usr/share/doc/hearth-mpi"
}

# These copies are not beside the libraries, so they name the prefix outright.
publish_pkg_config() {
    local file
    mkdir -p "$root"/usr/lib/{.,"$multiarch"}/pkgconfig
    for file in "$root$abi_prefix"/lib/pkgconfig/hearth*.pc; do
        sed "s|^prefix=.*|prefix=$abi_prefix|" "$file" >"$root/usr/lib/pkgconfig/${file##*/}"
    done
}

binaries() {
    local file
    while IFS= read -r file; do
        if cmp -s -n 4 "$file" <(printf '\177ELF'); then echo "$file"; fi
    done < <(find "$tree" -type f)
}

# dpkg-shlibdeps sees only what is linked, so a stand-in program links what Hearth loads on demand.
# It takes Hearth's own libmpi for that of an installed MPI, which is then struck out.
dependencies() {
    local work loaded folders
    work=$(mktemp -d)
    mapfile -t loaded < <(grep -ahoE 'lib(hwloc|numa|uring)\.so\.[0-9]+' "$@" | sort -u | sed 's/^/-l:/')
    mapfile -t folders < <(find "$tree/lib" -type d -printf '-l%p\n')
    cc -x c - -o "$root/loads" -Wl,--no-as-needed "${loaded[@]}" <<<'int main(void) { return 0; }'
    mkdir "$work/debian"
    printf 'Source: hearth-mpi\n\nPackage: hearth-mpi\nArchitecture: any\n' >"$work/debian/control"
    env -C "$work" dpkg-shlibdeps -O --warnings=0 --ignore-missing-info -xhearth-mpi "-S$root" \
        "${folders[@]}" "$root/loads" "$@" | sed -E 's/^shlibs:Depends=//; s/, lib(openmpi|mpich)[^,]*//g'
    rm -r "$work" "$root/loads"
}

mkdir -p "$root/DEBIAN"
link_commands
publish_pkg_config
mapfile -t files < <(binaries)
depends=$(dependencies "${files[@]}")
[[ -n $depends ]]

control=$(<"$here/control.in")
control=${control/@VERSION@/$version}
control=${control/@ARCHITECTURE@/$architecture}
control=${control/@MAINTAINER@/"${DEBFULLNAME:-Hearth MPI}${DEBEMAIL:+ <$DEBEMAIL>}"}
control=${control/@SIZE@/$(du -sk "$root/usr" | cut -f1)}
echo "${control/@DEPENDS@/"$depends"}" >"$root/DEBIAN/control"
for script in postinst prerm; do
    sed -e "s|@ABI_PREFIX@|$abi_prefix|" -e "s|@MULTIARCH@|$multiarch|" \
        "$here/$script" >"$root/DEBIAN/$script"
    chmod 755 "$root/DEBIAN/$script"
done
(cd "$root" && find usr -type f -exec md5sum {} +) >"$root/DEBIAN/md5sums"
chmod -R u+w,go+rX,go-w "$root"
dpkg-deb --root-owner-group --build "$root" "$output/hearth-mpi_${version}_$architecture.deb"

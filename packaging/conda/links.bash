#!/usr/bin/env bash
# usage: links.bash ABI
#
# Gives the environment in $PREFIX that ABI's wrappers, headers and libraries under their plain names.
set -euo pipefail

cd "$PREFIX"
from=lib/hearth-mpi/lib/hearth/$1
mkdir -p bin include lib/pkgconfig
for file in "$from"/{bin,include,lib}/*; do
    name=${file#"$from"/}
    [[ -e $name ]] || ln -s "../$file" "$name"
done
for file in "$from"/lib/pkgconfig/*; do
    sed "s|^prefix=.*|prefix=\${pcfiledir}/../../$from|" "$file" >"lib/pkgconfig/${file##*/}"
done

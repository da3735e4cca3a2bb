#!/usr/bin/env bash
# usage: cc OUTPUT [FLAG...] SOURCE.c...
# Builds a program and the library into one image for the simulator. make fills in the blanks.
set -euo pipefail

here=$(dirname "$0") output=$1
shift
flags=() sources=() objects=()
for word in "$@"; do
    if [[ $word == *.c ]]; then sources+=("$word"); else flags+=("$word"); fi
done

trap 'rm -f "${objects[@]}"' EXIT
for source in "${sources[@]}"; do
    objects+=("$output.${#objects[@]}.o")
    @CC@ @COMPILE@ -I"$here/../include" -I'@GUEST@' -include '@GUEST@/prelude.h' \
        -Dpthread_create=simulator_create_thread "${flags[@]}" -c "$source" -o "${objects[-1]}"
done
@CC@ @LINK@ "${objects[@]}" -Wl,--whole-archive "$here/libmpi.a" -Wl,--no-whole-archive \
    -Wl,--exclude-libs,ALL -o "$output"

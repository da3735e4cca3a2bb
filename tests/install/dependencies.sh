# An object depends on its headers under every name of the build folder.
. "$SOURCE/tests/script.bash"

object=obj/src/base/error.o
absolute=$PWD/made
relative=$(realpath --relative-to="$SOURCE" .)/made
ln -s . link

for first in "$relative" "$absolute"; do
    rm -f "made/$object"
    expect 0 make -C "$SOURCE" BUILD="$first" CFLAGS= "$first/$object"
    for second in "$relative" "$absolute" "$PWD/link/made"; do
        is_current=(make -C "$SOURCE" --question BUILD="$second" "$second/$object")
        expect 0 "${is_current[@]}"
        expect 1 "${is_current[@]}" --what-if=src/base/error.h
        expect 1 "${is_current[@]}" --what-if="$second/include/mpi.h"
    done
done

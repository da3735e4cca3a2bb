# What the debugging tests share.
. "$SOURCE/tests/script.bash"

# build NAME [FLAG...]: builds this folder's NAME.c as ./NAME.
build() {
    mpicc -g -pthread -I"$SOURCE/tests/mpi" "$SOURCE/tests/debugging/$1.c" -o "$@" ||
        fail "$1 does not compile"
}

# silent COMMAND...: it succeeds, and writes nothing to stderr.
silent() {
    expect 0 "$@"
    [[ ! -s err ]] || fail "'$*' complained: $(head -n 30 err)"
}

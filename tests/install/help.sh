# Every command has a man page and bash completion, and both know its options.
. "$SOURCE/tests/install/install.bash"
. "$BUILD/share/bash-completion/completions/mpiexec"

for command in "$BUILD"/bin/*; do
    name=${command##*/}
    contains "$BUILD/share/man/man1/$name.1" '^\.SH SYNOPSIS'
    [[ -e $BUILD/share/bash-completion/completions/$name ]] || fail "$name has no completion file"
    complete -p "$name" >/dev/null || fail "$name is not completed"
done

# Even after the longest option, its meaning is no part of the term.
contains "$BUILD/share/man/man1/mpiexec.1" 'round..robin\\fR$'

if command -v groff >/dev/null; then
    for page in mpicc:--showme:link mpirun:--bind-to hearth:"hearth info"; do
        expect 0 groff -man -ww -Tascii -P-cbou "$BUILD/share/man/man1/${page%%:*}.1"
        contains out "^ +${page#*:}"
        [[ ! -s err ]] || fail "groff complains: $(<err)"
    done
else
    leave_out "formatting the man pages needs groff"
fi

# completes EXPECTED WORD...: the last word completes to exactly EXPECTED.
completes() {
    local expected=$1 function
    shift
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY=()
    function=$(complete -p "$1" | sed 's/.*-F \([^ ]*\).*/\1/')
    "$function" "$1"
    [[ ${COMPREPLY[*]} == "$expected" ]] || fail "'$*' completes to '${COMPREPLY[*]}', not '$expected'"
}

completes --tag-output mpiexec -np 4 --tag
completes 'numa none' mpirun --bind-to n
completes '' mpiexec -n 2 ./program --tag
completes -wdir mpiexec -env A B ./program -x : -wd
completes '' mpiexec -wdir mpiru
completes info hearth inf
completes --csv hearth probe --cs
completes -link-info mpicc -link

# Bash completion for Hearth MPI's commands. Options and subcommands come from each command's help.

# Prints the terms that a help text lists, one to a line, each with its placeholders.
_hearth_terms() {
    "$@" 2>/dev/null </dev/null | sed -n 's/^  \([^ ]\( \?[^ ]\)*\).*/\1/p' | sed 's/, -/\n-/g'
}

# _hearth_offer WORD...: completes the current word from these.
_hearth_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$*" -- "${COMP_WORDS[COMP_CWORD]}")
}

_hearth_offer_options() {
    _hearth_offer "$(_hearth_terms "$@" | sed -n 's/^\(-[^ =[]*\).*/\1/p')"
}

_hearth_mpiexec() {
    local terms word position=1 placeholders=()
    terms=$(_hearth_terms "$1" --help)
    # Walks over options and their values, to the current word or to the program's name.
    while ((position < COMP_CWORD)); do
        word=${COMP_WORDS[position++]}
        if [[ $word == = ]]; then
            continue
        elif ((${#placeholders[@]})); then
            placeholders=("${placeholders[@]:1}")
        elif [[ $word == -* ]]; then
            word=${word#-} word=${word#-}
            [[ $word != np ]] || word=n
            read -r -a placeholders < <(sed -n "s/^--\?${word//[^[:alnum:]-]/} //p" <<<"$terms")
        else
            while ((position < COMP_CWORD)) && [[ $word != : ]]; do word=${COMP_WORDS[position++]}; done
            [[ $word == : ]] || return 0 # a program's own arguments complete as files
        fi
    done
    word=${COMP_WORDS[COMP_CWORD]}
    case ${placeholders[0]:-$word} in
    OBJECT*) _hearth_offer "$("$1" --help | sed -n 's/.*(OBJECT is \(.*\) or \(.*\)).*/\1 \2/p' | tr -d ,)" \
        "$(grep -o none <<<"${placeholders[0]}")" ;;
    -*) _hearth_offer_options "$1" --help ;;
    *) ((${#placeholders[@]})) || [[ -z $word || $word == [.~/]* ]] ||
        mapfile -t COMPREPLY < <(compgen -c -- "$word") ;;
    esac
}

_hearth_command() {
    if ((COMP_CWORD == 1)); then
        _hearth_offer "$(_hearth_terms "$1" --help | sed 's/^hearth //; s/ .*//')"
    elif [[ ${COMP_WORDS[COMP_CWORD]} == -* ]]; then
        _hearth_offer "$(_hearth_terms "$1" --help | grep -F "hearth ${COMP_WORDS[1]} " | grep -oE '[[ ]-[a-z-]+' | cut -c2-)"
    fi
}

_hearth_wrapper() {
    [[ ${COMP_WORDS[COMP_CWORD]} != -* ]] || _hearth_offer_options "$1" --showme:help
}

complete -o default -F _hearth_mpiexec mpi{exec,run}{,.hearth}
complete -o default -F _hearth_command hearth
complete -o default -F _hearth_wrapper mpi{cc,cxx,c++,CC,fort,f90,f77}{,.hearth}

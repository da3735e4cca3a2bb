#!/usr/bin/env bash
# Runs a compiler with the flags that find Hearth MPI. The build makes mpicc, mpicxx and mpifort from
# this one text. Every path comes from where the script is, so an installed tree can be moved.

shopt -s extglob

name='@NAME@'
language='@LANGUAGE@'
setting='@SETTING@'
default_compiler='@COMPILER@'
version='@VERSION@'

usage() {
    cat <<END
Usage: $name [OPTION...] [COMPILER ARGUMENT...]

Compiles and links $language programs with Hearth MPI. Other arguments go to the compiler unchanged.

Options:
  -show, --showme       print the command instead of running it
  -compile-info         print the command that compiles
  -link-info            print the command that links
  --showme:compile      print the flags for compiling
  --showme:link         print the flags for linking
  --showme:command      print the compiler
  --showme:incdirs      print the folders of headers and modules
  --showme:libdirs      print the folders of libraries
  --showme:libs         print the names of the libraries
  --showme:version      print Hearth's version
  --showme:help         print this text
  -cc=COMPILER          run this compiler; also spelt -cxx=, -fc=, -f77= and -f90=

Environment:
  $(printf %-21s "$setting") the compiler to run, with any flags of its own
END
}

die() {
    printf '%s: %s\n' "$name" "$1" >&2
    exit "${2:-1}"
}

# Prints words as a shell would read them back. The quotes open after -I, -L and -Wl, because
# that is the only form CMake understands.
print_words() {
    local word flag special words=()
    for word; do
        if [[ -z $word || $word == *[!A-Za-z0-9_@%+=:,./-]* ]]; then
            [[ $word =~ ^(-I|-L|-Wl,|) ]] && flag=${BASH_REMATCH[1]}
            word=${word#"$flag"}
            for special in \\ \" \$ \`; do word=${word//"$special"/\\$special}; done
            word=$flag\"$word\"
        fi
        words+=("$word")
    done
    printf '%s\n' "${words[*]}"
}

# Notes what one of the compiler's arguments, $1, which follows $2, says about linking.
study_argument() {
    case $2 in
    -Xlinker) has_input=true ;;
    -x) [[ $1 != *-header ]] || stops_early=true ;;
    -Xassembler | -Xclang | -Xpreprocessor | -[DIJLUo] | -M[FQT] | -include | -isystem | -target) ;;
    *)
        case $1 in
        -c | -S | -E | -M | -MM | -fsyntax-only | -r) stops_early=true ;;
        -static | -static-pie) is_static=true ;;
        *.h | *.hh | *.hpp | *.hxx) ;; # to be precompiled
        - | -l?* | -Wl,* | [!-]*) has_input=true ;;
        esac
        ;;
    esac
}

# Sorts the command line into `query`, `chosen` and the compiler's `arguments`.
read_arguments() {
    query='' chosen=${!setting:-$default_compiler} arguments=()
    stops_early=false has_input=false is_static=false
    local argument previous=''
    for argument; do
        case $argument in
        -show | -showme | --show | --showme) query=show ;;
        -compile[-_]info | -link[-_]info) query=${argument:1:-5}-info ;;
        -show-compile-info | -show-link-info) query=${argument:6:-5} ;;
        -showme:* | --showme:*) query=${argument#*:} ;;
        -cc=* | -cxx=* | -CC=* | -fc=* | -f77=* | -f90=*) chosen=${argument#*=} ;;
        *)
            study_argument "$argument" "$previous"
            arguments+=("$argument") previous=$argument
            ;;
        esac
    done
}

# A path may hold spaces; anything else is a command with flags, such as "ccache gcc -m64".
find_compiler() {
    if [[ -f $chosen ]]; then compiler=("$chosen"); else read -r -a compiler <<<"$chosen"; fi
    ((${#compiler[@]})) || die "no compiler is named; set $setting to one"
}

find_flags() {
    local self
    self=$(readlink -f -- "${BASH_SOURCE[0]}")
    local prefix=${self%/*/*}
    include_folders=("$prefix/include") library_folders=("$prefix/lib") libraries=(mpi_abi)
    if [[ $language == Fortran ]]; then
        libraries=(hearth_fortran mpi_abi)
        local for_this_compiler=$prefix/lib/hearth/fortran/${compiler[0]##*/}
        if [[ -d $for_this_compiler ]]; then
            include_folders=("$for_this_compiler" "${include_folders[@]}")
            library_folders=("$for_this_compiler" "${library_folders[@]}")
        fi
    fi
    compile_flags=("${include_folders[@]/#/-I}")
    # New tags make the path a RUNPATH, which LD_LIBRARY_PATH can override with another MPI.
    link_flags=("${library_folders[@]/#/-L}" "${library_folders[@]/#/-Wl,-rpath,}"
        '-Wl,--enable-new-dtags' "${libraries[@]/#/-l}")
}

warn() {
    printf '%s: warning: %s\n' "$name" "$*" >&2
}

# The datatypes and the bindings keep their sizes whatever a flag does to the program's, and
# nothing at run time could tell. The flags are those of gfortran, flang, Intel and NVIDIA.
warn_of_kinds() {
    local word previous='' integer='' real='' double='' keeps_double=false
    for word in "${compiler[@]}" "${arguments[@]}"; do
        [[ $previous != -@(integer|real|double)[-_]size ]] || word="$previous $word"
        case $word in
        -fdefault-integer-8 | -finteger-4-integer-8 | -i[28] | -integer[-_]size\ @(16|64)) integer=$word ;;
        -fno-default-integer-8 | -i4 | -integer[-_]size\ 32) integer='' ;;
        -fdefault-real-* | -freal-4-real-* | -r8 | -r16 | -Mr8 | -autodouble | -real[-_]size\ @(64|128)) real=$word ;;
        -fno-default-real-* | -r4 | -real[-_]size\ 32) real='' ;;
        -freal-8-real-* | -double[-_]size\ 128) double=$word ;;
        -fdefault-double-8) keeps_double=true ;;
        esac
        previous=$word
    done
    [[ $real != -fdefault-real-* || -n $double ]] || $keeps_double || double=$real
    [[ -z $integer ]] || warn "$integer changes the size of INTEGER and LOGICAL, but MPI_INTEGER, MPI_LOGICAL and" \
        "the integer arguments of MPI keep 4 bytes, so results will be wrong. Drop the flag, or declare those" \
        "arguments integer(4) and send data as MPI_INTEGER8."
    [[ -z $real ]] || warn "$real changes the size of REAL and COMPLEX, but MPI_REAL and MPI_COMPLEX keep" \
        "4 and 8 bytes. Send such data with a sized datatype, such as MPI_REAL8 or MPI_COMPLEX16."
    [[ -z $double ]] || warn "$double changes the size of DOUBLE PRECISION, but MPI_DOUBLE_PRECISION" \
        "keeps 8 bytes. Use a sized datatype; with -fdefault-real-8, add -fdefault-double-8."
}

run_compiler() {
    [[ -n $(type -P -- "${compiler[0]}") ]] ||
        die "the compiler '${compiler[0]}' is not installed; install it, or set $setting to another" 127
    # A compiler that leads back here would never end. Some tools, such as profilers, nest once.
    local depth=${MPI_WRAPPER_DEPTH:-}
    ((${#depth} < 4)) || die "'$chosen' runs this wrapper itself; set $setting to a plain $language compiler"
    [[ $language != Fortran || -n $depth ]] || warn_of_kinds
    MPI_WRAPPER_DEPTH=$depth+ exec "${command[@]}"
}

read_arguments "$@"
find_compiler
find_flags

# Hearth's folders come first, ahead of another MPI in a folder that the arguments name. Without an
# input, as in "-v", libraries would make the compiler try to link.
command=("${compiler[@]}" "${compile_flags[@]}")
if [[ $query == link-info ]] || { ! $stops_early && [[ $query != compile-info ]] &&
    { $has_input || [[ $query == show ]]; }; }; then
    ! $is_static || die "Hearth has only shared libraries, so a program cannot be static; link without -static"
    folders=${#library_folders[@]}
    command+=("${link_flags[@]:0:folders}" "${arguments[@]}" "${link_flags[@]:folders}")
else
    command+=("${arguments[@]}")
fi

case $query in
'') run_compiler ;;
show | compile-info | link-info) print_words "${command[@]}" ;;
compile) print_words "${compile_flags[@]}" ;;
link) print_words "${link_flags[@]}" ;;
command) print_words "${compiler[@]}" ;;
incdirs) print_words "${include_folders[@]}" ;;
libdirs) print_words "${library_folders[@]}" ;;
libs) print_words "${libraries[@]}" ;;
version) echo "$name: Hearth MPI $version (Language: $language)" ;;
help) usage ;;
*) die "there is no query '--showme:$query'; '$name --showme:help' lists them" 2 ;;
esac

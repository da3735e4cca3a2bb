#!/usr/bin/env bash
# Runs a compiler with the flags that find Hearth MPI. The build makes mpicc, mpicxx and mpifort from
# this one text. Every path comes from where the script is, so an installed tree can be moved.

shopt -s extglob

name='@NAME@'
language='@LANGUAGE@'
setting='@SETTING@'
default_compiler='@COMPILER@'
default_abi='@ABI@'
version='@VERSION@'

usage() {
    cat <<END
Usage: $name [OPTION...] [COMPILER ARGUMENT...]

Compiles and links $language programs with Hearth MPI. Other arguments go to the compiler unchanged.

Options:
  --abi=WORD            build for the standard, mpich or openmpi ABI, to link that MPI's libraries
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
  HEARTH_ABI            the same as --abi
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
    -o) output=$1 ;;
    -L) searched+=("$1") ;;
    -l) linked+=("-l$1") has_input=true ;;
    -x) [[ $1 != *-header ]] || stops_early=true ;;
    -Xassembler | -Xclang | -Xpreprocessor | -[DIJU] | -M[FQT] | -include | -isystem | -target) ;;
    *)
        case $1 in
        -c | -S | -E | -M | -MM | -fsyntax-only | -r) stops_early=true ;;
        -static | -static-pie) is_static=true ;;
        *.h | *.hh | *.hpp | *.hxx) ;; # to be precompiled
        -o?*) output=${1#-o} ;;
        -L?*) searched+=("${1#-L}") ;;
        -l@(m|dl|rt|pthread|stdc++)) has_input=true ;;
        -l?* | [!-]*.@(a|so|so.*)) linked+=("$1") has_input=true ;;
        - | -Wl,* | [!-]*) has_input=true ;;
        esac
        ;;
    esac
}

# Hearth's own variable comes first, then those of Open MPI, MPICH and Intel MPI.
read_environment() {
    local variable variables=("$setting" {OMPI,MPICH,I_MPI}_"${setting#HEARTH_}")
    [[ $language != Fortran ]] || variables+=({OMPI,MPICH,I_MPI}_F{90,77})
    chosen=''
    for variable in "${variables[@]}"; do chosen=${chosen:-${!variable}}; done
    chosen=${chosen:-$default_compiler}
    # The other two words are for the launcher alone.
    abi=${HEARTH_ABI,,}
    [[ $abi != @(|auto|none) ]] || abi=$default_abi
}

# Sorts the command line into `query`, `chosen`, `abi` and the compiler's `arguments`.
read_arguments() {
    query='' arguments=() output=a.out searched=() linked=()
    stops_early=false has_input=false is_static=false
    local argument previous=''
    while (($#)); do
        argument=$1
        shift
        case $argument in
        --abi=*) abi=${argument#*=} ;;
        --abi) abi=$1 && shift ;;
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

# Sets `prefix` to the folder with the ABI's include and lib.
find_prefix() {
    prefix=$(readlink -f -- "${BASH_SOURCE[0]}")
    prefix=${prefix%/*/*}
    [[ $default_abi == standard ]] || prefix=${prefix%/*/*/*}
    abi=${abi,,}
    [[ $abi == @(standard|mpich|openmpi) ]] ||
        die "there is no ABI '$abi'; --abi and HEARTH_ABI take standard, mpich or openmpi" 2
    [[ $abi == standard ]] || prefix+=/lib/hearth/$abi
    [[ $abi == standard || -d $prefix ]] || die "this Hearth lacks the $abi ABI; build it without DROP_IN=no"
}

find_flags() {
    include_folders=("$prefix/include") library_folders=("$prefix/lib")
    case $abi/$language in
    standard/Fortran) libraries=(hearth_fortran mpi_abi) ;;
    standard/*) libraries=(mpi_abi) ;;
    mpich/Fortran) libraries=(hearth_modules mpifort mpi) ;;
    openmpi/Fortran) libraries=(hearth_modules mpi_usempif08 mpi_mpifh mpi) ;;
    *) libraries=(mpi) ;;
    esac
    local for_this_compiler=$prefix/lib/hearth/fortran/${compiler[0]##*/}
    if [[ $language == Fortran && -d $for_this_compiler ]]; then
        include_folders=("$for_this_compiler" "${include_folders[@]}")
        library_folders=("$for_this_compiler" "${library_folders[@]}")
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

# The other MPIs' sentinels, such as MPI_IN_PLACE, are common blocks with one spelling.
refuse_other_spellings() {
    local word
    for word in "${compiler[@]}" "${arguments[@]}"; do
        [[ $abi/$word != @(mpich/-fno-underscoring|openmpi/-f@(no-underscoring|second-underscore|f2c)) ]] ||
            die "with $word the $abi ABI would take MPI_IN_PLACE for data; drop the flag, or use --abi=standard"
    done
}

declare -A abi_titles=([standard]='the standard ABI' [mpich]=MPICH [openmpi]='Open MPI')
declare -A abi_libraries=([standard]='libmpi_abi\.so\.1' [mpich]='libmpi[a-z]*\.so\.12' [openmpi]='libmpi[a-z0-9_]*\.so\.40')
# What an object file keeps of its header: a comment in C, and a sentinel in Fortran.
declare -A abi_traces=([standard]='Hearth MPI: --abi=standard|hearthargvsnull_'
    [mpich]='Hearth MPI: --abi=mpich|mpiprivc_|link_constants_MOD_mpi_argvs_null'
    [openmpi]='Hearth MPI: --abi=openmpi|mpi_fortran_argvs_null_')

# warn_of_mix FILE ABI. What has the standard ABI is likely to be the user's own code.
warn_of_mix() {
    local remedy="compile and link with --abi=$2"
    [[ $2 != standard ]] || remedy="compile it with --abi=$abi, or the rest with --abi=standard"
    warn "$1 was built for ${abi_titles[$2]}, but this command builds for ${abi_titles[$abi]}, and a process" \
        "can have only one ABI; $remedy"
}

# Sets `inputs` to the files that the linker may take for these words, bar the MPI's own.
find_inputs() {
    local word files file folder
    inputs=()
    for word; do
        case $word in
        ?(*/)@(-l|lib)mpi?(ch|fort|chfort|cxx|_*)?(.*)) ;;
        -l?*)
            files=("lib${word#-l}".{so,a})
            [[ $word != -l:* ]] || files=("${word#-l:}")
            for file in "${files[@]}"; do
                for folder in "${searched[@]}"; do inputs+=("$folder/$file"); done
                inputs+=("$("${compiler[@]}" -print-file-name="$file" 2>/dev/null)")
            done
            ;;
        [!-]*.@(o|a|so|so.*)) inputs+=("$word") ;;
        esac
    done
}

# first_with PATTERN FILE...
first_with() {
    LC_ALL=C grep -alsE -- "$@" /dev/null | head -n 1
}

# Asks the loader what these files need.
list_needs() {
    local IFS=: path=("${library_folders[@]}" "${searched[@]}" "${linked[@]%/*}")
    LD_LIBRARY_PATH="${path[*]}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" ldd -- "$@" 2>/dev/null
}

# A RUNPATH does not serve the needs of a program's libraries, so without mpiexec they would get the other
# MPI's Fortran bindings, say. The program therefore asks for those itself. Some names are only links to a
# library, so each has an empty one for the linker, in names/.
add_needs_of_libraries() {
    local needs file library_folders=()
    find_inputs "${linked[@]}"
    needs=$(list_needs "${inputs[@]}")
    for file in "$prefix"/names/*; do
        [[ $needs != *$'\t'"${file##*/} "* ]] ||
            command+=('-Wl,--push-state,--no-as-needed' -Xlinker "$prefix/lib/${file##*/}" -Xlinker "$file" '-Wl,--pop-state')
    done
}

# A part that never calls its MPI is harmless, so these two give no error.
check_libraries() {
    local loaded other files
    loaded=$(list_needs "$output")
    for other in "${!abi_libraries[@]}"; do
        [[ $other != "$abi" && $loaded =~ ${abi_libraries[$other]} ]] || continue
        mapfile -t files < <(sed -n -e '/\/libmpi[^/]*$/d' -e 's/^\t\(.* => \)\?\(.*\/.*\) (0x.*/\2/p' <<<"$loaded")
        files=("$(first_with "${abi_libraries[$other]}" "${files[@]}")")
        warn_of_mix "${files[0]:-a library on the command line}" "$other"
    done
}

check_objects() {
    local other culprit
    for other in "${!abi_traces[@]}"; do
        if [[ $other == "$abi" ]] || ! LC_ALL=C grep -aqE -- "${abi_traces[$other]}" "$output"; then continue; fi
        find_inputs "${arguments[@]}"
        culprit=$(first_with "${abi_traces[$other]}" "${inputs[@]}")
        warn_of_mix "${culprit:-an object file}" "$other"
    done
}

# A mix does not link if it has Open MPI's predefined objects, or C++ functions that take handles.
explain_failure() {
    local other signs culprit
    find_inputs "${arguments[@]}"
    for other in "${!abi_libraries[@]}"; do
        signs="${abi_libraries[$other]}|${abi_traces[$other]}"
        [[ $other != openmpi ]] || signs+='|ompi_mpi_'
        culprit=$(first_with "$signs" "${inputs[@]}")
        [[ -z $culprit || $other == "$abi" ]] || warn_of_mix "$culprit" "$other"
    done
}

run_linker() {
    [[ $abi == standard || ${#linked[@]} == 0 ]] || add_needs_of_libraries
    "${command[@]}"
    local status=$?
    if ((status)); then
        explain_failure
    elif [[ -f $output ]]; then
        check_objects
        ((${#linked[@]} == 0)) || check_libraries
    fi
    exit $status
}

# Whether the compiler is of a family that cannot read the default one's module files.
lacks_modules() {
    local family
    [[ $language == Fortran && ${#include_folders[@]} == 1 ]] || return
    for family in flang ifort ifx nvfortran; do
        [[ ${compiler[0]##*/} != *$family* || $default_compiler == *$family* ]] || return 0
    done
    return 1
}

# explain_modules STATUS
explain_modules() {
    (($1 == 0)) || warn "this Hearth has no modules for ${compiler[0]##*/}, so only mpif.h works with it;" \
        "add them with 'make modules FC=${compiler[0]##*/}' in Hearth's source, and install again"
}

run_compiler() {
    [[ -n $(type -P -- "${compiler[0]}") ]] ||
        die "the compiler '${compiler[0]}' is not installed; install it, or set $setting to another" 127
    # A compiler that leads back here would never end. Some tools, such as profilers, nest once.
    local depth=${MPI_WRAPPER_DEPTH:-}
    ((${#depth} < 4)) || die "'$chosen' runs this wrapper itself; set $setting to a plain $language compiler"
    if [[ $language == Fortran && -z $depth ]]; then
        refuse_other_spellings
        warn_of_kinds
    fi
    export MPI_WRAPPER_DEPTH=$depth+
    [[ -z $depth ]] || exec "${command[@]}"
    if lacks_modules; then trap 'explain_modules $?' EXIT; elif ! $links; then exec "${command[@]}"; fi
    if $links; then run_linker; else "${command[@]}"; fi
}

read_environment
read_arguments "$@"
find_compiler
find_prefix
find_flags

# Hearth's folders come first, ahead of another MPI in a folder that the arguments name. Without an
# input, as in "-v", libraries would make the compiler try to link.
command=("${compiler[@]}" "${compile_flags[@]}") links=false
if [[ $query == link-info ]] || { ! $stops_early && [[ $query != compile-info ]] &&
    { $has_input || [[ $query == show ]]; }; }; then
    ! $is_static || die "Hearth has only shared libraries, so a program cannot be static; link without -static"
    folders=${#library_folders[@]} links=true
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

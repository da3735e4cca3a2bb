# Whatever a program can import from Debian's libraries is in ours, and data has the same size.
. "$SOURCE/tests/compat/debian.bash"

exported() {
    nm -DS --defined-only "$@" | awk 'NF > 2 { print $NF, ($3 ~ /^[BDR]$/ ? $2 : "") }' | sort -u
}

# The other MPIs' versions are Debian 12's; later ones export more of their own internals.
dpkg-query -W libmpich12 | grep -q '\s4\.0\.' || skip "the lists of private symbols are for Debian 12"

# covers ABI PUBLIC PRIVATE LIBRARY...: the patterns pick the symbols that count.
covers() {
    local abi=$1 public=$2 private=$3
    shift 3
    exported "${@/#//usr/lib/$(cc -print-multiarch)/}" | grep -E "$public" | grep -vE "$private" >theirs
    exported "$BUILD/lib/hearth/$abi"/lib*.so.* >ours
    (($(wc -l <theirs) > 1000)) || fail "too few symbols in $*"
    comm -23 theirs ours >missing
    [[ ! -s missing ]] || fail "$abi lacks $(wc -l <missing): $(head -n 60 missing | xargs)"
}

covers mpich '^(P?MPIX?_|p?mpir?_|mpipriv|mpifcmb|__mpi_|MPIR_Dup_fn|MPIR_F08)' \
    'c_interface|delete_error_\w+_f08|iso_c_binding|_assign_|MOD_mpi_[a-z]+_(c2f|f2c) |^MPI_F_(ARGV|ERRCODES)|^P?MPIX_[A-Z_]+ ' \
    libmpich.so.12 libmpichfort.so.12
covers openmpi '^(P?MPIX?_|p?mpi_|__mpi_|OMPI_C_|ompi_f08_|ompi_(mpi|message|request)_\w+ 0+[1-8]00$)' \
    'iso_c_binding|_f(08)? $|_[fF]90_* $|_ignore_ 0+8$|^P?MPIX_[A-Z_]+ ' \
    libmpi.so.40 libmpi_mpifh.so.40 libmpi_usempi_ignore_tkr.so.40 libmpi_usempif08.so.40

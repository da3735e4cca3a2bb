#%Module
# Installed as PREFIX/share/hearth/modulefiles/hearth-mpi/ABI.

set abi [file tail $ModulesCurrentModulefile]
set top [file normalize [file dirname $ModulesCurrentModulefile]/../../../..]
set prefix [expr {$abi eq "standard" ? $top : "$top/lib/hearth/$abi"}]

module-whatis "Hearth MPI, with wrappers that build for the $abi ABI"
conflict hearth-mpi mpi

setenv MPI_HOME $prefix
prepend-path PATH $prefix/bin
prepend-path PKG_CONFIG_PATH $prefix/lib/pkgconfig
prepend-path MANPATH $top/share/man

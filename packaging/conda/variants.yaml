c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
c_compiler_version: ["14"]
cxx_compiler_version: ["14"]
fortran_compiler_version: ["14"]

# Packages pin their MPI to one major version, from some minor version on.
replaced: [mpich, openmpi]
replaced_version: ["4.99", "5.99"]

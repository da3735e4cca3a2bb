# `make conda` builds this with rattler-build.
#
# conda-forge's packages ask for a package named mpich or openmpi. Its own "external" builds of those
# are empty, and leave the library to the system. The second output takes the same place, with links
# to Hearth's prefix for that ABI.
context:
  version: ${{ env.get("HEARTH_VERSION") }}

recipe:
  name: hearth-mpi
  version: ${{ version }}

outputs:
  - package:
      name: hearth-mpi
    source:
      path: ${{ env.get("HEARTH_TARBALL") }}
    build:
      script:
        # The wrappers keep the compilers' names, so those must not point into the build's environment.
        - make -j"$CPU_COUNT" install-strip PREFIX="$PREFIX/lib/hearth-mpi" PYTHON="$BUILD_PREFIX/bin/python"
          BUILD=build CC="${CC##*/}" CXX="${CXX##*/}" FC="${FC##*/}"
        - mkdir -p "$PREFIX/bin"
        - ln -sr "$PREFIX"/lib/hearth-mpi/bin/{hearth,mpiexec,mpirun} "$PREFIX/bin"
    requirements:
      build:
        - ${{ compiler('c') }}
        - ${{ compiler('cxx') }}
        - ${{ compiler('fortran') }}
        - ${{ stdlib('c') }}
        - make
        - pkg-config
        - python >=3.9
      host:
        - elfutils
        - jansson
        - libhwloc
        - libnuma
        - liburing
        - valgrind
        # What the pkg-config files of those require
        - bzip2
        - liblzma-devel
        - libxml2-devel
        - zlib
        - zstd
      ignore_run_exports:
        from_package: [valgrind, bzip2, liblzma-devel, libxml2-devel, zlib, zstd]
      run_constraints:
        - mpich * hearth_*
        - openmpi * hearth_*
    tests:
      - script:
          - mpiexec -n 2 true
    about:
      summary: MPI 5.0 for one many-core Linux machine

  - package:
      name: ${{ replaced }}
      version: ${{ replaced_version }}
    build:
      string: hearth_${{ version }}
      script: bash "$RECIPE_DIR/links.bash" ${{ replaced }}
    requirements:
      host:
        - ${{ pin_subpackage('hearth-mpi', exact=True) }}
      run:
        - ${{ pin_subpackage('hearth-mpi', exact=True) }}
        - mpi 1.0.* ${{ replaced }}
    about:
      summary: Hearth MPI in the place of ${{ replaced }}

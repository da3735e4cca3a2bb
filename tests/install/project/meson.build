project('sum', 'c', 'cpp')

executable('sum_c', 'sum.c', dependencies: dependency('mpi', language: 'c'))
executable('sum_cxx', 'sum.cpp', dependencies: dependency('mpi', language: 'cpp'))
if get_option('with_fortran')
    add_languages('fortran', native: false)
    executable('sum_fortran', 'sum.f90', dependencies: dependency('mpi', language: 'fortran'))
endif

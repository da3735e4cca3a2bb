! For source that was written for Open MPI.
module mpi_ext
    implicit none
    include 'mpif-ext.h'
end module

! For source that was written for Open MPI.
module mpi_f08_ext
    implicit none
    include 'mpif-ext.h'
end module

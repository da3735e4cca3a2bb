! Source for Open MPI asks which extensions there are, in each binding's way.
program extensions
    use mpi
    use mpi_ext
    use mpi_f08_ext, only: has_rocm => OMPI_HAVE_MPI_EXT_ROCM
    implicit none
    if (OMPI_HAVE_MPI_EXT /= 1 .or. OMPI_HAVE_MPI_EXT_CUDA /= 0 .or. has_rocm /= 0) error stop
    call by_include
contains
    subroutine by_include
        include 'mpif-ext.h'
        if (OMPI_HAVE_MPI_EXT_PCOLLREQ /= 0) error stop
    end subroutine
end program

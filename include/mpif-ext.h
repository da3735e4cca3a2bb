! Hearth MPI: which of Open MPI's extensions Fortran has. None is here.
      integer, parameter :: OMPI_HAVE_MPI_EXT = 1
      integer, parameter :: OMPI_HAVE_MPI_EXT_AFFINITY = 0
      integer, parameter :: OMPI_HAVE_MPI_EXT_CUDA = 0
      integer, parameter :: OMPI_HAVE_MPI_EXT_FTMPI = 0
      integer, parameter :: OMPI_HAVE_MPI_EXT_PCOLLREQ = 0
      integer, parameter :: OMPI_HAVE_MPI_EXT_ROCM = 0
      integer, parameter :: OMPI_HAVE_MPI_EXT_SHORTFLOAT = 0

! What the modules mpi and mpi_f08 have in common, so that one scope may see both.
module hearth_mpi_shared
    use, intrinsic :: iso_c_binding, only: c_int
    implicit none
    private :: c_int

    include 'constants.inc'
    include 'handle_types.inc'

    interface MPI_Status_f2f08
        subroutine MPI_Status_f2f08_f08(f_status, f08_status, ierror)
            import
            integer, intent(in) :: f_status(MPI_STATUS_SIZE)
            type(MPI_Status), intent(out) :: f08_status
            integer, optional, intent(out) :: ierror
        end subroutine
    end interface

    interface MPI_Status_f082f
        subroutine MPI_Status_f082f_f08(f08_status, f_status, ierror)
            import
            type(MPI_Status), intent(in) :: f08_status
            integer, intent(out) :: f_status(MPI_STATUS_SIZE)
            integer, optional, intent(out) :: ierror
        end subroutine
    end interface

    procedure(MPI_Status_f2f08_f08) :: PMPI_Status_f2f08
    procedure(MPI_Status_f082f_f08) :: PMPI_Status_f082f

    interface MPI_Sizeof
        module procedure size_of_element
    end interface

    interface PMPI_Sizeof
        module procedure size_of_element
    end interface
    private :: size_of_element

contains

    include 'handle_comparisons.inc'

    subroutine size_of_element(x, size, ierror)
        class(*), intent(in) :: x(..)
        integer, intent(out) :: size
        integer, optional, intent(out) :: ierror
        size = storage_size(x) / 8
        if (present(ierror)) ierror = MPI_SUCCESS
    end subroutine

end module

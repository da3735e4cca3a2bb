! Integer handles, with explicit interfaces that take a buffer of any type and rank by its address.
module mpi
    use, intrinsic :: iso_c_binding, only: c_ptr
    use hearth_mpi_shared
    implicit none
    private :: c_ptr

    include 'mpi.inc'

    interface
        subroutine MPI_F_sync_reg(buf)
            type(*) :: buf(*)
            !GCC$ ATTRIBUTES NO_ARG_CHECK :: buf
            !DEC$ ATTRIBUTES NO_ARG_CHECK :: buf
            !DIR$ IGNORE_TKR buf
        end subroutine
    end interface
    procedure(MPI_F_sync_reg) :: PMPI_F_sync_reg
end module

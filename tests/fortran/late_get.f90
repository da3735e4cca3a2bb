! Another thread may start an operation just as a flush returns, and that flush does not complete it.
! A profiling wrapper around the C call stands in for the thread.
module late
    use, intrinsic :: iso_c_binding
    use mpi_f08
    implicit none
    type(MPI_Win) :: win
    type(MPI_Datatype) :: triple ! spans gaps in the sections, so they are copied
    integer, asynchronous :: row(20) = -1
    integer :: other

    interface
        integer(c_int) function flush_all(c_win) bind(c, name='PMPI_Win_flush_all')
            import
            type(c_ptr), value :: c_win
        end function
    end interface

contains

    integer(c_int) function flush_then_get(c_win) bind(c, name='MPI_Win_flush_all')
        type(c_ptr), value :: c_win
        flush_then_get = flush_all(c_win)
        call MPI_Get(row(::2), 1, triple, other, 0_8, 3, MPI_INTEGER, win)
    end function
end module

program late_get
    use late
    implicit none
    integer, asynchronous :: exposed(3), early(20) = -1
    integer :: rank, size

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, size)
    other = modulo(rank + 1, size)
    exposed = 10 * rank + [1, 2, 3]
    call MPI_Type_contiguous(3, MPI_INTEGER, triple)
    call MPI_Type_commit(triple)
    call MPI_Win_create(exposed, 12_8, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win)
    call MPI_Win_lock_all(0, win)
    call MPI_Get(early(::2), 1, triple, other, 0_8, 3, MPI_INTEGER, win)
    call MPI_Win_flush_all(win)
    call check(all(early(1:5:2) == 10 * other + [1, 2, 3]), 'a get before the flush')
    call MPI_Win_unlock_all(win)
    call check(all(row(1:5:2) == 10 * other + [1, 2, 3]), 'a get that starts as the flush returns')
    call MPI_Win_free(win)
    call MPI_Type_free(triple)
    call MPI_Finalize()
    if (rank == 0) print *, 'passed'
end program

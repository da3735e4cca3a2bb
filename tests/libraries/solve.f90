! ScaLAPACK: solves a system whose rows are dealt to three ranks, and whose solution is 1, 2, 3 ...
program solve
    use mpi_f08
    implicit none
    integer, parameter :: n = 12, ranks = 3
    integer :: context, rank, a_layout(9), b_layout(9), pivots(n), info, i, j, row, right
    real(8) :: a(n / ranks, n), b(n / ranks)

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call blacs_get(-1, 0, context)
    call blacs_gridinit(context, 'R', ranks, 1)
    call descinit(a_layout, n, n, 1, 1, 0, 0, context, n / ranks, info)
    call descinit(b_layout, n, 1, 1, 1, 0, 0, context, n / ranks, info)
    do i = 1, n / ranks
        row = (i - 1) * ranks + rank + 1
        a(i, :) = [(merge(20d0, 1d0 / (row + j), j == row), j = 1, n)]
        b(i) = sum(a(i, :) * [(j, j = 1, n)])
    end do
    call pdgesv(n, 1, a, 1, 1, a_layout, pivots, b, 1, 1, b_layout, info)
    right = count(abs(b - [((i - 1) * ranks + rank + 1, i = 1, n / ranks)]) < 1d-9)
    call MPI_Allreduce(MPI_IN_PLACE, right, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    if (info == 0 .and. right == n) print '(a)', 'passed'
    call blacs_gridexit(context)
    call MPI_Finalize()
end program
